#include "tests/cluster/simulator/faults.hpp"

namespace haricot::test {
namespace {

using Health = SimulatedEtcd::Health;

constexpr Time pause_after_step_down = 300ms;
constexpr Time pause_in_handover = 400ms;
constexpr Time longest_recovery = 20s;

}  // namespace

Fault Faults::run(void (Faults::*strike)()) {
  fault_ = {.began = cluster_.now()};
  length_ = between(dice_, 0s, dice_.pick<Time>({300ms, 2s, 5s, 12s}));
  (this->*strike)();
  fault_.struck = cluster_.now();
  cluster_.run_for(length_);
  fault_.healed = cluster_.now();
  heal();
  fault_.ended = cluster_.now();
  return fault_;
}

void Faults::strike_anyhow() {
  const std::uint64_t roll = dice_.below(126);
  if (roll < 18) {
    lose_node(victim());
  } else if (roll < 36) {
    lose_machine(victim());
  } else if (roll < 54) {
    cut_links(victim());
  } else if (roll < 60) {
    lose_member(cluster_.etcd.leader().value_or(0) * dice_.below(2));
  } else if (roll < 72) {
    step_down();
  } else if (roll < 78) {
    lose_majority();
  } else if (roll < 83) {
    kill_all();
  } else if (roll < 100) {
    storm();
  } else if (roll < 106) {
    step_clock(victim());
  } else {
    hand_over(victim());
  }
}

void Faults::lose_node(SimulatedNode& node) {
  const auto [verb, act] = dice_.pick<std::pair<const char*, void (SimulatedNode::*)()>>(
      {{"kill", &SimulatedNode::kill},
       {"freeze", &SimulatedNode::freeze},
       {"stop", &SimulatedNode::stop}});
  name(fmt::format("{} {}", verb, node.host));
  (node.*act)();
  fault_.lost.set(node.index);
  fault_.is_total = true;
  if (act == &SimulatedNode::stop) {
    fault_.pause_allowed = pause_after_step_down;
  }
}

void Faults::lose_member(std::size_t member) {
  const auto [verb, health] = dice_.pick<std::pair<const char*, Health>>(
      {{"kill", Health::down}, {"freeze", Health::frozen}, {"isolate", Health::isolated}});
  name(fmt::format("{} member {}", verb, member));
  cluster_.etcd.set(member, health);
}

void Faults::lose_machine(SimulatedNode& node) {
  const std::uint64_t way = dice_.below(4);
  name(fmt::format("{} machine {}", std::array{"cut off", "unplug", "kill", "freeze"}[way],
                   node.index));
  fault_.lost.set(node.index);
  fault_.is_total = true;
  if (way <= 1) {
    cluster_.cut_machine(node.index, way == 0 ? any_cut() : Route::State::silent);
  }
  if (way >= 1) {
    way == 3 ? node.freeze() : node.kill();
  }
  if (way >= 1 && node.index < SimulatedEtcd::size) {
    cluster_.etcd.set(node.index, way == 3 ? Health::frozen : Health::down);
  }
}

void Faults::cut_links(SimulatedNode& node) {
  SimulatedNode& follower = cluster_.follower();
  Route& to_leader = cluster_.peer_route(follower.index, cluster_.leader().index);
  switch (dice_.below(6)) {
    case 0:
      name("reset all connections");
      std::ranges::for_each(cluster_.routes, &Route::reset_connections);
      length_ = 1s;
      break;
    case 1:
      name(fmt::format("cut {} from the leader", follower.host));
      to_leader.set(any_cut());
      fault_.lost.set(follower.index);
      break;
    case 2:
      name(fmt::format("cut {} from its peers", node.host));
      cluster_.cut_from_peers(node, any_cut());
      fault_.lost = node.leads() ? ~NodeSet().set(node.index) : NodeSet().set(node.index);
      break;
    case 3:
      name(fmt::format("cut {} from one member", node.host));
      cluster_.etcd_route(node.index, dice_.below(SimulatedEtcd::size)).set(any_cut());
      break;
    default:
      name(fmt::format("cut {} from etcd", node.host));
      cluster_.cut_from_etcd(node, any_cut());
      fault_.lost.set(node.index);
  }
}

void Faults::step_down() {
  name("step down");
  fault_.pause_allowed = pause_after_step_down;
  const SimulatedNode& former = cluster_.leader();
  const std::uint64_t term = former.status().term;
  ScriptedClient& client = cluster_.connect(any_node());
  const std::string reply = client("step-down");
  client.close();
  cluster_.run_for(2 * pause_after_step_down);
  if (reply != "STEPPED_DOWN" || former.leads() || cluster_.leader().status().term != term + 1) {
    throw Violation(fmt::format("step-down in term {} got '{}', and {} leads in term {}", term,
                                reply, cluster_.leader().host, cluster_.leader().status().term));
  }
  length_ = 0s;
}

// No client may be closed or lose a job, so this node does not count as lost.
void Faults::hand_over(SimulatedNode& node) {
  const bool fails = dice_.one_in(5);
  name(fmt::format("{} {}", fails ? "try to hand over" : "hand over", node.host));
  fault_.pause_allowed = pause_in_handover;
  const std::size_t expected = node.handovers + (fails ? 0 : 1);
  node.hand_over(fails);
  cluster_.run_until([&] { return !node.is_handing_over(); });
  if (node.handovers != expected) {
    throw Violation(node.host + " could not hand over in a cluster that is well");
  }
  length_ = 2 * pause_in_handover;
}

void Faults::step_clock(SimulatedNode& node) {
  const Time step = between(dice_, -largest_skew_, largest_skew_) - node.skew;
  name(fmt::format("step the clock of {} by {:.3f} s", node.host, seconds(step)));
  cluster_.step_clock(node, step);
}

void Faults::lose_majority() {
  const Time timeout = cluster_.node(0).settings.timeout;
  fault_.leaves_majority = false;
  fault_.times_out = dice_.one_in(3);
  length_ = fault_.times_out ? timeout + 5s : between(dice_, 0s, timeout - 4s);
  fault_.pause_allowed = std::min(length_, timeout) + 3s;
  name(fault_.times_out ? "lose the majority for long" : "lose the majority");
  const std::size_t spared = dice_.below(SimulatedEtcd::size + 1);
  for (std::size_t member = 0; member < SimulatedEtcd::size; ++member) {
    if (member != spared) {
      cluster_.etcd.set(member, dice_.pick({Health::down, Health::frozen, Health::isolated}));
    }
  }
}

void Faults::kill_all() {
  name("kill all");
  fault_.lost.set();
  fault_.leaves_majority = false;
  std::ranges::for_each(cluster_.nodes, &SimulatedNode::kill);
  for (std::size_t member = 0; member < SimulatedEtcd::size; ++member) {
    cluster_.etcd.set(member, Health::down);
  }
}

void Faults::storm() {
  name("storm");
  fault_.lost.set();
  const auto odds = [&] { return dice_.pick<std::uint64_t>({0, 10, 100}); };
  cluster_.etcd.odds = {odds(), odds(), odds(), odds()};
  const std::uint64_t loss_odds = odds() * 3;
  std::ranges::for_each(cluster_.routes, [&](Route& route) { route.loss_odds = loss_odds; });
  for (auto strikes = 3 + dice_.below(12); strikes > 0; --strikes) {
    strike_in_storm();
    cluster_.run_for(between(dice_, 0s, dice_.pick<Time>({5ms, 500ms, 1500ms, 3s})));
  }
  fault_.is_total = false;
  cluster_.etcd.odds = {};
  std::ranges::for_each(cluster_.routes, [](Route& route) { route.loss_odds = 0; });
  // What was to commit late has its chance.
  length_ = 3s;
}

void Faults::strike_in_storm() {
  SimulatedNode& node = victim();
  switch (dice_.below(12)) {
    case 0:
    case 1:
      return lose_node(node);
    case 2:
      return lose_machine(node);
    case 3:
      name(fmt::format("cut {} from etcd", node.host));
      return cluster_.cut_from_etcd(node, any_cut());
    case 4:
      name(fmt::format("cut {} from a peer", node.host));
      return cluster_.peer_route(node.index, any_node().index).set(any_cut());
    case 5:
      name("step down");
      return cluster_.connect(any_node()).send("step-down|quit");
    case 6:
      return step_clock(node);
    case 7:
    case 8:
      name(fmt::format("hand over {}", node.host));
      return node.hand_over(dice_.one_in(5));
    default:
      name("undo all");
      return undo();
  }
}

void Faults::undo() {
  cluster_.heal_network();
  for (std::size_t member = 0; member < SimulatedEtcd::size; ++member) {
    cluster_.etcd.set(member, Health::up);
  }
  for (SimulatedNode& node : cluster_.nodes) {
    if (node.failure) {
      throw std::runtime_error(fmt::format("{} gave up: {}", node.host, *node.failure));
    }
    node.is_running() ? node.thaw() : node.start();
  }
}

// A node that is thawed or joined again still believes what it did before, so the cluster counts as
// settled only when it has stayed so for a while.
void Faults::heal() {
  cluster_.timeline.trace("fault", "healed");
  for (int settled = 0; settled < 10; cluster_.run_for(50ms)) {
    undo();
    const bool hands_over = std::ranges::any_of(cluster_.nodes, &SimulatedNode::is_handing_over);
    settled = cluster_.etcd.leader() && cluster_.is_settled() && !hands_over ? settled + 1 : 0;
    if (cluster_.now() > fault_.healed + longest_recovery) {
      throw std::runtime_error(fmt::format("the cluster does not settle after '{}'", fault_.name));
    }
  }
}

SimulatedNode& Faults::victim() {
  SimulatedNode* leader = cluster_.find_leader();
  return leader != nullptr && !dice_.one_in(3) ? *leader : any_node();
}

Route::State Faults::any_cut() {
  const bool is_silent = !dice_.one_in(3);
  cluster_.timeline.trace("fault", is_silent ? "silently" : "with resets");
  return is_silent ? Route::State::silent : Route::State::rejecting;
}

void Faults::name(std::string what) {
  cluster_.timeline.trace("fault", what);
  if (fault_.name.empty()) {
    fault_.name = std::move(what);
  }
}

}  // namespace haricot::test
