add_library(haricot-cluster-log STATIC
  appender.cpp format.cpp journal.cpp notes.cpp reader.cpp replica.cpp segments.cpp trimmer.cpp)
target_link_libraries(haricot-cluster-log
  PUBLIC haricot-binlog-format haricot-engine haricot-etcd PRIVATE spdlog::spdlog)
