add_library(haricot-leader STATIC
  downstream.cpp http_proxy.cpp leader.cpp proxy.cpp session_proxy.cpp)
target_link_libraries(haricot-leader
  PUBLIC haricot-backup haricot-http haricot-relay PRIVATE spdlog::spdlog)
