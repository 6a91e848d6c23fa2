add_library(haricot-config STATIC
  access_rule.cpp access_rules.cpp address.cpp cluster_flags.cpp config_entry.cpp config_file.cpp
  config_keys.cpp flag_values.cpp flags.cpp legacy_config.cpp options.cpp schedule_option.cpp
  token.cpp variables.cpp)
target_link_libraries(haricot-config
  PUBLIC haricot-commands haricot-process
  PRIVATE haricot-calendar CLI11::CLI11 OpenSSL::Crypto PkgConfig::TOML)
haricot_optimise_for_size(haricot-config)
