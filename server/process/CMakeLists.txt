add_library(haricot-process STATIC
  allocator.cpp memory.cpp process.cpp systemd.cpp)
target_link_libraries(haricot-process
  PUBLIC haricot-storage PRIVATE PkgConfig::JEMALLOC PkgConfig::SYSTEMD)
