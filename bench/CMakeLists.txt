add_executable(haricot-bench
  backup_workloads.cpp
  chart.cpp
  cluster.cpp
  cluster_workloads.cpp
  command.cpp
  command_workloads.cpp
  connection.cpp
  growth.cpp
  handover_workloads.cpp
  load.cpp
  main.cpp
  process.cpp
  rounds.cpp
  server.cpp
  stalls.cpp
  table.cpp
  workloads.cpp)
target_link_libraries(haricot-bench PRIVATE CLI11::CLI11 fmt::fmt)

add_subdirectory(micro)
