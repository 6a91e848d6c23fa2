add_library(haricot-config STATIC
  address.cpp config_file.cpp options.cpp)
target_link_libraries(haricot-config
  PUBLIC haricot-commands haricot-process PRIVATE CLI11::CLI11)
haricot_optimise_for_size(haricot-config)
