add_library(haricot-commands STATIC
  context.cpp execute.cpp inspect.cpp operate.cpp permit.cpp produce.cpp repair.cpp rights.cpp
  searches.cpp throttle.cpp work.cpp)
target_link_libraries(haricot-commands
  PUBLIC haricot-process haricot-storage PRIVATE spdlog::spdlog)
