add_library(haricot-command-transfer STATIC
  bulk_put.cpp dump.cpp dump_format.cpp line_reader.cpp load.cpp put.cpp)
target_link_libraries(haricot-command-transfer PRIVATE haricot-command-base)
