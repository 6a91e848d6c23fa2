#include "tests/cluster/load/job_order.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace haricot::test {
namespace {

/// Some operations have been put in order. These are their indices in the record.
struct Position {
  /// All from here on were sent after one of the `open` was answered.
  std::size_t unopened = 0;
  /// Those before that which are not yet in the order.
  std::vector<std::size_t> open;
  JobModel job;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  auto operator<=>(const Position&) const = default;
  std::size_t ordered() const { return unopened - open.size(); }
};

class OrderSearch {
 public:
  explicit OrderSearch(const JobRecord& record) : record_(record) {}

  void run() {
    for (visit({}); !stack_.empty();) {
      const Position position = std::move(stack_.back());
      stack_.pop_back();
      if (position.open.empty()) {
        return;
      }
      if (furthest_.open.empty() || position.ordered() > furthest_.ordered()) {
        furthest_ = position;
      }
      if (!take_a_look(position)) {
        branch(position);
      }
    }
    throw Violation(story());
  }

 private:
  const Operation& at(std::size_t index) const { return *record_.operations[index]; }

  /// The open operation whose time runs out first.
  std::size_t most_urgent(const Position& position) const {
    return *std::ranges::min_element(position.open, {},
                                     [&](std::size_t index) { return record_.latest(at(index)); });
  }

  Time horizon(const Position& position) const {
    return position.open.empty() ? forever : record_.latest(at(most_urgent(position)));
  }

  /// A connection's requests run in the order in which they were sent.
  bool is_next_of_its_connection(const Position& position, std::size_t index) const {
    return std::ranges::none_of(position.open, [&](std::size_t other) {
      return other < index && at(other).connection == at(index).connection &&
             !is_optional(at(other), record_);
    });
  }

  /// Reserves in doubt could give the counters very many values. But none can go on to match a
  /// `stats-job` that shows fewer reserves, and with no `stats-job` to come, they are all alike.
  bool narrow(Position& position) const {
    if (position.job.unseen_reserves == 0 || position.open.empty()) {
      return true;
    }
    JobFigures& figures = position.job.figures;
    for (std::size_t index = position.open.front(); index < record_.operations.size(); ++index) {
      if (at(index).figures &&
          (index >= position.unopened || std::ranges::binary_search(position.open, index))) {
        return figures.reserves <= at(index).figures->reserves;
      }
    }
    figures = {figures.state};
    return true;
  }

  void visit(Position position) {
    for (Time until = horizon(position);
         position.unopened < record_.operations.size() && at(position.unopened).sent <= until;) {
      until = std::min(until, record_.latest(at(position.unopened)));
      position.open.push_back(position.unopened++);
    }
    if (narrow(position) && seen_.insert(position).second) {
      stack_.push_back(std::move(position));
    }
  }

  void visit_after(Position position, std::size_t index, const JobModel& job) {
    std::erase(position.open, index);
    position.job = job;
    visit(std::move(position));
  }

  /// An operation that changes nothing loses nothing by going as early as it can.
  bool take_a_look(const Position& position) {
    const auto look = std::ranges::find_if(position.open, [&](std::size_t index) {
      return only_looks(at(index), record_) && is_next_of_its_connection(position, index) &&
             position.job.after(at(index), record_);
    });
    if (look != position.open.end()) {
      visit_after(position, *look, position.job);
    }
    return look != position.open.end();
  }

  // What is visited last is tried first, so the likely steps come last.
  void branch(const Position& position) {
    for (const JobModel& job : position.job.drifts(horizon(position), record_)) {
      visit({position.unopened, position.open, job});
    }
    for (auto index = position.open.rbegin(); index != position.open.rend(); ++index) {
      const auto job = position.job.after(at(*index), record_);
      if (job && is_next_of_its_connection(position, *index) &&
          (job != position.job || !is_optional(at(*index), record_))) {
        visit_after(position, *index, *job);
      }
    }
    if (const std::size_t index = most_urgent(position); is_optional(at(index), record_)) {
      visit_after(position, index, position.job);
    }
  }

  std::string story() const {
    constexpr std::size_t most_lines = 40;
    const std::size_t stuck = most_urgent(furthest_);
    std::string text = fmt::format(
        "no order of its requests explains job {}. At best it is {}, before the one marked:",
        record_.id, describe(furthest_.job.figures));
    std::set<std::size_t> connections;
    for (std::size_t index = 0; index < furthest_.unopened; ++index) {
      if (at(index).job == record_.id || &at(index) == record_.put || index + most_lines > stuck) {
        text += (index == stuck ? "\n> " : "\n  ") + record_.history.describe(at(index));
        connections.insert(at(index).connection);
      }
    }
    for (const std::size_t index : connections) {
      if (const ClientConnection& each = record_.history.connections[index];
          each.closed != forever) {
        text += fmt::format("\n  connection {} {} at {:.6f}", index,
                            each.was_lost ? "was lost" : "hung up", seconds(each.closed));
      }
    }
    return text;
  }

  const JobRecord& record_;
  std::vector<Position> stack_;
  std::set<Position> seen_;
  Position furthest_;
};

}  // namespace

void find_order(const JobRecord& record) {
  OrderSearch(record).run();
}

}  // namespace haricot::test
