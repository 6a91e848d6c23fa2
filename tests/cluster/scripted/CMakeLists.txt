haricot_add_tests(cluster-tests
  SOURCES failover_test.cpp format_test.cpp history_test.cpp log_test.cpp relay_test.cpp
    sequence_test.cpp
  LIBRARIES haricot-test-cluster)
target_compile_definitions(cluster-tests PRIVATE CLUSTER_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
