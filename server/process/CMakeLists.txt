add_library(haricot-process STATIC
  allocator.cpp jemalloc.cpp key_files.cpp
  log_format.cpp logging.cpp memory.cpp process.cpp spool.cpp
  systemd.cpp)
# The C and C++ libraries come before jemalloc; jemalloc.hpp says why. CMake would drop a plain `c`.
target_link_libraries(haricot-process
  PUBLIC haricot-storage
  PRIVATE stdc++ -Wl,-lc PkgConfig::JEMALLOC PkgConfig::SYSTEMD spdlog::spdlog Threads::Threads)
