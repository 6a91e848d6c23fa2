find_package(benchmark REQUIRED)

add_executable(haricot-micro micro.cpp)
target_link_libraries(haricot-micro PRIVATE haricot-binlog haricot-protocol benchmark::benchmark_main)
