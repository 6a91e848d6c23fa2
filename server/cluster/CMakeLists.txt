foreach(folder etcd log relay leader)
  add_subdirectory(${folder})
endforeach()

add_library(haricot-cluster STATIC
  node.cpp)
target_link_libraries(haricot-cluster
  PUBLIC haricot-leader PRIVATE spdlog::spdlog)

add_subdirectory(net)
