// The terms on which a job may be delivered: until when, and after which others. Few jobs have any.
#pragma once

#include <memory>

#include <boost/intrusive/set_hook.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>

#include "storage/heap.hpp"
#include "storage/job_image.hpp"

namespace haricot::storage {

class Job;
struct Group;

using SetHook =
    boost::intrusive::set_member_hook<boost::intrusive::optimize_size<true>,
                                      boost::intrusive::link_mode<boost::intrusive::normal_link>>;

// For `boost::intrusive_ptr`. A group lasts for as long as anything points to it.
void intrusive_ptr_add_ref(Group* group);
void intrusive_ptr_release(Group* group);

/// Between a job and the group that it is a member of, or was put to wait for.
struct Tie {
  Job* job = nullptr;
  JobId id{};
  boost::intrusive_ptr<Group> group;
  SetHook hook;
  /// While the job waits, its `JobStatus::at`. Otherwise `never`.
  TimePoint not_before = never;
};

struct Terms {
  bool is_waiting() const { return wait_for && wait_for->not_before != never; }

  Job* job = nullptr;
  /// See `JobStatus::expires`.
  TimePoint expires;
  /// That time, while the job is ready or delayed.
  TimePoint due = never;
  std::uint32_t timer_position = not_in_heap;
  /// Null for none.
  std::unique_ptr<Tie> group;
  std::unique_ptr<Tie> wait_for;
};

}  // namespace haricot::storage
