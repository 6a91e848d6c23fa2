add_library(haricot-command-operate STATIC
  cluster.cpp control.cpp flush.cpp inspect.cpp pause.cpp repair.cpp status.cpp)
target_link_libraries(haricot-command-operate PRIVATE haricot-command-base)
