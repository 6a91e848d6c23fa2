add_library(haricot-handover-state STATIC
  conditions.cpp counters.cpp queue_receiver.cpp queue_sender.cpp trend_image.cpp)
target_link_libraries(haricot-handover-state
  PUBLIC haricot-binlog-feed haricot-codec haricot-server-binlog)
