# The program itself. The only part of the command that compiles CLI11.
add_executable(haricot
  command_line.cpp grammar.cpp job_commands.cpp main.cpp put_commands.cpp typed_values.cpp)
target_link_libraries(haricot PRIVATE
  haricot-command-base haricot-command-inspect haricot-command-mend haricot-command-operate
  haricot-command-transfer haricot-command-work CLI11::CLI11)
target_compile_definitions(haricot PRIVATE HARICOT_VERSION="${PROJECT_VERSION}")
install(TARGETS haricot)
