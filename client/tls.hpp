// The client's side of a TLS session, as bytes in and bytes out. OpenSSL never sees the socket, so
// it can neither block nor raise SIGPIPE in the program that uses the library.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/address.hpp"
#include "haricot/client.hpp"

struct ssl_st;

namespace haricot::client {

/// Every member may throw `Error`.
class Tls {
 public:
  /// Reads the files that `options` names, so that each connection gets renewed certificates.
  Tls(Address address, const ClientOptions& options);

  /// Takes the handshake as far as the bytes so far allow. True once it is done.
  bool shake_hands();

  /// Takes bytes from the wire, and appends what they complete to `plain`. False once the server
  /// has said that nothing more will come.
  bool decrypt(std::string_view wire, std::string& plain);
  void encrypt(std::string_view plain);
  /// Tells the server that nothing more will come.
  void close() noexcept;

  /// The bytes that the calls above have left for the wire.
  std::string take_output();

 private:
  [[noreturn]] void fail() const;

  Address address_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace haricot::client
