add_library(haricot-server-binlog STATIC
  durability.cpp startup.cpp tools.cpp)
target_link_libraries(haricot-server-binlog
  PUBLIC haricot-binlog-recover haricot-config haricot-engine PRIVATE spdlog::spdlog)
