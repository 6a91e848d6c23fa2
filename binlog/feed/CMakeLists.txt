add_library(haricot-binlog-feed STATIC feed.cpp frames.cpp)
target_link_libraries(haricot-binlog-feed PUBLIC haricot-binlog-format)
