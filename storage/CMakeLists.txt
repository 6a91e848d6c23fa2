add_library(haricot-storage STATIC
  allocation.cpp attempts.cpp body_cache.cpp clients.cpp delivery.cpp dispatcher.cpp job.cpp
  job_index.cpp jobs.cpp listing.cpp mark.cpp queue.cpp queue_bodies.cpp queue_handover.cpp
  queue_restore.cpp ready_tubes.cpp recent_tubes.cpp retry_rule.cpp snapshot.cpp state.cpp sweep.cpp
  tube_order.cpp tubes.cpp waiters.cpp watch.cpp)
target_link_libraries(haricot-storage PUBLIC haricot-protocol Boost::headers)
