// The state machine of jobs and tubes. It reads no clock and touches no file or socket.
//
// A live queue decides what each operation does, sends that to its journal as one batch of changes,
// and then moves its state. It allocates before all that, so an operation that throws
// `std::bad_alloc` has had no effect. One that changes a job needs `has_room` first.
//
// A copy only applies changes, and has no timers running, until `take_over` makes it live.
#pragma once

#include <random>
#include <set>

#include "storage/attempt_log.hpp"
#include "storage/followers.hpp"
#include "storage/queue_totals.hpp"
#include "storage/recent_deletes.hpp"
#include "storage/state.hpp"
#include "storage/verdict.hpp"

namespace haricot::storage {

inline constexpr std::size_t max_configured_tubes = 100'000;
inline constexpr std::size_t max_patterns = 10'000;
inline constexpr std::size_t max_schedules = 100'000;
/// For so long after an attempt's end, a report still counts for it.
inline constexpr Seconds time_to_report{60};

/// How much time a worker has for the jobs that it keeps through `Queue::take_over`.
enum class TtrAfterTakeOver : std::uint8_t { what_was_left, whole };

class Queue {
 public:
  /// `seed` drives the jitter.
  explicit Queue(TimePoint now, std::uint32_t seed = 1) : now_(now), random_(seed) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  /// Changes are reported from here on.
  void report_to(Journal& journal) { followers_.set_journal(journal); }
  void stop_reporting() { report_to(no_journal_); }
  void add_follower(Follower& follower) { followers_.add(follower); }
  bool has_room(Step step) const { return journal_->has_room(step); }
  /// Notes where the journal now keeps a job, after it has moved the job or read it back.
  static void relocate(Job& job, Location location) { Jobs::set_location(job, location); }
  static void relocate(Job& job, Location location, BodyAddress address) {
    relocate(job, location);
    Jobs::set_body_address(job, address);
  }

  /// The same for what a `JobArchived` or a `KeyKept` has made. It ignores other changes.
  void relocate_other(const Change& change, std::optional<Location> location);
  /// What is now to be stored under a `NamedRecord::full_name`, which must outlast the result.
  Change stored(std::string_view full_name) const;

  // Being a copy

  /// Exact: it uses no clock or rule, and tells no journal. A change to a job that is not there
  /// does nothing. Returns the job that the change is about, if that now exists. A copy that has
  /// thrown `std::bad_alloc` here is no longer whole.
  Job* apply(const Change& change) { return state_.apply(change); }

  /// The clients that hold jobs in a copy.
  std::set<ClientId> absent_holders();

  /// Makes a copy live. A client that has been connected under its old id keeps its jobs. All other
  /// reserved jobs become ready, with that attempt taken off. The journal, if there is one yet, is
  /// told of this without being asked for room.
  void take_over(TimePoint now, TtrAfterTakeOver ttr = TtrAfterTakeOver::whole);

  /// For a client that resumes: its watches in their order, of which there is at least one.
  void watch_only(Client& client, std::span<const std::string_view> tubes);
  /// The same for its wait. Those who have waited longest must come first.
  void resume_wait(Client& client, TimePoint until);
  /// The same for a job that it `awaited`.
  void resume_awaiting(Client& client, JobId id, TimePoint until);

  /// For `inherit`, in this order and after the clients have resumed. The tubes then have the same
  /// order and counters in both queues.
  std::vector<TubeCounts> tube_counts() const;
  void inherit(const TubeCounts& counts);
  void inherit(const QueueTotals& totals) { totals_ = totals; }

  // Time

  TimePoint now() const { return now_; }

  /// Nothing that has become due is done.
  void set_time(TimePoint now) {
    now_ = std::max(now_, now);
    state_.tubes.rates().set_time(now_);
  }
  /// Sets the time, and takes up to `steps` of what is due: delays, TTRs, pauses, rates, waits,
  /// expiries, discards, groups, kept keys and the jobs of closed connections.
  void advance(TimePoint now, std::size_t steps);

  /// When `advance` next has work. What the journal has no room for does not count.
  TimePoint next_deadline() const;

