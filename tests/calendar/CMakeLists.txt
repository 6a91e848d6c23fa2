haricot_add_tests(calendar-tests SOURCES times_test.cpp LIBRARIES haricot-calendar)

# tests/e2e/test_cron_times.py holds its answers against croniter's.
add_executable(calendar-probe calendar_probe.cpp)
target_link_libraries(calendar-probe PRIVATE haricot-calendar)
