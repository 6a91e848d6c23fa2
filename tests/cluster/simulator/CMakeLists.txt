add_executable(haricot-cluster-simulator faults.cpp log_witness.cpp main.cpp sequence_client.cpp
  sequence_load.cpp simulated_load.cpp simulation.cpp)
target_link_libraries(haricot-cluster-simulator
  PRIVATE haricot-test-cluster haricot-test-load haricot-test-sequence)

add_test(NAME ClusterSimulator.EightSeeds COMMAND haricot-cluster-simulator 8 8)
# A count of zero would mean that the runs no longer reach that kind of trouble.
set_tests_properties(ClusterSimulator.EightSeeds PROPERTIES FAIL_REGULAR_EXPRESSION " 0 " TIMEOUT 600)
