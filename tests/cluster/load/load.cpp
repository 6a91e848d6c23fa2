#include "tests/cluster/load/load.hpp"

#include <span>

#include "tests/cluster/load/auditor.hpp"
#include "tests/cluster/load/checker.hpp"
#include "tests/cluster/load/sharing_clients.hpp"
#include "tests/cluster/load/soloist.hpp"

namespace haricot::test {
namespace {

constexpr Time longest_phase = 120s;

}  // namespace

Load::Load(std::uint64_t seed, std::size_t nodes) : stage(seed), nodes_(nodes) {
  for (std::size_t node = 0; node < nodes; ++node) {
    clients.push_back(std::make_unique<Producer>(stage, node));
  }
  for (std::size_t node = 0; node < nodes; ++node) {
    clients.push_back(std::make_unique<Consumer>(stage, node));
    clients.push_back(std::make_unique<Consumer>(stage, node));
    clients.push_back(std::make_unique<Operator>(stage, node));
    clients.push_back(std::make_unique<Soloist>(stage, node));
  }
}

// Producers go last, because a consumer may be waiting for a job without a timeout.
bool Load::finish(Time now) {
  const auto others = std::span(clients).subspan(nodes_);
  if (phase_ == Phase::running) {
    std::ranges::for_each(others, &Client::wind_down);
    enter(Phase::consumers_end, now);
  } else if (phase_ == Phase::consumers_end && std::ranges::all_of(others, &Client::is_done)) {
    std::ranges::for_each(clients, &Client::wind_down);
    enter(Phase::producers_end, now);
  } else if (phase_ == Phase::producers_end && std::ranges::all_of(clients, &Client::is_done)) {
    enter(Phase::quiet, now);
  } else if (phase_ == Phase::quiet && now > phase_began_ + longest_hold_after_close) {
    stage.pace = 1ms;
    clients.push_back(std::make_unique<Auditor>(stage, stage.dice.below(nodes_)));
    enter(Phase::audit, now);
  }
  stage.backlog = 0;
  require_progress(now);
  return phase_ == Phase::audit && clients.back()->is_done();
}

void Load::enter(Phase phase, Time now) {
  phase_ = phase;
  phase_began_ = now;
}

void Load::require_progress(Time now) const {
  if (now > phase_began_ + longest_phase) {
    std::string waiting;
    for (const auto& client : clients) {
      waiting += client->awaited() ? "\n  " + stage.history.describe(*client->awaited()) : "";
    }
    throw Violation("all faults are healed, and yet clients are not served:" + waiting);
  }
}

}  // namespace haricot::test
