#include "tests/cluster/load/history.hpp"

#include <fmt/format.h>

namespace haricot::test {
namespace {

constexpr std::size_t largest_block = 4U << 20;
constexpr std::size_t filler_offsets = 4096;

std::string_view filler() {
  static const std::string bytes = [] {
    std::string random(largest_block + filler_offsets, '\0');
    std::ranges::generate(random, [next = std::minstd_rand()]() mutable { return char(next()); });
    return random;
  }();
  return bytes;
}

}  // namespace

std::string tube_name(Tube tube) {
  return tube == 0 ? "default" : fmt::format("t{}", tube);
}

std::string_view state_name(JobState state) {
  constexpr std::array names = {"unborn", "ready", "delayed", "reserved", "buried", "deleted"};
  return names.at(static_cast<std::size_t>(state));
}

std::string describe(const JobFigures& job) {
  return fmt::format(
      "{}, pri {}, reserves {}, attempts {}, timeouts {}, releases {}, buries {}, kicks {}",
      state_name(job.state), job.priority, job.reserves, job.attempts, job.timeouts, job.releases,
      job.buries, job.kicks);
}

std::string Operation::block() const {
  std::string bytes = fmt::format("{} ", index);
  return bytes.append(filler().substr(index % filler_offsets, size - bytes.size()));
}

std::string History::describe(const Operation& operation) const {
  const ClientConnection& connection = connections[operation.connection];
  const std::string request =
      fmt::format("{:.6f} connection {} at node {}: {}", seconds(operation.sent),
                  operation.connection, connection.node, operation.line);
  if (operation.is_in_doubt()) {
    return connection.closed == forever
               ? request + " -> no reply"
               : fmt::format("{} -> {} at {:.6f}", request,
                             connection.was_lost ? "lost" : "hung up", seconds(connection.closed));
  }
  return fmt::format("{} -> {}{}{} at {:.6f}", request, protocol::status_word(operation.status),
                     operation.job != 0 ? fmt::format(" {}", operation.job) : "",
                     operation.figures ? " (" + test::describe(*operation.figures) + ")" : "",
                     seconds(operation.replied));
}

}  // namespace haricot::test
