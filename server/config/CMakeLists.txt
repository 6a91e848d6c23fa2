add_library(haricot-config STATIC
  address.cpp config_file.cpp options.cpp)
target_link_libraries(haricot-config
  PUBLIC haricot-process PRIVATE CLI11::CLI11)
