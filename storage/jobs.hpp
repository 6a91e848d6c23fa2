// Owns the jobs, and is all that writes to one. It keeps their index, keys, lanes, groups and
// counts. Which heap a job is in is left to `State`.
#pragma once

#include "storage/body_cache.hpp"
#include "storage/groups.hpp"
#include "storage/job_index.hpp"
#include "storage/tubes.hpp"

namespace haricot::storage {

class Jobs {
 public:
  using Keys = std::map<std::pair<const Tube*, std::string_view>, Job*>;

  explicit Jobs(Tubes& tubes) : tubes_(tubes) {}

  Job* find(JobId id) const { return id <= highest_id_ ? index_.find(id) : nullptr; }
  /// The job with the smallest id that is `id` or more.
  Job* find_from(JobId id) const { return index_.find_from(id); }

  JobId highest_id() const { return highest_id_; }
  /// No stamp is higher, of a job that is not reserved.
  std::uint64_t last_stamp() const { return stamps_; }
  const Census& census() const { return census_; }
  /// About how much memory they take.
  std::uint64_t footprint() const { return footprint_ + bodies_.footprint() + groups_.footprint(); }
  BodyCache& bodies() { return bodies_; }
  const BodyCache& bodies() const { return bodies_; }
  Groups& groups() { return groups_; }
  const Groups& groups() const { return groups_; }
  /// Of the ready and delayed jobs that have one.
  const Timers<Terms>& expiries() const { return expiries_; }
  Job* find_keyed(const Tube& tube, std::string_view key) const;

  /// The id must be free. It also makes room for the job in its tube's heaps.
  Job& add(const JobImage& image, Tube& tube);
  void erase(Job& job);

  /// All that `replace` needs allocated. It has the id, home and key of the job that it is for, and
  /// must be passed on.
  struct Replacement {
    Job::Owner job;
    Keys key;
  };
  Replacement prepare_replacement(const JobImage& image, const Home& home);
  /// The same for `move_to`.
  struct Arrival {
    const Home& home;
    Keys key;
  };
  Arrival prepare_for_tube(Job& job, Tube& tube);

  /// These two are for a job that is in no heap.
  Job& replace(Job& old, Replacement replacement);
  void move_to(Job& job, Arrival arrival);

  void note_id(JobId id) { highest_id_ = std::max(highest_id_, id); }

  /// These allocate, so that the setters need not.
  void prepare_for_status(Job& job);
  void prepare_for_texts(Job& job);
  /// For a status that may give the job a place.
  void prepare_for_status(Job& job, const JobStatus& status) {
    status.place != JobId{} ? prepare_for_texts(job) : prepare_for_status(job);
  }

  /// These two are for a job that is in no heap. `holder` is null unless it is reserved.
  void set_status(Job& job, const JobStatus& status, Client* holder);
  void end_delay(Job& job);

  static void set_holder(Job& job, Client& holder) { job.details_->reservation.holder = &holder; }
  static void set_deadline(Job& job, TimePoint until) { job.at_ = until; }
  static void set_location(Job& job, Location location) { job.location_ = location; }
  static void set_body_address(Job& job, BodyAddress address);
  /// For a reserved job that only now reaches its worker.
  static void set_reserved_at(Job& job, TimePoint now) { job.details_->reservation.since = now; }
  void set_error(Job& job, std::string error);
  void set_attempts(Job& job, std::string attempts);
  void lose_body(Job& job);
  void drop_key(Job& job);
  /// For a job that was added while another had its key.
  void list_in_place_of_twin(Job& job);
  /// For a job that stays in its tube, in place of `move_to`.
  void stay(Arrival arrival) { keys_.merge(arrival.key); }

  /// For a job with terms that has come into its state, or is about to leave it.
  void enter(Terms& terms);
  void leave(Terms& terms);

  /// For the tree of buried jobs.
  static JobDetails& details_of(Job& job) { return *job.details_; }

 private:
  Job::Owner make(const JobImage& image, const Home& home);
  void give_terms(Job& job, const JobImage& image);
  /// Makes room for one more job there.
  const Home& prepare_home(Tube& tube, std::string_view lane);
  /// These two are for a job that has come, and for one that has gone. Its lane may go with it.
  void move_in(const Home& home);
  void move_out(const Home& home);
  /// Lists a new job under its key, and gives its body to the cache. It does neither if it throws.
  void enrol(Job& job, const JobImage& image);
  /// These two count a job in its tube and among all, or no longer.
  void count_in(const Job& job);
  void count_out(const Job& job);
  void unlist_key(const Job& job);
  void forget_body(Job& job);
  void count(const Job& job, std::int64_t step);

  Tubes& tubes_;
  BodyCache bodies_;
  /// The jobs point to them, and so must go first.
  Groups groups_;
  Timers<Terms> expiries_;
  std::size_t with_terms_ = 0;
  Keys keys_;
  JobIndex index_;
  JobId highest_id_{};
  std::uint64_t stamps_ = 0;
  Census census_;
  std::uint64_t footprint_ = 0;
};

}  // namespace haricot::storage
