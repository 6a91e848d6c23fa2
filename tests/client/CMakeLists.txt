# tests/e2e/test_library.py runs it against real servers.
add_executable(library-probe library_probe.cpp)
target_link_libraries(library-probe PRIVATE Haricot::client GTest::gtest)

haricot_add_tests(client-tests
  SOURCES values_test.cpp ${PROJECT_SOURCE_DIR}/client/command/times.cpp
  LIBRARIES Haricot::client fmt::fmt)
