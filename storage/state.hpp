// A queue's parts, and the moves that keep them in step. It has no clock, no rule and no journal:
// a live queue makes these moves after it has decided on them, and a copy makes the same ones when
// it applies the changes.
#pragma once

#include "storage/clients.hpp"
#include "storage/history.hpp"
#include "storage/jobs.hpp"
#include "storage/kept_keys.hpp"
#include "storage/schedules.hpp"

namespace haricot::storage {

class State {
 public:
  /// Returns the job that the change is about, if that now exists.
  Job* apply(const Change& change);

  // Only the first three allocate. The others need the parts' `prepare` and `make_room` calls
  // first.

  static void make_room_to_reserve(Client& holder, Tube& tube);

  Job& add(const JobImage& image, Tube& tube);
  /// Copies a job that is about to be removed into the history. `trim_history` must follow.
  FinishedJob& archive(const Job& job, const Finish& finish, std::string_view last_attempt);
  /// `holder` is null unless the status is reserved.
  void move(Job& job, const JobStatus& status, Client* holder);
  /// These two are for a job that is not reserved. The tube that it leaves may go.
  Job& replace(Job& job, Jobs::Replacement replacement);
  void move_to(Job& job, Jobs::Arrival arrival);
  void end_delay(Job& job);
  /// For what a put does beside adding its job. `add` calls it.
  void note_origin(const JobImage& image);
  void touch(Job& job, TimePoint until);
  /// Its tube may go with it.
  void remove(Job& job);
  /// See `KeyFreed`. `job` is null if it has gone.
  void free_key(JobId id, Job* job);

  /// Has the history keep to its limits, and the bodies that can be read again make room for it.
  void trim_history();

  /// About how much memory all of it takes.
  std::uint64_t footprint() const {
    return jobs.footprint() + tubes.footprint() + clients.footprint() + history.footprint() +
           kept_keys.footprint() + schedules.footprint();
  }
  /// What live jobs leave of the memory.
  std::uint64_t spare_memory() const;

  Dispatcher dispatcher;
  Tubes tubes{dispatcher};
  Clients clients{tubes, dispatcher};
  Jobs jobs{tubes};
  History history;
  KeptKeys kept_keys;
  Schedules schedules;
  bool draining = false;
  Suspension suspension;

 private:
  void enter(Job& job);
  void leave(Job& job);
  /// After a job has left it for good. The tube may go.
  void carry_on(Tube& tube, JobState left);

  /// The client to hold a job with this status in a copy, with room for it. Null if none does.
  Client* stand_in_for(const JobStatus& status, Tube& tube);
  void apply_status(Job& job, const JobStatus& status);
  Job& apply_addition(const JobImage& image, Job* replaced);
  void apply_move(Job& job, std::string_view tube);
  void apply_removal(Job& job, const JobRemoved& removed);
  /// For the changes that are about no live job.
  void apply_other(const Change& change);
};

}  // namespace haricot::storage
