add_library(haricot-net STATIC
  connection.cpp listener.cpp reactor.cpp tls.cpp)
target_link_libraries(haricot-net
  PUBLIC haricot-config haricot-engine PRIVATE OpenSSL::SSL spdlog::spdlog Threads::Threads)
