find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL 3 REQUIRED)

add_library(haricot-text STATIC
  digest.cpp excerpt.cpp headline.cpp json_field.cpp label.cpp needle.cpp reason.cpp)
target_link_libraries(haricot-text PUBLIC haricot-protocol PRIVATE Boost::json OpenSSL::Crypto)
