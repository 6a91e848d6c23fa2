// Groups of jobs, and the jobs that wait for them. A job waits for the members that have smaller
// ids. So its own id tells whom it waits for, and there can be no cycle.
#pragma once

#include <map>

#include <boost/intrusive/set.hpp>

#include "protocol/tube_set.hpp"
#include "storage/change.hpp"
#include "storage/watch.hpp"

namespace haricot::storage {

class Groups;

struct IdOfTie {
  using type = JobId;
  type operator()(const Tie& tie) const { return tie.id; }
};

using Ties = boost::intrusive::set<Tie, boost::intrusive::member_hook<Tie, SetHook, &Tie::hook>,
                                   boost::intrusive::key_of_value<IdOfTie>>;

/// As far as one client may see.
struct GroupProgress {
  std::uint64_t members() const;
  bool empty() const { return members() == 0 && waiting == 0; }

  std::string_view name;
  /// Of the members.
  std::array<std::uint64_t, 4> by_state{};
  std::uint64_t waiting = 0;
  std::optional<std::uint64_t> done;
  bool is_partial = false;
};

struct Group {
  /// The most jobs that are looked at for one answer.
  static constexpr std::size_t max_looks = 8192;

  bool has_member_before(JobId id) const;
  /// A job whose wait is over, or null.
  Job* first_to_start() const;
  /// A job that waits for this member, or null.
  Job* first_waiting_for(JobId member) const;
  std::size_t members() const { return active.size() + buried.size(); }

  /// It uses up `looks`, unless `within` covers all of `scope`.
  GroupProgress progress(const protocol::TubeSet& within, std::size_t& looks) const;
  /// Buried members first, and then the oldest.
  std::vector<const Job*> holders(const protocol::TubeSet& within, std::size_t limit) const;

  Groups* owner = nullptr;
  std::string_view name;
  /// A tube or a pattern that covers all the tubes that its jobs have been in.
  std::string scope;
  /// The members, in two parts, and the jobs that wait.
  Ties active;
  Ties buried;
  Ties waiting;
  std::array<std::uint64_t, 4> by_state{};
  /// Members that have been deleted. While it is not 0, it counts as a reference.
  std::uint64_t done = 0;
  std::size_t references = 0;
  ListHook due_hook;
  /// In the order that groups were made. Unlike a name, it can be a cursor for any client.
  std::uint64_t serial = 0;
  SetHook use_hook;
  bool is_in_use = false;
};

struct SerialOfGroup {
  using type = std::uint64_t;
  type operator()(const Group& group) const { return group.serial; }
};

class Groups {
 public:
  using InUse =
      boost::intrusive::set<Group, boost::intrusive::member_hook<Group, SetHook, &Group::use_hook>,
                            boost::intrusive::key_of_value<SerialOfGroup>>;
  using Lease = boost::intrusive_ptr<Group>;

  Groups() = default;
  Groups(const Groups&) = delete;
  Groups& operator=(const Groups&) = delete;

  /// Also those that are only named by jobs which wait no more.
  const std::map<std::string, Group, std::less<>>& all() const { return by_name_; }
  /// Those that have a member, or a job that waits.
  const InUse& in_use() const { return in_use_; }
  const Group* find(std::string_view name) const;
  GroupChanged stored(std::string_view name) const;
  /// About how much memory they take, here and in a journal's index.
  std::uint64_t footprint() const { return footprint_; }

  /// The only call that allocates. It makes the group if there is none.
  Lease lease(std::string_view name, std::string_view tube);
  static void widen_scope(Group& group, std::string_view tube);
  void set_done(Group& group, std::uint64_t done);

  /// For a job with terms that comes into a state, or leaves it.
  void enter(const Terms& terms, JobState state);
  void leave(const Terms& terms, JobState state);

  /// A group is due while a wait for it is over, or it has a count and no member.
  bool has_due() const { return !due_.empty(); }
  /// They take turns, so that a large one holds up no other.
  Group& next_due();

 private:
  friend void intrusive_ptr_release(Group* group);

  void review(Group& group);

  List<Group, &Group::due_hook> due_;
  std::map<std::string, Group, std::less<>> by_name_;
  InUse in_use_;
  std::uint64_t last_serial_ = 0;
  std::uint64_t footprint_ = 0;
};

}  // namespace haricot::storage
