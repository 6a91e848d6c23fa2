// A queue's parts, and the moves that keep them in step. It has no clock, no rule and no journal:
// a live queue makes these moves after it has decided on them, and a copy makes the same ones when
// it applies the changes.
#pragma once

#include "storage/clients.hpp"
#include "storage/jobs.hpp"

namespace haricot::storage {

class State {
 public:
  /// Returns the job that the change is about, if that now exists.
  Job* apply(const Change& change);

  // Only the first two allocate. The others need the parts' `prepare` and `make_room` calls first.

  static void make_room_to_reserve(Client& holder, Tube& tube);

  Job& add(const JobImage& image, Tube& tube);
  /// `holder` is null unless the status is reserved.
  void move(Job& job, const JobStatus& status, Client* holder);
  void end_delay(Job& job);
  void touch(Job& job, TimePoint until);
  /// Its tube may go with it.
  void remove(Job& job);

  /// About how much memory the jobs, tubes and watches take.
  std::uint64_t footprint() const {
    return jobs.footprint() + tubes.footprint() + clients.footprint();
  }

  Dispatcher dispatcher;
  Tubes tubes{dispatcher};
  Clients clients{tubes, dispatcher};
  Jobs jobs{tubes};
  bool draining = false;
  Suspension suspension;

 private:
  void enter(Job& job);
  void leave(Job& job);

  /// The client to hold a job with this status in a copy, with room for it. Null if none does.
  Client* stand_in_for(const JobStatus& status, Tube& tube);
  void apply_status(Job& job, const JobStatus& status);
};

}  // namespace haricot::storage
