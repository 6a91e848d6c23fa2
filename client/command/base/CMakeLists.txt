# What the commands are built on: their arguments, servers, output and exit codes, and the search
# for jobs. The only part of the command that compiles Boost.JSON.
add_library(haricot-command-base STATIC
  context.cpp history.cpp input.cpp job_lookup.cpp job_search.cpp json.cpp listings.cpp output.cpp
  put_report.cpp refusal.cpp settings.cpp times.cpp)
target_link_libraries(haricot-command-base
  PUBLIC Haricot::client fmt::fmt PRIVATE Boost::json OpenSSL::Crypto)
