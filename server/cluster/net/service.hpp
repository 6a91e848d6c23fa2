// A node with its sockets, as the reactor drives it.
#pragma once

#include "server/cluster/net/etcd_client.hpp"
#include "server/cluster/net/peers.hpp"
#include "server/cluster/node.hpp"
#include "server/net/reactor.hpp"

namespace haricot::server::cluster {

class NodeService final : public ClusterService {
 public:
  /// `listener` has bound the peer port.
  NodeService(asio::io_context& io, Engine& front, const ClusterOptions& options,
              const Listener& listener, Credentials credentials);

  /// For the start line.
  std::string description() const;
  Node& node() { return node_; }

  void start(std::function<void()> ask_for_turn) override;
  void accept(Socket socket, const Endpoint& from, const Tls* tls) override;
  void run_turn(storage::TimePoint now, storage::WallClock clock) override;
  storage::TimePoint next_deadline() const override;
  void submit(std::string line, std::string body) override {
    node_.submit(std::move(line), std::move(body));
  }
  void reload() override { credentials_ = load_credentials(options_); }
  void begin_stop() override;
  bool has_stopped() const override;

  NodeService(const NodeService&) = delete;
  NodeService& operator=(const NodeService&) = delete;
  ~NodeService();

 private:
  const ClusterOptions& options_;
  Credentials credentials_;
  Transports transports_;
  EtcdClient etcd_;
  PeerNetwork peers_;
  Node node_;
};

}  // namespace haricot::server::cluster
