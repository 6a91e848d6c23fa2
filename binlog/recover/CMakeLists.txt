add_library(haricot-binlog-recover STATIC
  beanstalkd_log.cpp file_window.cpp inspection.cpp open.cpp reader.cpp recovery.cpp replay.cpp
  succession.cpp)
target_link_libraries(haricot-binlog-recover PUBLIC haricot-binlog-write PRIVATE fmt::fmt)
