find_package(Boost 1.81 REQUIRED COMPONENTS json)

add_library(haricot-text STATIC
  excerpt.cpp headline.cpp json_field.cpp label.cpp needle.cpp reason.cpp)
target_link_libraries(haricot-text PUBLIC haricot-protocol PRIVATE Boost::json)
