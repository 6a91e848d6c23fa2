#include "bench/cluster.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

void wait_until(std::string_view what, const std::function<bool()>& is_so) {
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  while (!is_so()) {
    if (Clock::now() > deadline) {
      throw std::runtime_error(fmt::format("waited in vain for {}", what));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

std::string url_of(Port port) {
  return fmt::format("http://127.0.0.1:{}", port);
}

// The map in the reply's list that opens with this key and value. Empty if there is none.
std::string_view entry_in(const Reply& reply, std::string_view key, std::string_view value) {
  const std::size_t start = reply.body.find(fmt::format("\n- {}: \"{}\"\n", key, value));
  return start == std::string_view::npos
             ? std::string_view()
             : reply.body.substr(start, reply.body.find("\n- ", start + 1) - start);
}

bool has(std::string_view entry, std::string_view line) {
  return fmt::format("{}\n", entry).find(fmt::format("  {}\n", line)) != std::string::npos;
}

bool follows(const Reply& view, std::string_view node) {
  const std::string_view entry = entry_in(view, "name", node);
  return has(entry, "role: follower") && has(entry, "lag: 0");
}

}  // namespace

Cluster::Cluster(const Machine& machine, std::string haricotd, std::string etcd)
    : cores_{machine.server_core, machine.generator_core},
      haricotd_(std::move(haricotd)),
      etcd_(std::move(etcd)),
      folder_(machine.folder) {
  for (std::size_t index = 0; index < size; ++index) {
    members_.at(index).name = fmt::format("e{}", index + 1);
    members_.at(index).port = unused_port();
    members_.at(index).peer_port = unused_port();
  }
  for (Slot& member : members_) {
    start_member(member);
  }
  for (Slot& node : nodes_) {
    start_node(node);
  }
  await_whole();
}

Seconds Cluster::cpu_time() const {
  Seconds time{0};
  for (const auto* slots : {&members_, &nodes_}) {
    for (const Slot& slot : *slots) {
      time += slot.process->cpu_time();
    }
  }
  return time;
}

void Cluster::await_whole() {
  for (std::size_t node = 0; node < size; ++node) {
    await_etcd(connect_to(node));
  }
  Connection connection = connect_to(0);
  wait_until("a leader with two followers", [&] {
    const Reply view = connection.call("stats-cluster");
    leader_ = static_cast<std::size_t>(std::ranges::find(nodes_, view.text("leader"), &Slot::name) -
                                       nodes_.begin());
    const auto followers =
        std::ranges::count_if(nodes_, [&](const Slot& node) { return follows(view, node.name); });
    return leader_ < size && followers == size - 1;
  });
}

void Cluster::lose_leaders(int signal) {
  const std::array lost{nodes_.at(leader_).process.get(), members_.at(etcd_leader_).process.get()};
  for (const Process* process : lost) {
    process->signal(signal);
  }
  std::ranges::for_each(lost, &Process::await_signal);
}

Seconds Cluster::replace_lost() {
  Slot& node = nodes_.at(leader_);
  node.process.reset();
  Slot& member = members_.at(etcd_leader_);
  member.process.reset();
  // Nodes ask etcd only now and then. Until they see the loss, its health would be an old one.
  for (const std::size_t survivor : {follower(), (follower() + 1) % size}) {
    Connection connection = connect_to(survivor);
    wait_until("the loss of a member to show", [&] {
      return has(entry_in(connection.call("stats-etcd"), "url", url_of(member.port)),
                 "health: unhealthy");
    });
  }
  start_member(member);
  await_etcd(connect_to(follower()));

  const auto began = Clock::now();
  Connection connection = start_node(node);
  wait_until("the new node to follow", [&] {
    const Reply view = connection.call("stats-cluster");
    return !view.text("leader").empty() && follows(view, node.name);
  });
  const Seconds elapsed = Clock::now() - began;
  await_whole();
  return elapsed;
}

// The kernel may offer a port again before the process that is to have it listens.
Port Cluster::unused_port() {
  Port port = free_port();
  while (std::ranges::count(ports_, port) > 0) {
    port = free_port();
  }
  return ports_.emplace_back(port);
}

std::string Cluster::etcd_urls() const {
  std::string urls;
  for (const Slot& member : members_) {
    urls.append(urls.empty() ? "" : ",").append(url_of(member.port));
  }
  return urls;
}

void Cluster::start_member(Slot& member) {
  std::string peers;
  for (const Slot& each : members_) {
    peers += fmt::format("{}{}={}", peers.empty() ? "" : ",", each.name, url_of(each.peer_port));
  }
  member.process = std::make_unique<Process>(
      std::vector<std::string>{
          etcd_, "--name=" + member.name, "--data-dir=" + (folder_ / member.name).string(),
          "--initial-cluster=" + peers, "--listen-client-urls=" + url_of(member.port),
          "--advertise-client-urls=" + url_of(member.port),
          "--listen-peer-urls=" + url_of(member.peer_port),
          "--initial-advertise-peer-urls=" + url_of(member.peer_port), "--heartbeat-interval=50",
          "--election-timeout=500", "--pre-vote", "--snapshot-count=1000"},
      folder_ / (member.name + ".log"), cores_);
  member.process->connect_when_listening(member.port);
}

// Each gets a new name, so that nothing said of an earlier node is taken to be about this one.
Connection Cluster::start_node(Slot& node) {
  node.name = fmt::format("q{}", ++nodes_started_);
  node.port = unused_port();
  node.peer_port = unused_port();
  node.process = std::make_unique<Process>(
      std::vector<std::string>{haricotd_, "-l", "127.0.0.1", "-p", std::to_string(node.port),
                               "--etcd", etcd_urls(), "--node", node.name, "--peer",
                               fmt::format("127.0.0.1:{}", node.peer_port)},
      folder_ / (node.name + ".log"), cores_);
  return node.process->connect_when_listening(node.port);
}

void Cluster::await_etcd(Connection connection) {
  wait_until("three healthy members of etcd, with one leader", [&] {
    const Reply view = connection.call("stats-etcd");
    std::size_t healthy = 0;
    std::size_t leaders = 0;
    for (std::size_t index = 0; index < size; ++index) {
      const std::string_view entry = entry_in(view, "url", url_of(members_.at(index).port));
      healthy += has(entry, "health: healthy") ? 1 : 0;
      if (has(entry, "role: leader")) {
        ++leaders;
        etcd_leader_ = index;
      }
    }
    return healthy == size && leaders == 1;
  });
}

}  // namespace haricot::bench
