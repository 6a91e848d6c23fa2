#include "tests/cluster/load/auditor.hpp"

#include <utility>

#include <fmt/format.h>

namespace haricot::test {

void Auditor::act() {
  constexpr std::uint64_t ids_at_once = 500;
  if (!highest_) {
    send_put({.ttr = long_time, .size = 10}, 0);
  } else if (!found_.empty()) {
    for (const std::uint64_t job : std::exchange(found_, {})) {
      send_about(job, {.verb = Verb::stats_job, .is_audit = true});
      send_about(job, {Verb::delete_job});
    }
  } else if (next_ <= *highest_) {
    for (const std::uint64_t last = std::min(*highest_, next_ + ids_at_once); next_ <= last;) {
      send_about(next_++, {Verb::peek});
    }
  } else {
    send({Verb::stats}, "stats");
    wind_down();
  }
}

void Auditor::note(const Operation& operation, const Reply& reply) {
  if (operation.is_put()) {
    if (operation.status != Status::inserted) {
      throw Violation("the last put is refused:\n  " + stage_.history.describe(operation));
    }
    highest_ = operation.job;
  } else if (operation.status == Status::found) {
    found_.push_back(operation.job);
  } else if (operation.verb == Verb::stats) {
    const protocol::YamlDocument stats = protocol::parse_yaml(reply.block).value();
    for (const auto& [key, value] : stats.map) {
      const bool should_be_zero = key.starts_with("current-jobs-") || key == "current-waiting" ||
                                  key == "current-workers" || key == "current-bytes";
      if (should_be_zero && value != "0") {
        throw Violation(fmt::format("with all jobs and other clients gone, {} is {}", key, value));
      }
    }
  }
}

}  // namespace haricot::test
