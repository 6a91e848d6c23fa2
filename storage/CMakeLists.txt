add_library(haricot-storage STATIC
  job.cpp job_index.cpp listing.cpp queue.cpp queue_attempts.cpp queue_replay.cpp queue_tubes.cpp
  retry_rule.cpp sweep.cpp watch.cpp)
target_link_libraries(haricot-storage PUBLIC haricot-protocol Boost::headers)
