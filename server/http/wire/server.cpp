#include "server/http/wire/server.hpp"

namespace haricot::server::http {
namespace {

/// Several times what a listener accepts in one turn, so that each is read before it must go.
constexpr std::size_t max_slotless = 128;

}  // namespace

Server::Server(Reactor& reactor, const Guard& guard) : reactor_(reactor), guard_(guard) {
  reactor_.http = this;
}

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail.
Server::~Server() {
  reactor_.http = nullptr;
  close_all();
}

void Server::close_all() {
  while (has_connections()) {
    (seated_.empty() ? slotless_ : seated_).front().close();
  }
}

void Server::accept(std::shared_ptr<Channel> channel) {
  const auto peer = std::make_shared<Peer>(*this, std::move(channel));
  const bool has_slot = free_a_slot();
  (has_slot ? seated_ : slotless_).push_back(*peer);
  peer->start(has_slot);
  while (slotless_.size() > max_slotless) {
    slotless_.front().close();
  }
}

bool Server::seat(Peer& peer) {
  if (!peer.has_slot() && !free_a_slot()) {
    return false;
  }
  peer.hook.unlink();
  seated_.push_back(peer);
  return true;
}

bool Server::free_a_slot() {
  if (seated_.size() < slots) {
    return true;
  }
  auto found = std::find_if(seated_.begin(), seated_.end(), std::mem_fn(&Peer::is_idle));
  if (found != seated_.end()) {
    // Its request may be on the way, and may be a health check.
    Peer& peer = *found;
    peer.hook.unlink();
    slotless_.push_back(peer);
    peer.lose_slot();
    return true;
  }
  found = std::find_if(seated_.begin(), seated_.end(), std::mem_fn(&Peer::is_abandoned));
  if (found == seated_.end()) {
    return false;
  }
  found->close();
  return true;
}

void Server::wind_up() {
  for (Peers* peers : {&seated_, &slotless_}) {
    for (auto next = peers->begin(); next != peers->end();) {
      (next++)->wind_up();
    }
  }
}

void Server::close_idle() {
  for (Peers* peers : {&seated_, &slotless_}) {
    for (auto next = peers->begin(); next != peers->end();) {
      if (Peer& peer = *next++; peer.is_between_requests()) {
        peer.close();
      }
    }
  }
}

}  // namespace haricot::server::http
