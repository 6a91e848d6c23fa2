// The state machine of jobs and tubes. It reads no clock and touches no file or socket.
//
// An operation that changes a job needs `has_room()` first. Each one allocates before it changes
// anything, so one that throws `std::bad_alloc` has had no effect.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <utility>

#include "storage/client.hpp"
#include "storage/histogram.hpp"
#include "storage/job_index.hpp"
#include "storage/journal.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {

inline constexpr std::size_t max_configured_tubes = 100'000;
inline constexpr std::uint32_t max_jobs_per_tube = 4'000'000'000;

/// In the last stretch of a TTR, the holder is not left waiting for another job.
inline constexpr Seconds safety_margin{1};

enum class Verdict : std::uint8_t {
  done,
  /// Nothing happened; see `Admission::later`.
  later,
  no_room,
  /// Of `max-jobs`, or of tubes with settings.
  over_limit,
};

struct PutResult {
  Verdict verdict;
  JobId id{};
};

/// Events since the start.
struct QueueTotals {
  std::uint64_t puts = 0;
  std::uint64_t deletes = 0;
  std::uint64_t failures = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t exhausted = 0;
  /// From ready to reserved, and from reserved to whatever came next.
  Histogram wait_times;
  Histogram run_times;
};

class Queue {
 public:
  using Tubes = List<Tube, &Tube::order_hook>;

  /// `seed` drives the jitter.
  explicit Queue(TimePoint now, std::uint32_t seed = 1);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Changes are reported from here on. A replay comes before this.
  void report_to(Journal& journal) { journal_ = &journal; }
  bool has_room() const { return journal_->has_room(); }

  // Time

  TimePoint now() const { return now_; }

  /// Sets the time, and takes up to `steps` of what is due: delays, TTRs, pauses, waits and the
  /// jobs of closed connections.
  void advance(TimePoint now, std::size_t steps);

  /// When `advance` next has work. While the journal has no room, it has none.
  TimePoint next_deadline() const;

  // Clients and tubes

  /// The client uses and watches `default`, and lasts until `disconnect`.
  Client& connect(Worker& worker);
  /// Its jobs are taken back by `advance`, which is due at once.
  void disconnect(Client& client) noexcept;
  void use(Client& client, std::string_view name);
  void watch(Client& client, std::string_view name);
  /// False if that is the only tube it watches.
  bool ignore(Client& client, std::string_view name);

  Verdict configure(std::string_view name, const TubeSettings& settings);
  Verdict pause(Tube& tube, Seconds length);

  // Jobs

  /// The queue chooses the id and the times. An image without a tube goes to the used one. Its key,
  /// if it has one, must be free there.
  PutResult put(const Client& producer, JobImage image);

  /// The best job of the watched tubes, if there is one.
  const Job* reserve(Client& client);
  /// For any job that is not reserved.
  void reserve(Client& client, Job& job);
  bool deadline_is_soon(const Client& client) const;
  /// After a `reserve` that found nothing. The worker hears of the end.
  void wait(Client& client, TimePoint until);
  void stop_waiting(Client& client);

  // These five are for a reserved job.
  void touch(Job& job);
  void release(Job& job, Priority priority, Seconds delay);
  void bury(Job& job, Priority priority);
  void give_back(Job& job);
  /// Gives the wait before the next attempt, or nothing if the job was buried. The text is dropped
  /// unless `admit_error` has granted it room.
  std::optional<Millis> fail(Job& job, std::optional<std::string_view> error,
                             const RetryRule& workers_rule);
  Admission admit_error(const Job& job, std::string_view error);

  /// For a buried or delayed job.
  void kick(Job& job);
  /// Its tube may go with it.
  void remove(Job& job);
  /// The same, but not counted as a client's `delete`.
  void flush(Job& job);

  // Replay. A job that was reserved comes back ready, with that attempt taken off.

  /// The id must be free.
  Job& restore(JobImage image);
  void restore(Job& job, JobStatus status);
  void restore_reservation(Job& job);
  /// Also for settings that must hold though the journal has no room for them.
  void restore(TubeImage image);
  void restore_highest_id(JobId id) { highest_id_ = std::max(highest_id_, id); }

