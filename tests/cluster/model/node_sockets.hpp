// A simulated node's way to etcd and to its peers, and the ports that it listens on.
#pragma once

#include "tests/cluster/model/simulated_cluster.hpp"

namespace haricot::test {

class NodeSockets final : public etcd::Members, public server::cluster::Network {
 public:
  NodeSockets(SimulatedCluster& cluster, const SimulatedNode& node,
              std::shared_ptr<SocketOwner> process)
      : owner(std::move(process)), cluster_(cluster), node_(node) {}

  std::size_t size() const override { return SimulatedEtcd::size; }
  std::string name(std::size_t member) const override {
    return fmt::format("http://q{}:2379", member);
  }
  std::unique_ptr<etcd::Call> call(std::size_t member, etcd::Method method,
                                   const std::string& request) override {
    return cluster_.etcd.call(cluster_.etcd_route(node_.index, member), owner, member, method,
                              request);
  }

  std::string own_address() const override { return node_.host + ":11390"; }
  std::unique_ptr<server::cluster::Link> accept() override { return peer_port.accept(); }
  std::unique_ptr<server::cluster::Link> dial(const std::string& address) override {
    SimulatedNode& peer = cluster_.node(std::stoul(address.substr(1)));
    return SimulatedLink::dial({cluster_.timeline, cluster_.peer_route(node_.index, peer.index),
                                owner, node_.host + ":40000", address,
                                [&peer] { return peer.peer_port(); }});
  }

  std::shared_ptr<SocketOwner> owner;
  Port peer_port{owner};
  Port client_port{owner};

 private:
  SimulatedCluster& cluster_;
  const SimulatedNode& node_;
};

}  // namespace haricot::test
