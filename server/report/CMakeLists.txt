add_library(haricot-report STATIC
  cluster_figures.cpp figures.cpp stats.cpp)
target_link_libraries(haricot-report
  PUBLIC haricot-commands PRIVATE haricot-process)