  // Clients and tubes

  /// The client uses and watches `default`, and lasts until `disconnect`. `id` is for one that
  /// resumes before `take_over`.
  Client& connect(Worker& worker, std::optional<ClientId> id = std::nullopt) {
    Client& client = state_.clients.connect(worker, id);
    client.note_command(now_);
    return client;
  }
  /// See `Client::address`. `reserve` does this itself.
  static void learn_address(Client& client);

  /// Its jobs are taken back by `advance`, which is due at once.
  void disconnect(Client& client) noexcept { state_.clients.disconnect(client, now_); }
  void use(Client& client, std::string_view tube) { state_.clients.use(client, tube); }
  /// See `Client::watches`. The next two, and `reserve`, do this themselves.
  void begin_watching(Client& client) { state_.clients.begin_watching(client); }
  void watch(Client& client, std::string_view tube) { state_.clients.watch(client, tube); }
  /// False if that is the only tube it watches.
  bool ignore(Client& client, std::string_view tube) { return state_.clients.ignore(client, tube); }

  /// For a client whose `Worker::may_work_on` has changed. A wait may lose its place in line.
  void review_rights(Client& client);

  /// These two are for a tube or a pattern, and replace all its own settings.
  Verdict configure(std::string_view name, const TubeSettings& settings);
  /// For the operator's own settings, which hold at once even if there is no room to store them.
  void impose(std::string_view name, const TubeSettings& settings);
  /// Stores up to `steps` of those. `done` unless one had no room.
  Verdict store_imposed(std::size_t steps);
  bool has_unstored_settings() const { return !unstored_.empty(); }
  Verdict pause(std::string_view name, Seconds length);
  /// The queue only keeps this flag. It is for the caller of `put` to heed.
  void set_draining(bool draining);
  /// While it is active, `reserve` finds no job and waiters get none. Like a tube's settings,
  /// more of it can be refused, and less only put off.
  Verdict suspend(Suspension suspension);

  /// Adds, replaces or removes one.
  Verdict store(const ScheduleChanged& change);
  /// It needs room for a removal.
  void advance_schedule(const ScheduleAdvanced& change);

  /// For a restore: makes a change that another queue has made, through this one's journal. Ids,
  /// times and counters stay as they are, but a reservation leaves its job ready. No limit of a
  /// tube applies. Drain mode, suspension and the history are ignored.
  Verdict adopt(const Change& change);

  // Jobs

  /// The queue chooses the id and the times. An image without a tube goes to the used one. The job
  /// takes its key from whatever has that. Without a lane, it gets one by the tube's `lane-by`.
  /// Without an expiry, it gets one by the tube's `ttl`, unless it is given `never`.
  PutResult put(const Client& producer, const JobImage& image);
  /// The same for an image that names its tube.
  PutResult put(const JobImage& image) { return put(*state_.tubes.lease(image.tube), image); }

  /// The best job of the watched tubes, if there is one. If its body is on disk, `await_body` must
  /// follow.
  Reserved try_to_reserve(Client& client);
  /// The same, for a caller that need not know why it gets none.
  Job* reserve(Client& client) { return try_to_reserve(client).job; }
  /// For any job that is not reserved or expired, and has not lost its body. It takes no turn and
  /// no token.
  void reserve(Client& client, Job& job);
  bool deadline_is_soon(const Client& client) const;
  /// After a `reserve` that found nothing. The worker hears of the end.
  void wait(Client& client, TimePoint until);
  /// A job that it awaits stays reserved.
  void stop_waiting(Client& client) {
    state_.clients.stop_waiting(client);
    client.awaited = nullptr;
  }

  /// Takes the time from `since` until now off what the client's jobs have run.
  void give_time_back(Client& client, TimePoint since);

  // These five are for a reserved job.
  void touch(Job& job);
  void release(Job& job, Priority priority, Seconds delay);
  void bury(Job& job, Priority priority);
  void give_back(Job& job);
  /// Gives the wait before the next attempt, or nothing if the job was buried. Pass the text only
  /// if `admit_error` has granted it room.
  std::optional<Millis> fail(Job& job, std::optional<std::string_view> error,
                             const RetryRule& workers_rule);
  Admission admit_error(const Job& job, std::string_view error);

