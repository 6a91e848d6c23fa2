add_library(haricot-commands STATIC
  context.cpp execute.cpp insert.cpp inspect.cpp operate.cpp permit.cpp produce.cpp repair.cpp
  rights.cpp schedule.cpp scheduler.cpp searches.cpp throttle.cpp timing.cpp work.cpp)
target_link_libraries(haricot-commands
  PUBLIC haricot-calendar haricot-process haricot-storage PRIVATE spdlog::spdlog)
