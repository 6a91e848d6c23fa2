add_library(haricot-command-work STATIC
  attempt.cpp child.cpp feed.cpp file_limit.cpp reaper.cpp relay.cpp work.cpp)
target_link_libraries(haricot-command-work PRIVATE haricot-command-base)
