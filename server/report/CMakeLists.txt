add_library(haricot-report STATIC
  cluster_figures.cpp job_figures.cpp sequence_figures.cpp server_facts.cpp server_figures.cpp
  settings_report.cpp stats.cpp trends.cpp triage_figures.cpp tube_facts.cpp tube_figures.cpp)
target_link_libraries(haricot-report
  PUBLIC haricot-commands PRIVATE haricot-process)