  /// For a buried or delayed job that has its body.
  void kick(Job& job);
  /// The same, but a buried job that has yet to run goes back to waiting, if its group holds it.
  void kick_in_turn(Job& job);
  /// Its tube may go with it.
  void remove(Job& job);
  /// The same, but not counted as a client's `delete`. `bury_waiting_for` should come first.
  void flush(Job& job) { remove(job, JobRemoved::Reason::flushed); }
  /// For a member that will not be done. It uses up `steps`, and is true once no job waits for it.
  /// Doing this first, and removing the member last, leaves nothing for a crash to forget.
  bool bury_waiting_for(const Job& member, Failure cause, std::size_t& steps);
  /// For a group that has no job. It needs room for a removal.
  void forget_group(std::string_view name) { set_done(*state_.jobs.groups().lease(name, {}), 0); }

  // Keys

  /// The twin gets the body, priority, delay and expiry of a put. See `edit`.
  Verdict replace(Job& twin, const JobImage& given);
  void count_duplicate(std::string_view tube);
  /// For a key that is free. It is kept under an id that no job has.
  PutResult keep_key(std::string_view tube, std::string_view key, Millis time);
  /// See `KeyFreed`. It needs room for a removal.
  void free_key(JobId id);

  // Repairs. The first three are for a job that is not reserved, and keep its id and state.

  /// Unless that is `done`, the job is as it was. Otherwise it is another object.
  Verdict edit(Job& job, std::string_view body, const SharedBody* block);
  /// For another tube, where its key is free. A buried job goes to the end of the line.
  Verdict move(Job& job, std::string_view tube);
  void set_priority(Job& job, Priority priority);
  /// For a reserved job. It is ready, and the attempt does not count.
  void force_release(Job& job);
  /// For any job.
  void force_remove(Job& job);

  // History and reports

  /// Its limits are to be set before the first job.
  History& history() { return state_.history; }
  const History& history() const { return state_.history; }
  Seconds history_time(const TubeSettings& in_effect) const {
    return in_effect.history.value_or(history().limits().keep);
  }
  /// Whether a job whose body is on disk should have that read before it is removed.
  bool history_wants_body(const Job& job) const;
  /// Whether a command should wait, since the journal is making room for what it would add to the
  /// history: the job itself, a note on its attempt, or a report on a job that has finished.
  bool awaits_room_to_finish(const Job& job) {
    return history_time(job.tube().settings()) > Seconds(0) && awaits_room_to_archive(job);
  }
  bool awaits_room_to_note(const Job& job, std::string_view error);
  bool awaits_room_to_amend(JobId id, std::string_view error);
  /// It needs room for a removal.
  void clear_history();

  /// Whether it is reserved, or its last attempt has just failed.
  bool takes_report(const Job& job) const;
  /// Whether the job, live or finished, has begun another attempt since one that began so long ago.
  bool has_run_again(JobId id, Millis ago) const;
  /// For such a job. Pass the text only if `admit_error` has granted it room.
  void report(Job& job, std::optional<std::string_view> error, Report kind);
  /// For a job that is gone. False unless a worker has just deleted it, or its key is kept. `tube`
  /// is where to count the failure if the history does not tell, or is empty.
  bool report_on_deleted(JobId id, std::string_view error, Report kind, std::string_view tube);

  /// For a reserved job. It points into the job's holder.
  Attempt running_attempt(const Job& job) const;

  // Bodies on disk

  /// Turn it on before the first job, and only with a journal that reads bodies back.
  BodyCache& bodies() { return state_.jobs.bodies(); }
  const BodyCache& bodies() const { return state_.jobs.bodies(); }

  /// For a job that the client has just reserved. The worker hears when the body has come, and the
  /// TTR begins then. If the body is lost, the client waits for another job until `until`.
  static void await_body(Client& client, Job& job, TimePoint until) {
    client.awaited = &job;
    client.wait_until = until;
  }

