# It picks an error's headline with the server's code, so that all lists show the same line.
add_library(haricot-command-inspect STATIC
  group_progress.cpp groups.cpp job_cells.cpp job_lists.cpp job_pager.cpp job_walk.cpp list_ends.cpp
  show.cpp ../../../storage/text/excerpt.cpp ../../../storage/text/headline.cpp)
target_link_libraries(haricot-command-inspect PRIVATE haricot-command-base)
