add_executable(haricot-cluster-simulator faults.cpp main.cpp simulated_load.cpp simulation.cpp)
target_link_libraries(haricot-cluster-simulator PRIVATE haricot-test-cluster haricot-test-load)
