add_library(haricot-relay STATIC
  operator_commands.cpp peer_stream.cpp relay.cpp relayed_session.cpp)
target_link_libraries(haricot-relay
  PUBLIC haricot-cluster-log PRIVATE OpenSSL::Crypto spdlog::spdlog)
