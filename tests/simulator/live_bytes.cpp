#include "tests/simulator/live_bytes.hpp"

#include <fmt/format.h>

#include "binlog/format/encoder.hpp"
#include "tests/simulator/violation.hpp"

namespace haricot::test {
namespace {

std::uint64_t size_of_records(const binlog::LiveIndex& index, const storage::Queue& queue) {
  std::uint64_t bytes = 0;
  for (const storage::Job* job = queue.find_job_from({}); job != nullptr;
       job = queue.find_job_from(next(job->id()))) {
    bytes += index.size_without_status(*job);
  }
  for (const binlog::StoredBodies::Part& part : index.bodies().parts()) {
    bytes += part.record_size;
  }
  for (const storage::KeptKey* key = queue.kept_keys().find_from({}); key != nullptr;
       key = queue.kept_keys().find_from(next(key->id))) {
    bytes += binlog::stored_size(key->stored());
  }
  return bytes;
}

std::uint64_t size_of_named_records(const storage::Queue& queue) {
  std::uint64_t bytes = 0;
  const auto add = [&](const storage::Change& change) {
    bytes += storage::NamedRecord::of(change)->is_empty ? 0 : binlog::size_of_named(change);
  };
  const auto add_tube = [&](const auto& tube_or_pattern) {
    add(queue.tubes().stored(tube_or_pattern.name));
    return true;
  };
  std::ranges::for_each(queue.tubes().in_order(), add_tube);
  std::string first;
  queue.tubes().patterns().visit_after(first, add_tube);
  for (const auto& entry : queue.groups().all()) {
    add(queue.groups().stored(entry.first));
  }
  for (const auto& entry : queue.schedules().all()) {
    add(entry.second.stored());
  }
  add(storage::SuspensionChanged{queue.suspension()});
  return bytes;
}

}  // namespace

// A status is counted at its size in its last record, which the queue does not know.
void check_live_bytes(const binlog::LiveIndex& index, const storage::Queue& queue) {
  const std::uint64_t jobs = queue.census().jobs;
  const std::uint64_t counted = index.live_bytes() - index.status_bytes();
  const std::uint64_t found = size_of_records(index, queue) + size_of_named_records(queue);
  require(index.jobs() == jobs && index.status_bytes() <= jobs * binlog::max_status_size,
          "the log counts other jobs than the queue has");
  require(counted == found, fmt::format("the log counts {} live bytes for {}", counted, found));
}

}  // namespace haricot::test
