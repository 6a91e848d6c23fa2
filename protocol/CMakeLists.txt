add_library(haricot-protocol STATIC
  command.cpp options.cpp reply.cpp reply_reader.cpp request_reader.cpp yaml.cpp)
target_link_libraries(haricot-protocol PUBLIC fmt::fmt)
