add_subdirectory(text)

add_library(haricot-storage STATIC
  allocation.cpp attempt_log.cpp attempts.cpp body_cache.cpp candidate.cpp clients.cpp delivery.cpp
  dispatcher.cpp finished_job.cpp groups.cpp history.cpp job.cpp job_index.cpp jobs.cpp
  kept_keys.cpp lanes.cpp listing.cpp mark.cpp patterns.cpp profile.cpp queue.cpp queue_bodies.cpp
  queue_handover.cpp queue_history.cpp queue_keys.cpp queue_repair.cpp queue_restore.cpp
  queue_settings.cpp queue_terms.cpp rates.cpp ready_tubes.cpp recent_tubes.cpp retry_rule.cpp
  scan.cpp schedules.cpp search.cpp shares.cpp sieve.cpp snapshot.cpp state.cpp sweep.cpp
  tube_order.cpp tubes.cpp twin.cpp waiters.cpp watch.cpp)
target_link_libraries(haricot-storage PUBLIC haricot-protocol haricot-text Boost::headers)
