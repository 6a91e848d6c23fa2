add_library(haricot-command-transfer STATIC
  backup.cpp backup_input.cpp backup_output.cpp bulk_put.cpp dump.cpp dump_format.cpp
  dump_order.cpp interruption.cpp key_batch.cpp late_settings.cpp line_reader.cpp load.cpp
  loaded_groups.cpp missing_members.cpp partial_file.cpp put.cpp)
target_link_libraries(haricot-command-transfer PRIVATE haricot-command-base)
