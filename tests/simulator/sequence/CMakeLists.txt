add_library(haricot-test-sequence STATIC count_rules.cpp key_rules.cpp request_maker.cpp rules.cpp
  schedule_rules.cpp term_rules.cpp)
target_link_libraries(haricot-test-sequence PUBLIC haricot-storage fmt::fmt)
