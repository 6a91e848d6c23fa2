add_library(haricot-binlog-format STATIC
  checkpoint.cpp checksum.cpp damage.cpp decoder.cpp encoder.cpp format_1.cpp segment.cpp)
target_link_libraries(haricot-binlog-format
  PUBLIC haricot-disk haricot-storage PRIVATE fmt::fmt PkgConfig::ISAL)
