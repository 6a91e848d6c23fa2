pkg_check_modules(NGHTTP2 REQUIRED IMPORTED_TARGET libnghttp2)
add_library(haricot-cluster-net STATIC
  credentials.cpp etcd_client.cpp grpc.cpp grpc_call.cpp peers.cpp service.cpp transport.cpp)
target_link_libraries(haricot-cluster-net
  PUBLIC haricot-cluster haricot-net PRIVATE OpenSSL::Crypto PkgConfig::NGHTTP2 spdlog::spdlog)
