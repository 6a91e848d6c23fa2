#include "server/cluster/net/peers.hpp"

#include <fmt/format.h>

#include "server/process/process.hpp"

namespace haricot::server::cluster {
namespace {

/// Twice what a listener accepts in one turn. The oldest makes room for a new one, so that
/// connections that merely sit there cannot keep a node out.
constexpr std::size_t max_strangers = 64;

}  // namespace

class PeerNetwork::PeerLink final : public Link, private Transport::Owner {
 public:
  PeerLink(PeerNetwork& network, std::string address)
      : network_(network),
        address_(std::move(address)),
        transport_(std::make_shared<Transport>(network.transports_, static_cast<Owner&>(*this))) {}
  PeerLink(const PeerLink&) = delete;
  PeerLink& operator=(const PeerLink&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if memory has run out.
  ~PeerLink() override {
    std::erase(network_.strangers_, this);
    transport_->close();
  }

  Transport& transport() { return *transport_; }
  void send(std::string bytes) override { transport_->send(std::move(bytes)); }
  std::string address() const override { return address_; }

  void lost(std::string cause) override {
    transport_->close();
    ended = std::move(cause);
    network_.transports_.ask_for_turn();
  }

 private:
  void received(std::string_view bytes) override {
    input += bytes;
    network_.transports_.ask_for_turn();
  }

  PeerNetwork& network_;
  std::string address_;
  std::shared_ptr<Transport> transport_;
};

PeerNetwork::PeerNetwork(Transports& transports, std::string own_address, Credentials& credentials)
    : transports_(transports), own_address_(std::move(own_address)), credentials_(credentials) {}

void PeerNetwork::admit(Socket socket, const Endpoint& from, const Tls* tls) {
  make_room_for_stranger();
  // A node that is standing for the lead accepts none, and that can last.
  std::erase_if(unaccepted_, [](const auto& link) { return link->ended.has_value(); });
  auto link = std::make_unique<PeerLink>(*this, describe(from));
  link->transport().adopt(std::move(socket), tls);
  strangers_.push_back(link.get());
  unaccepted_.push_back(std::move(link));
  transports_.ask_for_turn();
}

void PeerNetwork::make_room_for_stranger() {
  std::erase_if(strangers_, [](const PeerLink* link) { return link->is_proven || link->ended; });
  if (strangers_.size() >= max_strangers) {
    crowding_.warn(monotonic_now(),
                   fmt::format("closed a connection from {} to the peer port: {} others have yet "
                               "to prove that they are nodes of this cluster",
                               strangers_.front()->address(), max_strangers));
    strangers_.front()->lost("too many strangers are at the peer port");
  }
}

std::unique_ptr<Link> PeerNetwork::dial(const std::string& address) {
  auto link = std::make_unique<PeerLink>(*this, address);
  const auto parsed = protocol::parse_connect_address(address);
  const auto* target = std::get_if<protocol::Address>(&parsed);
  if (target == nullptr || target->transport == protocol::Transport::unix_socket) {
    link->lost("that is no address to dial. Check --peer on that node");
    return link;
  }
  const bool needs_tls = target->transport == protocol::Transport::tls;
  if (needs_tls && !credentials_.peer_tls) {
    credentials_.peer_tls = TlsClient({.flags = "--peer"});
  }
  link->transport().dial(target->host, target->port, needs_tls ? &*credentials_.peer_tls : nullptr);
  return link;
}

std::unique_ptr<Link> PeerNetwork::accept() {
  if (unaccepted_.empty()) {
    return nullptr;
  }
  std::unique_ptr<Link> link = std::move(unaccepted_.front());
  unaccepted_.pop_front();
  return link;
}

}  // namespace haricot::server::cluster
