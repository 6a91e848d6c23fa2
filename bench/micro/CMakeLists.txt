find_package(benchmark REQUIRED)

add_executable(haricot-micro engine.cpp micro.cpp)
target_link_libraries(haricot-micro
  PRIVATE haricot-binlog-recover haricot-engine benchmark::benchmark_main)
