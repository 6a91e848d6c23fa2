add_executable(haricot-bench
  backup_workloads.cpp
  chart.cpp
  cluster.cpp
  cluster_workloads.cpp
  command.cpp
  command_workloads.cpp
  connection.cpp
  count_workloads.cpp
  counters.cpp
  disk_workloads.cpp
  format.cpp
  grid.cpp
  growth.cpp
  handover_workloads.cpp
  history_workloads.cpp
  load.cpp
  main.cpp
  pheanstalk_workloads.cpp
  process.cpp
  rounds.cpp
  series.cpp
  server.cpp
  stalls.cpp
  table.cpp
  tenant_load.cpp
  tenant_workloads.cpp
  timing_workloads.cpp
  workloads.cpp)
target_link_libraries(haricot-bench PRIVATE CLI11::CLI11 fmt::fmt)
target_compile_definitions(haricot-bench
  PRIVATE PHEANSTALK_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/pheanstalk.php")

# haricot-bench looks for it in its own folder.
add_executable(haricot-floor floor.cpp)
add_dependencies(haricot-bench haricot-floor)

add_library(slow-reads MODULE slow_reads.cpp)
add_dependencies(haricot-bench slow-reads)
target_compile_definitions(haricot-bench PRIVATE SLOW_READS="$<TARGET_FILE:slow-reads>")

add_subdirectory(micro)

if(HARICOT_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  haricot_add_tests(bench-tests
    SOURCES series.cpp ${PROJECT_SOURCE_DIR}/tests/bench/series_test.cpp)
endif()
