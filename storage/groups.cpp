#include "storage/groups.hpp"

#include <numeric>

#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

/// A member's removal stores the scope, and must stay within the room of one step.
constexpr std::size_t longest_scope = 63;

std::uint64_t footprint_of_group(std::string_view name) {
  constexpr std::size_t node_scope_and_record = 320;
  return allocated_size(sizeof(Group)) + node_scope_and_record + 2 * allocated_size(name.size());
}

Ties& part_for(Group& group, JobState state) {
  return state == JobState::buried ? group.buried : group.active;
}

/// False if `looks` has run out before the end.
bool visit_visible(const Ties& ties, const protocol::TubeSet& within, std::size_t& looks,
                   auto visit) {
  for (const Tie& tie : ties) {
    if (looks == 0) {
      return false;
    }
    --looks;
    if (within.contains(tie.job->tube().name) && !visit(*tie.job)) {
      break;
    }
  }
  return true;
}

}  // namespace

void intrusive_ptr_add_ref(Group* group) {
  ++group->references;
}

void intrusive_ptr_release(Group* group) {
  if (--group->references == 0) {
    Groups& groups = *group->owner;
    groups.footprint_ -= footprint_of_group(group->name);
    groups.by_name_.erase(groups.by_name_.find(group->name));
  }
}

std::uint64_t GroupProgress::members() const {
  return std::reduce(by_state.begin(), by_state.end());
}

bool Group::has_member_before(JobId id) const {
  return (!active.empty() && active.begin()->id < id) ||
         (!buried.empty() && buried.begin()->id < id);
}

Job* Group::first_to_start() const {
  return waiting.empty() || has_member_before(waiting.begin()->id) ? nullptr : waiting.begin()->job;
}

Job* Group::first_waiting_for(JobId member) const {
  const auto tie = waiting.upper_bound(member);
  return tie != waiting.end() ? tie->job : nullptr;
}

GroupProgress Group::progress(const protocol::TubeSet& within, std::size_t& looks) const {
  if (within.contains(scope)) {
    return {name, by_state, waiting.size(), done};
  }
  GroupProgress seen{name};
  const auto count_member = [&](const Job& job) {
    return ++seen.by_state.at(static_cast<std::size_t>(job.state())) > 0;
  };
  const bool is_whole =
      visit_visible(buried, within, looks, count_member) &&
      visit_visible(active, within, looks, count_member) &&
      visit_visible(waiting, within, looks, [&](const Job& /*job*/) { return ++seen.waiting > 0; });
  seen.is_partial = !is_whole;
  return seen;
}

std::vector<const Job*> Group::holders(const protocol::TubeSet& within, std::size_t limit) const {
  std::vector<const Job*> found;
  std::size_t looks = max_looks;
  for (const Ties* part : {&buried, &active}) {
    visit_visible(*part, within, looks, [&](const Job& job) {
      found.push_back(&job);
      return found.size() < limit;
    });
  }
  found.resize(std::min(found.size(), limit));
  return found;
}

const Group* Groups::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? &found->second : nullptr;
}

GroupChanged Groups::stored(std::string_view name) const {
  const Group* group = find(name);
  return group != nullptr ? GroupChanged{name, group->done, group->scope} : GroupChanged{name};
}

Groups::Lease Groups::lease(std::string_view name, std::string_view tube) {
  auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    // With room for the `*` that it may gain.
    std::string scope = std::string(tube.substr(0, longest_scope)) + '*';
    scope.resize(scope.size() - (tube.size() <= longest_scope ? 1 : 0));
    found = by_name_.try_emplace(std::string(name)).first;
    found->second.owner = this;
    found->second.serial = ++last_serial_;
    found->second.name = found->first;
    found->second.scope = std::move(scope);
    footprint_ += footprint_of_group(name);
  }
  widen_scope(found->second, tube);
  return &found->second;
}

void Groups::widen_scope(Group& group, std::string_view tube) {
  if (std::string& scope = group.scope; !protocol::matches(scope, tube)) {
    const std::string_view stem = protocol::stem_of(scope);
    const auto differs = std::ranges::mismatch(stem, protocol::stem_of(tube)).in1;
    scope.resize(static_cast<std::size_t>(differs - stem.begin()));
    scope += '*';
  }
}

void Groups::set_done(Group& group, std::uint64_t done) {
  const Lease lease(&group);
  group.references += (done > 0 ? 1 : 0) - (std::exchange(group.done, done) > 0 ? 1 : 0);
  review(group);
}

void Groups::enter(const Terms& terms, JobState state) {
  if (Tie* member = terms.group.get()) {
    Group& group = *member->group;
    part_for(group, state).insert(part_for(group, state).end(), *member);
    ++group.by_state.at(static_cast<std::size_t>(state));
    review(group);
  }
  if (terms.is_waiting()) {
    Group& group = *terms.wait_for->group;
    group.waiting.insert(group.waiting.end(), *terms.wait_for);
    review(group);
  }
}

void Groups::leave(const Terms& terms, JobState state) {
  if (Tie* member = terms.group.get()) {
    Group& group = *member->group;
    part_for(group, state).erase(Ties::s_iterator_to(*member));
    --group.by_state.at(static_cast<std::size_t>(state));
    review(group);
  }
  if (terms.is_waiting()) {
    Group& group = *terms.wait_for->group;
    group.waiting.erase(Ties::s_iterator_to(*terms.wait_for));
    review(group);
  }
}

Group& Groups::next_due() {
  Group& group = due_.front();
  due_.pop_front();
  due_.push_back(group);
  return group;
}

void Groups::review(Group& group) {
  const bool is_in_use = group.members() > 0 || !group.waiting.empty();
  if (std::exchange(group.is_in_use, is_in_use) != is_in_use) {
    is_in_use ? in_use_.insert(in_use_.end(), group) : in_use_.erase(in_use_.iterator_to(group));
  }
  const bool is_due = group.first_to_start() != nullptr || (group.done > 0 && group.members() == 0);
  if (is_due != group.due_hook.is_linked()) {
    is_due ? due_.push_back(group) : group.due_hook.unlink();
  }
}

}  // namespace haricot::storage