  /// Whose bodies are read along with one that a client waits to look at.
  enum class Along : std::uint8_t { same_tube_and_state, all_jobs };
  /// For a job whose body is on disk. The jobs with the next ids are often wanted next: all of them
  /// by a backup, and by others those of the same tube and state.
  void fetch_body(Job& job, Along along);
  /// The same for the first of these, with a run of the others.
  void fetch_bodies(std::span<Job* const> jobs);

  /// For the journal: the body that was being read is there.
  void take_body(Job& job);
  /// The job is buried for good with this error. It needs room for a removal.
  void lose_body(Job& job, std::string_view error);
  /// What that stores in the job's place.
  JobImage image_after_loss(const Job& job, std::string_view error) const;

  // Looking

  Job* find_job(JobId id) const { return state_.jobs.find(id); }
  /// The job with the smallest id that is `id` or more.
  Job* find_job_from(JobId id) const { return state_.jobs.find_from(id); }
  Job* find_keyed(std::string_view tube, std::string_view key) const;
  /// The kept key that the change would replace or free, or null.
  const KeptKey* kept_key_in(const Change& change) const {
    const bool is_to_key =
        std::holds_alternative<KeyKept>(change) || std::holds_alternative<KeyFreed>(change);
    return is_to_key ? kept_keys().find(subject_of(change)) : nullptr;
  }
  const Tube* find_tube(std::string_view name) const { return state_.tubes.find(name); }
  const Tubes& tubes() const { return state_.tubes; }
  const Groups& groups() const { return state_.jobs.groups(); }
  const KeptKeys& kept_keys() const { return state_.kept_keys; }
  const Schedules& schedules() const { return state_.schedules; }

  const Census& census() const { return state_.jobs.census(); }
  JobId highest_id() const { return state_.jobs.highest_id(); }
  /// See `Job::stamp`.
  std::uint64_t last_stamp() const { return state_.jobs.last_stamp(); }
  std::size_t waiting_count() const { return state_.dispatcher.waiters().size(); }
  bool draining() const { return state_.draining; }
  const Suspension& suspension() const { return state_.suspension; }
  const QueueTotals& totals() const { return totals_; }
  const Clients::All& clients() const { return state_.clients.all(); }
  /// See `State`.
  std::uint64_t footprint() const { return state_.footprint(); }

 private:
  PutResult put(Tube& tube, const JobImage& given);
  /// For a `JobAdded` whose id is free.
  Verdict add(Journal::Entry& entry, Tube& tube);
  Verdict store(const TubeChanged& change);
  /// For the finished jobs of the tubes that the name or pattern matches.
  void limit_history(std::string_view name);
  /// Reserves the job that it is the client's turn to get.
  void deliver(Client& client, Job& job);
  /// Gives the job this status, which is ready or delayed. In an ordered tube it goes to the back
  /// of its lane, unless it has been waiting for a retry.
  void line_up(Job& job, JobStatus status);
  JobId place_in_line(const Job& job, const JobStatus& status) const;
  /// Has the job become another with that image, which has the same id, home and key.
  Verdict rewrite(Job& job, const JobImage& given);
  Verdict move(Job& job, Tube& tube, const JobStatus& status);
  void set_deadline(Job& job, TimePoint until);
  void remove(Job& job, JobRemoved::Reason reason);
  /// For a client's delete of a job that may have a key or a group.
  void delete_with_extras(Job& job, JobRemoved::Reason reason);

  /// For a job that has just been added, and that the journal has yet to hear of.
  void take_key(Job& job);
  void keep_key_of(const Job& job);
  void keep(const KeyKept& kept);

