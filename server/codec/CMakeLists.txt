find_path(HARICOT_PROTOZERO protozero/pbf_reader.hpp REQUIRED)
add_library(haricot-codec INTERFACE)
target_include_directories(haricot-codec SYSTEM INTERFACE ${HARICOT_PROTOZERO})
