add_library(haricot-command-operate STATIC
  cluster.cpp configure.cpp drain.cpp keys.cpp pause.cpp schedule_views.cpp schedules.cpp
  stats.cpp status.cpp workers.cpp)
target_link_libraries(haricot-command-operate PRIVATE haricot-command-base)
