add_library(haricot-protocol STATIC
  address.cpp backoff.cpp backup_fault.cpp backup_file.cpp command.cpp cron.cpp filter.cpp
  options.cpp rate.cpp reply.cpp reply_reader.cpp request_reader.cpp sizes.cpp times.cpp
  tube_set.cpp tube_settings.cpp yaml.cpp)
target_link_libraries(haricot-protocol PUBLIC fmt::fmt PRIVATE Boost::headers)
