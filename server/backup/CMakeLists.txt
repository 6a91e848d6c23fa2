add_library(haricot-backup STATIC backup.cpp change_reader.cpp restore.cpp service.cpp)
target_link_libraries(haricot-backup
  PUBLIC haricot-binlog-feed haricot-engine PRIVATE haricot-binlog-recover spdlog::spdlog)
