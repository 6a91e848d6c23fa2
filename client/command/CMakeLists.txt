add_executable(haricot
  attempt.cpp bulk_put.cpp child.cpp command_line.cpp context.cpp control.cpp dump.cpp
  dump_format.cpp feed.cpp guardian.cpp inspect.cpp job_search.cpp json.cpp line_reader.cpp load.cpp
  main.cpp output.cpp put.cpp relay.cpp repair.cpp status.cpp times.cpp work.cpp)
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(haricot
  PRIVATE Haricot::client Boost::json CLI11::CLI11 fmt::fmt OpenSSL::Crypto)
target_compile_definitions(haricot PRIVATE HARICOT_VERSION="${PROJECT_VERSION}")
install(TARGETS haricot)
