add_library(haricot-binlog STATIC
  beanstalkd_log.cpp chore.cpp file_window.cpp inspection.cpp ledger.cpp log.cpp log_upkeep.cpp
  mark.cpp open.cpp posix_disk.cpp reader.cpp record.cpp recovery.cpp replay.cpp segment.cpp writer.cpp)
target_link_libraries(haricot-binlog PUBLIC haricot-storage PRIVATE fmt::fmt PkgConfig::ISAL)
