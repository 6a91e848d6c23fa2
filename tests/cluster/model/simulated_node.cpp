#include "tests/cluster/model/simulated_node.hpp"

#include "tests/cluster/model/log_diversion.hpp"
#include "tests/cluster/model/node_handover.hpp"

namespace haricot::test {
namespace {

constexpr Time longest_stop = 5s;
constexpr Time longest_handover = 10s;
constexpr Time longest_handover_pause = 50ms;
constexpr Time longest_turn = 100us;
/// About a second of turns, each due at once, with nothing arriving.
constexpr std::size_t busy_loop_turns = 20'000;
constexpr Time wall_clock_at_start = 1'800'000'000s;

LogDiversion log_to(SimulatedNode& node, Timeline& timeline) {
  return LogDiversion(
      [&](std::string_view line) { timeline.trace(node.host, node.log.emplace_back(line)); });
}

}  // namespace

SimulatedNode::SimulatedNode(SimulatedCluster& cluster, std::size_t number)
    : index(number),
      host(fmt::format("q{}", number)),
      cluster_(cluster),
      timeline_(cluster.timeline) {
  settings.cluster = "haricot";
  settings.node = host;
  settings.random = [this] { return timeline_.dice.below(UINT64_MAX); };
}

SimulatedNode::~SimulatedNode() {
  kill();
}

void SimulatedNode::start() {
  kill();
  const auto diversion = log_to(*this, timeline_);
  failure.reset();
  process_ = std::make_unique<NodeProcess>(cluster_, *this);
  process_->sockets.owner->wake = [this] { wake(); };
  process_->node.emplace(settings, process_->front, process_->sockets, process_->sockets);
  wake();
}

void SimulatedNode::kill() {
  if (process_) {
    const LogDiversion unlogged(nullptr);
    process_->sockets.owner->killed = true;
    handover_.reset();
    process_.reset();
  }
  frozen_ = false;
}

void SimulatedNode::stop() {
  if (process_ && !process_->stop_by) {
    handover_.reset();
    process_->stop_by = timeline_.now() + longest_stop;
    wake();
  }
}

void SimulatedNode::freeze() {
  frozen_ = true;
}

void SimulatedNode::thaw() {
  frozen_ = false;
  wake();
}

void SimulatedNode::hand_over(bool fails) {
  if (process_ && !process_->stop_by && !handover_) {
    auto successor = std::make_unique<NodeProcess>(cluster_, *this, *process_);
    successor->node.emplace(settings, successor->front, successor->sockets, successor->sockets);
    handover_ = std::make_unique<NodeHandover>(process_, std::move(successor));
    handover_fails_ = fails;
    give_up_at_ = timeline_.now() + longest_handover;
    wake();
  }
}

bool SimulatedNode::leads() const {
  return process_ && status().leader == settings.node;
}

server::ClusterStatus SimulatedNode::status() const {
  return process_->node->status();
}

server::Engine& SimulatedNode::front() {
  wake();
  return process_->front;
}

void SimulatedNode::submit(std::string line) {
  process_->node->submit(std::move(line));
  wake();
}

bool SimulatedNode::has_logged(std::string_view text) const {
  return std::ranges::any_of(log, [&](auto& line) { return line.find(text) != line.npos; });
}

Port* SimulatedNode::peer_port() {
  return process_ ? &process_->sockets.peer_port : nullptr;
}

Port* SimulatedNode::client_port() {
  return process_ && !process_->is_stopping ? &process_->sockets.client_port : nullptr;
}

storage::TimePoint SimulatedNode::monotonic_now() const {
  const Time lived = timeline_.now() - process_->started;
  return process_->origin + lived + lived * process_->drift / 1'000'000;
}

void SimulatedNode::wake() {
  if (process_) {
    process_->busy_turns = 0;
    wake_at(timeline_.now() + between(timeline_.dice, 1us, longest_turn));
  }
}

void SimulatedNode::wake_at(Time time) {
  if (time < next_turn_) {
    next_turn_ = time;
    timeline_.at(time, [this, time] {
      if (next_turn_ == time) {
        next_turn_ = forever;
        take_turn();
      }
    });
  }
}

void SimulatedNode::take_turn() {
  if (!process_ || frozen_) {
    return;
  }
  if (timeline_.now() < paused_until_) {
    return wake_at(paused_until_);
  }
  const auto diversion = log_to(*this, timeline_);
  NodeProcess& process = *process_;
  const storage::TimePoint now = monotonic_now();
  const storage::WallClock clock{wall_clock_at_start + timeline_.now() + skew -
                                 now.time_since_epoch()};
  process.front.set_time(now, clock);
  if (process.stop_by && !std::exchange(process.is_stopping, true)) {
    process.sockets.client_port.backlog.clear();
    std::ranges::for_each(process.clients, &ClientSocket::wind_up);
    process.front.settle();
    process.node->begin_stop();
  }
  while (auto link = process.sockets.client_port.accept()) {
    process.clients.emplace_back(process.front, std::move(link));
  }
  for (ClientSocket& client : process.clients) {
    client.read();
    process.front.settle();
  }
  process.front.run_turn();
  try {
    process.node->run_turn(now, clock);
  } catch (const server::cluster::Unusable& unusable) {
    failure = unusable.what();
    timeline_.trace(host, *failure);
    return kill();
  }
  process.front.settle();
  process.clients.remove_if(std::mem_fn(&ClientSocket::is_closed));
  if (handover_) {
    go_on_handing_over(now, clock);
  }
  plan_next_turn();
}

void SimulatedNode::go_on_handing_over(storage::TimePoint now, storage::WallClock clock) {
  const bool may_pause = handover_->run_turn(now, clock);
  if (!may_pause && timeline_.now() < give_up_at_) {
    const Time left = std::clamp<Time>(std::max(handover_->next_deadline(), now) - now, 1us, 1ms);
    return wake_at(timeline_.now() + left);
  }
  if (may_pause) {
    paused_until_ = timeline_.now() + between(timeline_.dice, 100us, longest_handover_pause);
  }
  const bool succeeds = may_pause && !handover_fails_;
  if (succeeds) {
    handover_->pause(now);
    ++handovers;
  }
  timeline_.trace(host, succeeds ? "hands over" : "gives its handover up");
  handover_.reset();
  wake();
}

void SimulatedNode::plan_next_turn() {
  NodeProcess& process = *process_;
  if (process.stop_by) {
    if (process.node->has_stopped() || timeline_.now() >= *process.stop_by) {
      timeline_.trace(host, process.node->has_stopped() ? "exits" : "gives up and exits");
      return kill();
    }
    wake_at(*process.stop_by);
  }
  const storage::TimePoint now = monotonic_now();
  const storage::TimePoint due =
      std::min({process.front.next_deadline(), process.node->next_deadline(), now + 1min});
  if (due > now && std::ranges::none_of(process.clients, &ClientSocket::has_input)) {
    process.busy_turns = 0;
    return wake_at(timeline_.now() + (due - now) * 1'000'000 / (1'000'000 + process.drift) + 1us);
  }
  if (++process.busy_turns > busy_loop_turns) {
    throw std::logic_error(host + " asks for one turn after another, and never comes to rest");
  }
  wake_at(timeline_.now() + between(timeline_.dice, 1us, longest_turn));
}

}  // namespace haricot::test
