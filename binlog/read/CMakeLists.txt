add_library(haricot-binlog-read STATIC piece_reader.cpp)
target_link_libraries(haricot-binlog-read PUBLIC haricot-binlog-format)
