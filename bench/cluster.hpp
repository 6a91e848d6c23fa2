// A cluster under test: three etcd members and three nodes on loopback, which share the servers'
// core and the generator's.
#pragma once

#include <array>
#include <memory>

#include "bench/server.hpp"

namespace haricot::bench {

class Cluster final : public Service {
 public:
  static constexpr std::size_t size = 3;

  // Returns once it is whole.
  Cluster(const Machine& machine, std::string haricotd, std::string etcd);

  // To each node in turn.
  Connection connect() const override { return connect_to(turn_++ % size); }
  Connection connect_to(std::size_t node) const { return Connection(nodes_.at(node).port); }
  // Of all six processes.
  Seconds cpu_time() const override;
  Process& process_of(std::size_t node) { return *nodes_.at(node).process; }

  // Waits until etcd is healthy, one node leads, and the others follow it with no lag.
  void await_whole();
  // As of the last `await_whole`.
  std::size_t leader() const { return leader_; }
  std::size_t follower() const { return (leader_ + 1) % size; }

  // Sends SIGKILL or SIGSTOP to the leading node and to the leading member of etcd, which is the
  // worst that losing one machine can do. Returns once that has taken effect.
  void lose_leaders(int signal);
  // Starts the lost member again, and then a new node in place of the lost one. Returns the time
  // from that node's start until it is a follower with no lag.
  Seconds replace_lost();

 private:
  struct Slot {
    std::string name;
    Port port = 0;
    Port peer_port = 0;
    std::unique_ptr<Process> process;
  };

  Port unused_port();
  std::string etcd_urls() const;
  void start_member(Slot& member);
  Connection start_node(Slot& node);
  void await_etcd(Connection connection);

  std::array<std::size_t, 2> cores_;
  std::string haricotd_;
  std::string etcd_;
  Folder folder_;
  std::vector<Port> ports_;
  std::array<Slot, size> members_;
  std::array<Slot, size> nodes_;
  std::size_t nodes_started_ = 0;
  std::size_t leader_ = 0;
  std::size_t etcd_leader_ = 0;
  mutable std::size_t turn_ = 0;
};

}  // namespace haricot::bench
