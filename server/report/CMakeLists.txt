add_library(haricot-report STATIC
  figures.cpp stats.cpp)
target_link_libraries(haricot-report
  PUBLIC haricot-commands PRIVATE haricot-process)