  // Looking

  Job* find_job(JobId id) const { return jobs_.find(id); }
  /// The job with the smallest id that is `id` or more.
  Job* find_job_from(JobId id) const { return jobs_.find_from(id); }
  Job* find_keyed(std::string_view tube, std::string_view key) const;
  Tube* find_tube(std::string_view name) const;
  /// In the order that they were made.
  const Tubes& tubes() const { return tubes_in_order_; }
  /// Passes tubes to `visit` by name, from the first after `last_seen`, until it returns false.
  /// Then `last_seen` is where to go on, whatever comes and goes meanwhile. True at the end.
  bool visit_tubes(std::string& last_seen, auto visit) const {
    for (auto entry = tubes_.upper_bound(last_seen); entry != tubes_.end(); ++entry) {
      if (!visit(std::as_const(*entry->second))) {
        last_seen = entry->first;
        return false;
      }
    }
    return true;
  }
  std::size_t tube_count() const { return tubes_.size(); }
  std::size_t waiting_count() const { return waiting_; }
  const Census& census() const { return census_; }
  /// About how much memory the jobs, tubes and watches take.
  std::uint64_t footprint() const {
    return jobs_footprint_ + tubes_.size() * (sizeof(Tube) + 256) + watches_ * (sizeof(Watch) + 8);
  }
  const QueueTotals& totals() const { return totals_; }
  JobId highest_id() const { return highest_id_; }
  /// No job's `stamp()` is higher.
  std::uint64_t last_stamp() const { return stamps_; }

 private:
  struct TubeReaper {
    Queue* queue;
    void operator()(Tube* tube) const { queue->drop_if_idle(*tube); }
  };
  /// Drops the tube at the end of the scope, unless something has come to need it.
  using TubeLease = std::unique_ptr<Tube, TubeReaper>;

  TubeLease lease(std::string_view name);
  void drop_if_idle(Tube& tube);
  Verdict store(Tube& tube, TubeImage image);
  void apply(Tube& tube, TubeImage image);

  PutResult put(Tube& tube, JobImage& image);
  Job& adopt(const JobImage& image, Tube& tube);
  void discard(Job& job);

  // Every change of state goes through these, which keep heaps, counts, timers and offers right.
  void enter(Job& job, Client* holder = nullptr);
  void leave(Job& job);
  void change(Job& job, const JobStatus& status, Client* holder = nullptr);
  void count(const Job& job, std::int64_t step);

  void hand_over(Job& job, Client& client);
  JobStatus after_failure(Job& job, Failure cause, const RetryRule* workers_rule = nullptr);
  void commit(Job& job, const JobStatus& status);
  void bring_up_to_date(JobStatus& status);

  void offer(Tube& tube);
  void dispatch();
  void end_wait(Client& client, WaitEnd end);
  void expire(Tube& tube);
  void expire(Client& client);
  void schedule(Tube& tube);
  void schedule(Client& client);

  Journal no_journal_;
  Journal* journal_ = &no_journal_;
  TimePoint now_;
  std::minstd_rand random_;

  JobIndex jobs_;
  JobId highest_id_{};
  std::uint64_t stamps_ = 0;
  Census census_;
  std::uint64_t jobs_footprint_ = 0;
  QueueTotals totals_;

  std::map<std::string_view, std::unique_ptr<Tube>> tubes_;
  Tubes tubes_in_order_;
  Tube* default_tube_ = nullptr;
  /// The last that was looked up, since jobs come in runs.
  mutable Tube* recent_tube_ = nullptr;
  std::size_t configured_tubes_ = 0;
  Heap<Tube, ByDue> tube_timers_;
  Heap<Tube, ByOffer> offers_;

  /// Owned.
  List<Client, &Client::hook> clients_;
  std::size_t client_count_ = 0;
  std::size_t watches_ = 0;
  Heap<Client, ByDue> client_timers_;
  std::size_t waiting_ = 0;
  Ticket next_ticket_ = 1;
};

}  // namespace haricot::storage
