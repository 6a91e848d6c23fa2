#include "tests/simulator/sequence/count_rules.hpp"

namespace haricot::test {
namespace {

bool has_member(const storage::Queue& queue, std::string_view group, storage::JobId besides = {}) {
  const auto is_member = [&](const auto& job) { return job.group == group && job.id != besides; };
  return first_job_that(queue, is_member) != nullptr;
}

}  // namespace

void CountRules::check(const Event& event) {
  // Before its count, a delete may store the finished job, and let a worker have another.
  if (std::holds_alternative<storage::JobArchived>(event.change) ||
      std::holds_alternative<storage::JobReserved>(event.change)) {
    return;
  }
  const std::optional<Owed> owed = std::exchange(owed_, std::nullopt);
  const auto* count = std::get_if<storage::GroupChanged>(&event.change);
  if (owed && count != nullptr && count->name == owed->group && count->done == owed->done) {
    ++event.seen.members_counted;
    return;
  }
  if (owed && !owed->is_excused) {
    throw Violation(fmt::format("group {} does not count {} as done", owed->group, owed->done));
  }
  if (count != nullptr) {
    require(count->done == event.before.groups().stored(count->name).done ||
                (count->done == 0 && !has_member(event.before, count->name)),
            fmt::format("group {} counts {} for no reason", count->name, count->done));
  }
  if (const auto* removed = std::get_if<storage::JobRemoved>(&event.change);
      removed != nullptr && is_a_delete(*removed)) {
    note_delete(event);
  }
}

void CountRules::note_delete(const Event& event) {
  const storage::JobImage job = event.job->image();
  if (!job.group.empty() && has_member(event.before, job.group, job.id)) {
    const std::uint64_t done = event.before.groups().stored(job.group).done;
    owed_ = {std::string(job.group), done + 1, done == 0 && event.when.lacks_room};
  }
}

std::string CountRules::overdue_in(const storage::Queue& queue) const {
  for (const auto& [name, group] : queue.groups().all()) {
    if (group.done > 0 && !has_member(queue, name)) {
      return fmt::format("group {} is empty, and not forgotten", name);
    }
  }
  return owed_ && !owed_->is_excused ? "group " + owed_->group + " has not counted a delete" : "";
}

}  // namespace haricot::test
