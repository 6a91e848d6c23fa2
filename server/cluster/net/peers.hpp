// The real network between nodes, as `Network`: links over TCP or TLS.
#pragma once

#include <deque>

#include "server/cluster/net/credentials.hpp"
#include "server/cluster/net/transport.hpp"
#include "server/cluster/relay/link.hpp"
#include "server/commands/throttle.hpp"

namespace haricot::server::cluster {

/// It must outlast its links.
class PeerNetwork final : public Network {
 public:
  PeerNetwork(Transports& transports, std::string own_address, Credentials& credentials);

  /// A connection to the peer port. `tls` is null if that is plain.
  void admit(Socket socket, const Endpoint& from, const Tls* tls);

  std::string own_address() const override { return own_address_; }
  std::unique_ptr<Link> dial(const std::string& address) override;
  std::unique_ptr<Link> accept() override;

 private:
  class PeerLink;

  void make_room_for_stranger();

  Transports& transports_;
  std::string own_address_;
  Credentials& credentials_;
  /// The links that others have dialled, oldest first, until they are seen to be proven.
  std::vector<PeerLink*> strangers_;
  std::deque<std::unique_ptr<Link>> unaccepted_;
  Throttle crowding_;
};

}  // namespace haricot::server::cluster
