add_library(haricot-command-inspect STATIC
  groups.cpp job_cells.cpp job_lists.cpp job_pager.cpp job_walk.cpp list_ends.cpp show.cpp)
target_link_libraries(haricot-command-inspect PRIVATE haricot-command-base)
