add_library(haricot-command-mend STATIC
  by_id.cpp draft.cpp each_first.cpp edit.cpp flush.cpp leftovers.cpp move.cpp obstacles.cpp
  plan.cpp report.cpp retry.cpp)
target_link_libraries(haricot-command-mend PRIVATE haricot-command-base)