  /// These three are for a put.
  TimePoint expiry_for(const Tube& tube, const JobStatus& given) const;
  bool holds_back(std::string_view name, JobId id) const;
  void forget_if_empty(std::string_view name);
  JobStatus after_kick_in_turn(const Job& job) const;
  void set_done(Group& group, std::uint64_t done);
  /// Each of these takes steps while it has any, and there is room.
  void advance_terms(std::size_t steps);
  void clear_passed_over(std::size_t steps);
  void tend_groups(std::size_t steps);
  void expire(Job& job, std::size_t& steps);
  void discard(Job& job, std::size_t& steps);
  Reserved pass_expired_jobs(Client& client);
  bool has_room_to_expire(const Job& job) const;
  std::size_t steps_to_remove(const Job& job) const;
  /// When `advance_terms` next has work that there is room for.
  TimePoint next_term() const;
  TimePoint first_expiry() const {
    return std::min({state_.jobs.expiries().next_due(), kept_keys().timers().next_due(),
                     tubes().discards().next_due()});
  }
  bool has_terms_to_mind() const { return first_expiry() != never || groups().has_due(); }

  Verdict adopt_job(JobImage image, Job* replaced);
  Verdict adopt_change_to(Job& job, const Change& change);
  Verdict adopt_error(Job& job, const ErrorChanged& change);
  Verdict adopt_attempts(Job& job, const AttemptsChanged& changed);
  /// `done` for any change that is not to a tube, a schedule, a key or a group.
  Verdict adopt_aside(const Change& change);

  /// Sends a batch of one change.
  void record(const auto& change, Job* job) {
    Journal::Entry entry{change, job};
    journal_->append({&entry, 1});
    if (entry.location) {
      relocate(*job, *entry.location);
    }
  }
  /// New texts for a job, which has been prepared for them.
  struct Texts {
    std::optional<std::string> error;
    std::optional<std::string> attempts;
  };
  /// Sends one batch, and makes its changes. A status is not reserved, and the job must have been
  /// prepared for it; a reserved one is.
  void change(Job& job, Texts texts, const JobStatus* status);
  /// The same, with a place in line for a job that is buried.
  void settle(Job& job, JobStatus status, Texts texts);
  void settle(Job& job, const JobStatus& status) { settle(job, status, {}); }
  /// The same for a reserved job, with a note of its attempt if it keeps such notes.
  void end_attempt(Job& job, const JobStatus& status, Ending ending, Texts texts,
                   std::string_view error = {});
  using AddAttempt = std::string (*)(std::string_view log, const Attempt& attempt);
  /// Sets `texts.attempts`, unless room for that is short.
  void note_attempts(Job& job, Texts& texts, const Attempt& attempt, AddAttempt with);

  bool keeps_attempts(const Job& job) const;
  bool awaits_room_to_archive(const Job& job);
  /// For a reserved job: what has been reported of the attempt that is under way.
  Report report_on(const Job& job) const;
  /// Removes a job whose tube keeps a history.
  void finish(Job& job, JobRemoved::Reason reason, Seconds keep);
  /// Sends the journal the whole of it, if that can spare the room.
  void store_finished(FinishedJob& finished);
  FinishedJob& amend(const FinishedJob& finished, Attempt last, std::string_view error,
                     Report kind);
  void count_report(std::string_view tube);

  /// The client whose worker has yet to hear that it has this job, or null.
  static Client* awaiter_of(const Job& job);
  /// For such a client, or null, whose job has been taken from it.
  void wait_again(Client* client);

  void count_failure(const Job& job, const JobStatus& status);
  void count_end_of_run(const Job& job);

  bool can_dispatch() const {
    return state_.dispatcher.has_offers() && !suspension().active() && has_room(Step::reservation);
  }
  TimePoint end_of_pause() const {
    return suspension().pause.active() ? suspension().pause.until : never;
  }
  void dispatch();
  void end_wait(Client& client, WaitEnd end);
  void refill_buckets(std::size_t steps);
  void expire(Tube& tube);
  void end_first_delay(Job& job);
  void expire(Client& client);

  State state_;
  Journal no_journal_;
  Journal* journal_ = &no_journal_;
  Followers followers_{journal_};
  TimePoint now_;
  std::minstd_rand random_;
  QueueTotals totals_;
  RecentDeletes recent_deletes_;
  /// Reports on attempts that are under way, where there was no room for a note.
  std::map<JobId, Report> unnoted_reports_;
  /// Tubes whose settings the journal does not have yet.
  std::set<std::string, std::less<>> unstored_;
};

}  // namespace haricot::storage
