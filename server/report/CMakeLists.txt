add_library(haricot-report STATIC
  cluster_figures.cpp figures.cpp stats.cpp trends.cpp triage_figures.cpp tube_facts.cpp)
target_link_libraries(haricot-report
  PUBLIC haricot-commands PRIVATE haricot-process)
