add_subdirectory(state)

add_library(haricot-handover STATIC
  attempt.cpp child.cpp conduit.cpp held_signals.cpp predecessor.cpp successor.cpp)
target_link_libraries(haricot-handover
  PUBLIC haricot-cluster haricot-handover-state haricot-net PRIVATE spdlog::spdlog)
