// A blocking client for one Haricot or beanstalkd server, or one cluster, with a call for each
// command.
#pragma once

#include <memory>
#include <span>

#include "haricot/error.hpp"
#include "haricot/values.hpp"

namespace haricot {

namespace client {
class Connection;
}

struct ClientOptions {
  /// For each of the host's addresses, and again for the TLS handshake.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(5);
  /// For each reply, or each 64 KiB of a long one. A reserve's own wait comes on top.
  std::chrono::milliseconds reply_timeout = std::chrono::seconds(30);
  /// A reply that announces more is a `bad_reply`.
  std::size_t max_reply_size = std::size_t{1} << 30;

  /// PEM files for `tls:` addresses. Without `tls_ca` the system's roots are trusted. Without
  /// `tls_key` the key is read from `tls_cert`.
  std::string tls_ca{};
  std::string tls_cert{};
  std::string tls_key{};

  /// For the reply to a search or a bulk change, which the server sends only when its scan ends.
  /// After each `reply_timeout` of that wait, the client makes sure that the server still answers.
  std::chrono::milliseconds scan_timeout = std::chrono::hours(1);
};

/// For one thread at a time. Any call may throw `Error`.
///
/// It connects at the first call, and again at the first one after a connection is lost, with the
/// same used and watched tubes. The jobs that it held are lost with the connection.
///
/// Given a cluster's nodes, it goes on with the next when one is lost. Unless it held jobs there,
/// it repeats a call that only reads or chooses tubes, a `reserve`, a put with a key, and the calls
/// that add, pause or resume a schedule or keep a key.
///
/// `false` or an empty optional means that the server has no job or tube that the call can act on.
/// Tubes and jobs that an access rule hides from this client do not exist for it.
class Client {
 public:
  /// `HOST`, `HOST:PORT`, `[IPV6]:PORT`, `tls:HOST:PORT` or `unix:PATH`; or a cluster's nodes
  /// joined by `+`, as in `q1:11300+q2:11300`.
  explicit Client(std::string_view address, ClientOptions options = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  /// With its port, and its host in lower case. For a cluster, all of its nodes.
  const std::string& address() const;
  /// Whether the calls marked † work here.
  bool is_haricot();

  // Producing

  /// If it throws, the tube that was used stays so.
  void use(std::string_view tube);
  /// If the reply is lost, a job with a key is sent once more, and any other is `unknown`.
  PutResult put(const NewJob& job);
  /// Pipelined, with a result for each job. A refusal does not stop the jobs after it. It throws
  /// only if no job was sent.
  std::vector<PutResult> put_all(std::span<const NewJob> jobs);

  // Working

  /// Returns how many tubes are now watched.
  std::size_t watch(std::string_view tube);
  /// False for the last watched tube, which stays.
  bool ignore(std::string_view tube);
  /// Without a timeout, waits for as long as it takes. Throws a `forbidden` also if a new
  /// connection may not watch one of the watched tubes, until that is allowed again or ignored.
  ReserveResult reserve(std::optional<std::chrono::seconds> timeout = std::nullopt);
  std::optional<Job> reserve_job(JobId id);
  bool touch(JobId id);
  bool delete_job(JobId id);
  bool release(JobId id, std::uint32_t priority, std::chrono::seconds delay = {});
  bool bury(JobId id, std::uint32_t priority);
  /// † `fallback` applies where neither the job nor its tube has a rule.
  FailResult fail(JobId id, std::string_view error, const RetryRule& fallback = {});
  /// † Makes a held job ready without counting the attempt.
  bool return_job(JobId id);
  /// † Tells why an attempt has failed, and changes no state. Any client may send it, for a job
  /// that is held or whose attempt ended within the last minute.
  bool report(JobId id, std::string_view error, const ReportOptions& options = {});

  // Looking

  std::optional<Job> peek(JobId id);
  /// The used tube's first ready, delayed or buried job.
  std::optional<Job> peek(State state);
  /// †
  std::optional<std::string> peek_error(JobId id);
  Stats stats();
  std::optional<Stats> stats_tube(std::string_view tube);
  std::optional<Stats> stats_job(JobId id);
  std::vector<std::string> list_tubes();
  std::vector<std::string> list_tubes_watched();
  std::string list_tube_used();
  /// † `after` is an earlier page's `next`. `limit` is from 1 to 1000.
  std::optional<JobPage> list_jobs(std::string_view tube, State state, std::string_view after = {},
                                   std::uint32_t limit = 100);
  /// †
  std::string help(std::string_view command = {});

  // Operating

  /// Makes the used tube's buried jobs ready or, if it has none, its delayed ones.
  std::uint64_t kick(std::uint32_t limit);
  bool kick_job(JobId id);
  /// † For buried or delayed jobs.
  std::optional<std::uint64_t> kick_tube(std::string_view tube, State state,
                                         std::optional<std::uint64_t> limit = std::nullopt);
  /// † Deletes the jobs in a state, or with `std::nullopt` all that are not reserved.
  std::optional<std::uint64_t> flush_tube(std::string_view tube, std::optional<State> state,
                                          std::chrono::milliseconds older_than = {});
  /// † Take it before counting or listing jobs, and pass it to one of the next two calls.
  Mark mark();
  /// † As `kick_tube` and `flush_tube`, but only for jobs that were in the state at the mark and
  /// have stayed in it. `older_than` is counted up to the mark.
  std::optional<std::uint64_t> kick_tube_at(const Mark& mark, std::string_view tube, State state,
                                            std::optional<std::uint64_t> limit = std::nullopt);
  std::optional<std::uint64_t> flush_tube_at(const Mark& mark, std::string_view tube,
                                             std::optional<State> state,
                                             std::chrono::milliseconds older_than = {});
  /// A time of 0 ends a pause.
  bool pause_tube(std::string_view tube, std::chrono::seconds time);
  /// † Pauses every tube, also those that are made later. A time of 0 ends this pause, and leaves
  /// those of single tubes.
  void pause_all(std::chrono::seconds time = until_resumed);
  /// † Sets what `settings` has, clears what `unset` names, and leaves the rest. `tube` may be a
  /// pattern, such as `tenant-*` or `*`.
  void configure_tube(std::string_view tube, const TubeSettings& settings,
                      const std::vector<Setting>& unset = {});
  /// †
  void drain(bool on);
  /// Closes the connection. A later call opens another.
  void quit();

  // Patterns and lanes

  /// † For a pattern, or a tube, which need not exist.
  ShownSettings show_settings(std::string_view tube);
  /// † Those that have settings. `after` and `limit` are as for `list_jobs`.
  PatternPage list_patterns(std::string_view after = {}, std::uint32_t limit = 100);
  /// † The tube's largest lanes. `limit` is from 1 to 1000.
  std::optional<LaneList> list_lanes(std::string_view tube, std::uint32_t limit = 100);

  // Finding

  /// † `after` is an earlier page's `next`, for the same selection. `limit` is from 1 to 1000.
  SearchPage find_jobs(const JobSelection& selection, std::string_view after = {},
                       std::uint32_t limit = 100);
  /// † `group_by` is `error`, `label`, `cause`, `tube`, `outcome` or a JSON Pointer into the body.
  /// `max_groups` is from 1 to 1000.
  JobCount count_jobs(const JobSelection& selection, std::string_view group_by = {},
                      std::uint32_t max_groups = 100);
  /// † For a live or a finished job.
  std::optional<ShownJob> show_job(JobId id);
  /// † Throws a `body_lost` if the history has the job without its body.
  std::optional<Job> peek_finished(JobId id);
  /// † By id. `after` and `limit` are as for `find_jobs`.
  ConnectionPage list_connections(std::string_view after = {}, std::uint32_t limit = 100);

  // Mending

  /// † These three keep the job's id and state. They leave a reserved job as it is.
  EditResult edit_job(JobId id, std::string_view body);
  MoveResult move_job(JobId id, std::string_view tube);
  bool set_job(JobId id, std::uint32_t priority);
  /// † Puts a finished job again under a new id, also a second time. If the reply is lost, the
  /// result is `unknown`. Throws a `body_lost` if the history has the job without its body.
  std::optional<PutResult> rerun_job(JobId id);
  /// † Takes a job from its worker and makes it ready, without counting the attempt.
  bool force_release(JobId id);
  /// † Deletes a job, also if a worker holds it.
  bool force_delete(JobId id);
  /// † The connection's jobs become ready, without counting their attempts.
  bool close_connection(ConnectionId id);

  /// † For buried or delayed jobs, with no `older_than`. Each of these five changes at most `limit`
  /// jobs.
  std::uint64_t kick_jobs(const JobSelection& selection,
                          std::optional<std::uint64_t> limit = std::nullopt);
  /// † These three are for ready, delayed or buried jobs, or for `not_reserved`.
  std::uint64_t flush_jobs(const JobSelection& selection,
                           std::optional<std::uint64_t> limit = std::nullopt);
  BulkResult move_jobs(const JobSelection& selection, std::string_view tube,
                       std::optional<std::uint64_t> limit = std::nullopt);
  /// Jobs that already have the priority are not counted.
  BulkResult set_jobs(const JobSelection& selection, std::uint32_t priority,
                      std::optional<std::uint64_t> limit = std::nullopt);
  /// † Puts finished jobs again, oldest first: those that failed, unless the filter has another
  /// outcome. It skips those that have been put again before.
  BulkResult rerun_jobs(const JobSelection& selection,
                        std::optional<std::uint64_t> limit = std::nullopt);

  // Schedules

  /// † Adds it, or replaces the one of its name. Throws a `bad_argument` that names the field for a
  /// bad expression, and for a time zone that the server does not know.
  AddScheduleResult add_schedule(const Schedule& schedule);
  /// †
  std::optional<ShownSchedule> show_schedule(std::string_view name);
  /// † `after` and `limit` are as for `list_jobs`.
  SchedulePage list_schedules(std::string_view after = {}, std::uint32_t limit = 100);
  /// † The body of its jobs.
  std::optional<std::string> peek_schedule(std::string_view name);
  /// † These three leave the jobs that it has put. Times during a pause give no job.
  bool remove_schedule(std::string_view name);
  bool pause_schedule(std::string_view name);
  bool resume_schedule(std::string_view name);
  /// † Puts its job now, whatever its pause and `overlap`. If the reply is lost, the result is
  /// `unknown`.
  std::optional<PutResult> run_schedule(std::string_view name);

  // Groups and kept keys

  /// † Nothing for a group without members or waiting jobs. `max_jobs` is from 1 to 1000.
  std::optional<ShownGroup> show_group(std::string_view group, std::uint32_t max_jobs = 100);
  /// † `after` and `limit` are as for `list_jobs`, here and in the next call.
  GroupPage list_groups(std::string_view after = {}, std::uint32_t limit = 100);
  /// † The keys that `key_ttl` keeps, of a tube or of `every_tube`.
  KeyPage list_keys(std::string_view tube, std::string_view after = {}, std::uint32_t limit = 100);
  /// † Takes these keys for their `time_left`, pipelined, and returns how many were not yet taken.
  /// If it throws, some may have been kept.
  std::uint64_t keep_keys(std::span<const KeptKey> keys);
  /// † False unless it is a kept key. A live job's key stays.
  bool free_key(std::string_view tube, std::string_view key);

  // Backups

  /// † Passes on a backup of the queue as it is when that ends. Unless the call returns, what
  /// `write` was given is no whole backup.
  BackupSummary backup(const BackupSink& write, const BackupProgress& progress = {});
  /// † Fills a server that has no jobs, discarding an unfinished restore. The first 256 KiB are
  /// verified before the server is touched, and `progress` is first called once it has been. An
  /// error after that leaves the restore unfinished.
  BackupSummary restore(const BackupSource& read, const BackupProgress& progress = {});
  /// † Discards an unfinished restore, so that the server takes puts again. False if there is none.
  bool abandon_restore();

  // Clusters

  /// † These two give nothing for a server that stands alone. They do not wait for a leader, and
  /// ask over a connection of their own.
  std::optional<ClusterStats> stats_cluster();
  /// † One entry for each member of the cluster's etcd.
  std::optional<std::vector<Stats>> stats_etcd();
  /// † Has another node lead. It may return before that node does.
  StepDownResult step_down();

 private:
  friend class client::Connection;

  std::unique_ptr<client::Connection> connection_;
};

/// Reads a backup to its end, with no server. It throws a `bad_backup` unless that is whole.
BackupSummary check_backup(const BackupSource& read, const BackupProgress& progress = {});

}  // namespace haricot
