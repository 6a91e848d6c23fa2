#include "tests/cluster/model/node_handover.hpp"

#include "tests/handover/transfer.hpp"

namespace haricot::test {

using Standing = server::cluster::Node::Standing;

NodeHandover::NodeHandover(std::unique_ptr<NodeProcess>& serving,
                           std::unique_ptr<NodeProcess> successor)
    : serving_(serving), other_(std::move(successor)) {
  other_->node->set_standing(Standing::standby);
}

// Neither process runs its destructors, so nothing that those would send may leave.
NodeHandover::~NodeHandover() {
  bool& is_mute = serving_->sockets.owner->killed;
  const bool was_mute = std::exchange(is_mute, true);
  other_.reset();
  is_mute = was_mute;
  serving_->node->set_standing(Standing::full);
}

bool NodeHandover::run_turn(storage::TimePoint now, storage::WallClock clock) {
  other_->node->run_turn(now, clock);
  if (!other_->node->loading_progress() && !std::exchange(has_loaded_, true)) {
    serving_->node->set_standing(Standing::follower);
  }
  return has_loaded_ && serving_->node->can_hand_over();
}

void NodeHandover::pause(storage::TimePoint now) {
  NodeProcess& old = *serving_;
  NodeProcess& fresh = *other_;
  std::vector<ClientSocket*> sockets;
  std::vector<server::SessionImage> images;
  for (ClientSocket& client : old.clients) {
    sockets.push_back(&client);
    images.push_back(client.image());
  }
  Transfer transfer(old.front, nullptr, handover::QueueSender::start_of(old.front, nullptr),
                    fresh.queue);
  transfer.finish(images, server::codec::encode(old.node->relay().image()));
  transfer.receiver.take_over(
      fresh.front, nullptr, now, [&](std::size_t index, handover::ConnectionImage image) {
        fresh.clients.emplace_back(fresh.front, *sockets.at(index), std::move(image.session));
      });
  fresh.node->relay().inherit(
      server::codec::decode<server::cluster::RelayImage>(transfer.receiver.ending().value().relay)
          .value());
  std::swap(fresh.sockets.client_port.backlog, old.sockets.client_port.backlog);
  std::swap(fresh.sockets.peer_port.backlog, old.sockets.peer_port.backlog);
  std::swap(serving_, other_);
}

}  // namespace haricot::test
