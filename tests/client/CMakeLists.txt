# tests/e2e/test_library.py runs it against real servers.
add_executable(library-probe group_probe.cpp key_probe.cpp library_probe.cpp schedule_probe.cpp)
target_link_libraries(library-probe PRIVATE Haricot::client GTest::gtest)

haricot_add_tests(client-tests
  SOURCES values_test.cpp
  LIBRARIES haricot-command-base)

# For clang-tidy. tests/e2e builds it against the installed library.
add_library(library-example OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/docs/examples/library/mailer.cpp)
target_link_libraries(library-example PRIVATE Haricot::client)
