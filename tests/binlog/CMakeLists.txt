add_library(haricot-test-disk STATIC format_1_log.cpp picture.cpp simulated_disk.cpp)
target_link_libraries(haricot-test-disk PUBLIC haricot-binlog-recover fmt::fmt)

if(HARICOT_TESTS)
  haricot_add_tests(binlog-tests
    SOURCES damage_test.cpp fixture_test.cpp format_test.cpp large_body_test.cpp space_test.cpp
    LIBRARIES haricot-test-disk)
  target_compile_definitions(binlog-tests
    PRIVATE HARICOT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
endif()
