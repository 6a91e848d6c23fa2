haricot_add_tests(handover-tests
  SOURCES fixture_test.cpp frames_test.cpp log_test.cpp session_test.cpp
  LIBRARIES haricot-handover-state haricot-test-disk)
target_compile_definitions(handover-tests PRIVATE HANDOVER_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
