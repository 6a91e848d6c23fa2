// A client's connection to a port on the loopback address. It never blocks.
#pragma once

#include <poll.h>

#include <cstdint>

#include "server/cluster/relay/link.hpp"

namespace haricot::test {

class SocketLink final : public server::cluster::Link {
 public:
  /// `*self` points to it for as long as it exists.
  SocketLink(std::uint16_t port, SocketLink** self);
  SocketLink(const SocketLink&) = delete;
  SocketLink& operator=(const SocketLink&) = delete;
  ~SocketLink() override;

  void send(std::string bytes) override;
  std::string address() const override { return "127.0.0.1"; }

  pollfd interest() const;
  /// Moves what can be moved, in both directions.
  void exchange();

 private:
  void write();
  void note_error();

  int socket_;
  SocketLink** self_;
  std::string output_;
};

}  // namespace haricot::test
