#include "client/command/transfer/dump_order.hpp"

#include <algorithm>

#include "client/command/base/context.hpp"

namespace haricot::command {

void DumpOrder::add(const Stats& job, bool is_in_ordered_tube) {
  const JobId id = id_of(job);
  const bool is_buried = job.text("state") == "buried";
  const bool goes_by_place = is_in_ordered_tube && !is_buried && job.number("place");
  const std::uint64_t place = figure(job, goes_by_place ? "place" : "id");
  Group* member_of = group_named(job.text("group"));
  Group* waits_for = group_named(job.text("wait-for"));
  if (member_of != nullptr) {
    ++member_of->members;
  }
  if (waits_for != nullptr) {
    waits_for->last_waiter = std::max(waits_for->last_waiter, id);
  }
  if (is_buried) {
    buried_.push_back(id);
  }
  if (member_of != nullptr || waits_for != nullptr) {
    grouped_.push_back({id, place, member_of, waits_for, is_buried});
  } else if (!is_buried) {
    placed_.emplace_back(place, id);
  }
}

DumpOrder::Group* DumpOrder::group_named(std::string_view name) {
  return name.empty() ? nullptr : &groups_[std::string(name)];
}

MemberCounts DumpOrder::awaited_groups() const {
  MemberCounts counts;
  for (const auto& [name, group] : groups_) {
    if (group.last_waiter != JobId{}) {
      counts.emplace(name, group.members);
    }
  }
  return counts;
}

/// It takes the jobs by id, and moves each back as far as it must: behind the earlier members of
/// the group that it waits for, and behind the earlier jobs that wait for its own group. Equal
/// places are sorted by id. A buried job is taken out of the order of burial only if it has to be.
std::vector<JobId> DumpOrder::place_grouped_jobs() {
  std::ranges::sort(grouped_, {}, &GroupedJob::id);
  std::vector<JobId> placed_buried;
  for (const GroupedJob& job : grouped_) {
    const bool is_awaited = job.member_of != nullptr && job.id < job.member_of->last_waiter;
    if (job.is_buried && !is_awaited && job.waits_for == nullptr) {
      continue;
    }
    const std::uint64_t place =
        std::max({job.place, job.waits_for != nullptr ? job.waits_for->place_of_members : 0,
                  job.member_of != nullptr ? job.member_of->place_of_waiters : 0});
    if (job.waits_for != nullptr) {
      job.waits_for->place_of_waiters = std::max(job.waits_for->place_of_waiters, place);
    }
    if (job.member_of != nullptr) {
      job.member_of->place_of_members = std::max(job.member_of->place_of_members, place);
    }
    placed_.emplace_back(place, job.id);
    if (job.is_buried) {
      placed_buried.push_back(job.id);
    }
  }
  return placed_buried;
}

std::vector<JobId> DumpOrder::ids() && {
  const std::vector<JobId> placed_buried = place_grouped_jobs();
  std::erase_if(buried_, [&](JobId id) { return std::ranges::binary_search(placed_buried, id); });
  std::ranges::sort(placed_);
  std::vector<JobId> ids;
  ids.reserve(placed_.size() + buried_.size());
  for (const auto& job : placed_) {
    ids.push_back(job.second);
  }
  ids.insert(ids.end(), buried_.begin(), buried_.end());
  return ids;
}

}  // namespace haricot::command
