# tests/e2e/test_library.py runs it against real servers.
add_executable(library-probe library_probe.cpp)
target_link_libraries(library-probe PRIVATE Haricot::client GTest::gtest)

haricot_add_tests(client-tests
  SOURCES values_test.cpp ${PROJECT_SOURCE_DIR}/client/command/times.cpp
  LIBRARIES Haricot::client fmt::fmt)

# Never built. It gives clang-tidy a compile command for each file that has none of its own.
file(GLOB unlisted ${PROJECT_SOURCE_DIR}/client/*.cpp ${PROJECT_SOURCE_DIR}/client/command/*.cpp
  ${PROJECT_SOURCE_DIR}/docs/examples/library/*.cpp)
list(FILTER unlisted EXCLUDE REGEX "/(command_line|times)\\.cpp$")
add_library(client-files OBJECT EXCLUDE_FROM_ALL ${unlisted})
target_link_libraries(client-files PRIVATE Haricot::client fmt::fmt)
