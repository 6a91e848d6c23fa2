add_library(haricot-binlog STATIC
  recover/beanstalkd_log.cpp write/disk_task.cpp recover/file_window.cpp recover/inspection.cpp write/live_index.cpp write/log.cpp write/log_upkeep.cpp
  format/checkpoint.cpp recover/open.cpp posix_disk.cpp recover/reader.cpp format/record.cpp recover/recovery.cpp recover/replay.cpp format/segment.cpp write/writer.cpp)
target_link_libraries(haricot-binlog PUBLIC haricot-storage PRIVATE fmt::fmt PkgConfig::ISAL)
