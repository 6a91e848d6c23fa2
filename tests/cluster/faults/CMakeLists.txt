add_executable(haricot-cluster-load main.cpp socket_link.cpp)
target_link_libraries(haricot-cluster-load PRIVATE haricot-test-load spdlog::spdlog)
