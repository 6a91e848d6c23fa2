add_library(haricot-http-wire STATIC
  peer.cpp server.cpp)
target_link_libraries(haricot-http-wire
  PUBLIC haricot-http haricot-net PRIVATE Boost::url)
haricot_optimise_for_size(haricot-http-wire)
