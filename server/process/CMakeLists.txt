add_library(haricot-process STATIC
  allocator.cpp logging.cpp memory.cpp process.cpp spool.cpp systemd.cpp)
target_link_libraries(haricot-process
  PUBLIC haricot-storage
  PRIVATE PkgConfig::JEMALLOC PkgConfig::SYSTEMD spdlog::spdlog Threads::Threads)
