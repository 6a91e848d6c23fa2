add_library(haricot-etcd STATIC
  client.cpp request.cpp)
target_link_libraries(haricot-etcd
  PUBLIC haricot-codec haricot-commands PRIVATE spdlog::spdlog)
