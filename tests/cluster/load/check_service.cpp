#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "tests/cluster/load/checker.hpp"

namespace haricot::test {
namespace {

constexpr Time pause_allowed_without_a_fault = 3s;

/// Those that lasted into the time from `from` to `to`.
std::span<const Fault> faults_within(const History& history, Time from, Time to) {
  const auto first = std::ranges::lower_bound(history.faults, from, {}, &Fault::ended);
  return {first, std::ranges::upper_bound(first, history.faults.end(), to, {}, &Fault::began)};
}

std::string names_of(std::span<const Fault> faults) {
  std::string names;
  for (const Fault& fault : faults) {
    names += fmt::format("{}'{}' at {:.3f}", names.empty() ? "" : " and ", fault.name,
                         seconds(fault.began));
  }
  return names.empty() ? "no fault" : names;
}

/// Whether the leader may answer it without hearing from etcd.
bool needs_no_commit(Verb verb) {
  constexpr std::array verbs = {Verb::use,   Verb::list_tube_used, Verb::watch,
                                Verb::stats, Verb::ignore,         Verb::list_tubes_watched};
  return std::ranges::count(verbs, verb) > 0;
}

bool is_fitting_reply(const Operation& operation) {
  using enum Status;
  if (operation.is_put()) {
    return operation.status == inserted || operation.status == out_of_memory ||
           (operation.status == exists && operation.key != 0);
  }
  if (operation.is_reserve()) {
    // A node's clock may run a little fast.
    const bool has_waited = (operation.replied - operation.sent) * 101 / 100 >= operation.wait;
    return operation.status == reserved || operation.status == deadline_soon ||
           (operation.status == timed_out && has_waited);
  }
  return !operation.is_sweep() || operation.status == kicked || operation.status == flushed ||
         operation.status == not_found;
}

/// Calls `take` with each request of a surviving node's client, the time for which it was the
/// client's oldest beyond any wait that it asked for, and the faults of that time.
void for_each_pause(
    const History& history,
    const std::function<void(const Operation&, Time, std::span<const Fault>)>& take) {
  std::vector<Time> last_reply(history.connections.size());
  for (const Operation& operation : history.operations) {
    const ClientConnection& connection = history.connections[operation.connection];
    const Time to = std::min(operation.replied, connection.closed);
    const Time from = std::max(operation.sent, std::exchange(last_reply[operation.connection], to));
    const auto faults = faults_within(history, from, to);
    if (std::ranges::none_of(faults, [&](auto& fault) { return fault.lost[connection.node]; })) {
      take(operation, to - from - std::min(to - from, operation.wait), faults);
    }
  }
}

Time time_to_first_put(const History& history, Time from) {
  Time first = forever;
  for (const Operation& operation : history.operations) {
    if (operation.replied >= from && operation.status == Status::inserted) {
      first = std::min(first, operation.replied);
    }
  }
  return first - from;
}

}  // namespace

void check_connections(const History& history) {
  for (const ClientConnection& connection : history.connections) {
    const auto faults =
        faults_within(history, connection.closed - lateness_of_a_close, connection.closed);
    const auto excuses = [&](auto& fault) {
      return fault.lost[connection.node] || fault.times_out;
    };
    if (connection.was_lost && std::ranges::none_of(faults, excuses)) {
      throw Violation(fmt::format("node {} closed connection {} at {:.6f}, with {}",
                                  connection.node, &connection - history.connections.data(),
                                  seconds(connection.closed), names_of(faults)));
    }
  }
  for (const Operation& operation : history.operations) {
    if (operation.is_in_doubt()) {
      continue;
    }
    if (!is_fitting_reply(operation)) {
      throw Violation("a reply does not fit its request:\n  " + history.describe(operation));
    }
    for (const Fault& fault : faults_within(history, operation.sent, operation.replied)) {
      if (!fault.leaves_majority && operation.sent > fault.struck &&
          operation.replied < fault.healed && !needs_no_commit(operation.verb)) {
        throw Violation("a reply came without a majority:\n  " + history.describe(operation));
      }
    }
  }
}

std::vector<Time> measure_pauses(const History& history) {
  std::vector<Time> pauses(history.faults.size());
  for_each_pause(history, [&](const Operation& operation, Time pause, auto faults) {
    if (!faults.empty() && operation.wait == 0s) {
      Time& longest = pauses[static_cast<std::size_t>(faults.data() - history.faults.data())];
      longest = std::max(longest, pause);
    }
  });
  for (std::size_t index = 0; index < pauses.size(); ++index) {
    if (const Fault& fault = history.faults[index]; !fault.leaves_majority || fault.lost.all()) {
      pauses[index] = time_to_first_put(history, fault.healed);
    }
  }
  return pauses;
}

void check_pauses(const History& history) {
  for_each_pause(history, [&](const Operation& operation, Time pause, auto faults) {
    Time allowed = faults.empty() ? pause_allowed_without_a_fault : 0s;
    for (const Fault& fault : faults) {
      allowed += fault.pause_allowed;
    }
    if (pause > allowed) {
      throw Violation(fmt::format("a client was kept waiting for {:.3f} s, with {}:\n  {}",
                                  seconds(pause), names_of(faults), history.describe(operation)));
    }
  });
}

}  // namespace haricot::test
