add_library(haricot-command-operate STATIC
  cluster.cpp configure.cpp drain.cpp pause.cpp stats.cpp status.cpp workers.cpp)
target_link_libraries(haricot-command-operate PRIVATE haricot-command-base)
