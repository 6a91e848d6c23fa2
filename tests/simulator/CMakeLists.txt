add_subdirectory(sequence)

add_executable(haricot-simulator actor.cpp body_faults.cpp finished_jobs.cpp handover.cpp history.cpp
  live_bytes.cpp machine.cpp main.cpp restarts.cpp sequence_replies.cpp simulation.cpp)
target_link_libraries(haricot-simulator
  PRIVATE haricot-handover-state haricot-test-disk haricot-test-sequence spdlog::spdlog)

foreach(first 0 100 200)
  add_test(NAME Simulator.HundredSeedsFrom${first} COMMAND haricot-simulator ${first} 100)
  # A count of zero would mean that the runs no longer reach that kind of trouble.
  set_tests_properties(Simulator.HundredSeedsFrom${first} PROPERTIES FAIL_REGULAR_EXPRESSION "[ (]0 ")
endforeach()
