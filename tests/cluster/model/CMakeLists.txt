add_library(haricot-test-cluster STATIC etcd_store.cpp node_handover.cpp route.cpp scripted_client.cpp
  simulated_cluster.cpp simulated_etcd.cpp simulated_link.cpp simulated_node.cpp)
target_link_libraries(haricot-test-cluster PUBLIC haricot-cluster haricot-handover-state spdlog::spdlog)
