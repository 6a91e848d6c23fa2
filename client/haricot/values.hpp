// The plain values that calls take and return.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace haricot {

/// Unique on one server.
enum class JobId : std::uint64_t {};

enum class State { ready, delayed, reserved, buried };

struct Job {
  JobId id{};
  std::string body{};
};

/// What is unset is left to the tube, or to the worker.
struct RetryRule {
  /// 0 is no limit.
  std::optional<std::uint32_t> max_attempts{};
  /// `none`, `linear:S`, `steps:S,S,...` or `exponential:BASE[:CAP]`, as in `steps:10,1m`.
  std::optional<std::string> backoff{};
  /// In percent.
  std::optional<std::uint32_t> jitter{};

  bool operator==(const RetryRule&) const = default;
};

enum class Setting {
  max_attempts,
  backoff,
  jitter,
  max_jobs,
  max_reserved,
  history,
  reset_on_kick,
  weight,
  rate,
  burst,
  lane_by,
  lane_max_reserved,
  ordered,
  max_bytes,
  ttl,
  on_expiry,
  keep_failed,
  key_by,
  key_ttl,
  on_duplicate,
};

/// What becomes of a job whose `ttl` is over. The protocol's word for `remove` is `delete`.
enum class OnExpiry { remove, bury };

/// What a put does if a job in the tube has its key. `replace` gives that job the new body,
/// priority, delay and `ttl`, or adds a job if that one is reserved.
enum class OnDuplicate { ignore, replace };

/// Of a tube, or of a pattern. What is unset comes from the longest pattern that gives it.
struct TubeSettings {
  RetryRule rule{};
  std::optional<std::uint32_t> max_jobs{};
  std::optional<std::uint32_t> max_reserved{};
  /// How long its finished jobs are kept. 0 is not at all.
  std::optional<std::chrono::seconds> history{};
  /// Whether a kick sets a job's `reserves` to 0.
  std::optional<bool> reset_on_kick{};
  /// Its share of the workers that also watch other tubes, from 1 to 1,000,000.
  std::optional<std::uint32_t> weight{};
  /// Deliveries over all workers, as in `10/s` or `100/5m`.
  std::optional<std::string> rate{};
  /// Deliveries that the rate allows at once, after a quiet time.
  std::optional<std::uint32_t> burst{};
  /// A JSON Pointer to the field of a body that names its lane, such as `/tenant_id`. Write `%20`
  /// for a space and `%25` for `%`.
  std::optional<std::string> lane_by{};
  std::optional<std::uint32_t> lane_max_reserved{};
  /// Whether each lane runs one job at a time, in the order in which they became ready.
  std::optional<bool> ordered{};
  /// Of all its jobs' bodies.
  std::optional<std::uint64_t> max_bytes{};
  /// How long its jobs may be delivered, from the end of their first delay. 0 is no limit.
  std::optional<std::chrono::milliseconds> ttl{};
  std::optional<OnExpiry> on_expiry{};
  /// How long a job stays buried until it is deleted. 0 is for ever.
  std::optional<std::chrono::milliseconds> keep_failed{};
  /// Where a job without a key gets one: `body` for a digest of all of it, or a JSON Pointer that
  /// is written as for `lane_by`.
  std::optional<std::string> key_by{};
  /// How long a key stays taken after its job is deleted.
  std::optional<std::chrono::milliseconds> key_ttl{};
  std::optional<OnDuplicate> on_duplicate{};
  /// The settings that are `none`: as if no pattern gave them. They must have no value above.
  std::vector<Setting> lifted{};

  bool operator==(const TubeSettings&) const = default;
};

struct NewJob {
  /// Empty for the used tube.
  std::string tube{};
  std::string body{};
  /// Lower goes first.
  std::uint32_t priority = 1024;
  /// beanstalkd gets these two rounded up to whole seconds.
  std::chrono::milliseconds delay{0};
  std::chrono::milliseconds ttr = std::chrono::seconds(60);

  // The rest needs Haricot.

  /// Unique in the tube while the job exists, which makes the put safe to repeat.
  std::string key{};
  RetryRule rule{};

  /// These three restore a job that has a history.
  bool buried = false;
  std::uint32_t attempts = 0;
  std::string error{};

  /// Any bytes, up to 200. Empty leaves it to the tube's `lane_by`.
  std::string lane{};

  /// How long it may be delivered, from the end of `delay`. 0 is no limit. These two are the tube's
  /// if they are unset.
  std::optional<std::chrono::milliseconds> ttl{};
  std::optional<OnDuplicate> on_duplicate{};
  /// The group that it joins, in any tube of the server. The name is like a key.
  std::string group{};
  /// It stays delayed until the present members of this group are all deleted.
  std::string wait_for{};

  /// These two also restore a job. `expires_in` counts from the put, and takes the place of `ttl`.
  /// With `ignores_key_by`, a job without a key gets none from the tube's `key_by`.
  std::optional<std::chrono::milliseconds> expires_in{};
  bool ignores_key_by = false;
};

struct PutResult {
  enum class Outcome {
    inserted,
    /// The tube already has a job with this key, or keeps the key of a deleted one, and `id` is
    /// that job's. It is also the outcome if the tube's own `on_duplicate` has replaced that job.
    exists,
    too_big,
    draining,
    /// The server is out of memory or disk, or at a limit such as `max-jobs`.
    no_room,
    /// The job was sent and its reply lost, so it may or may not be in the queue.
    unknown,
    /// The connection was lost before this job's turn.
    not_sent,
    /// The client's access rule has no right to put into this tube.
    forbidden,
    /// The put said `OnDuplicate::replace`, and job `id` has taken its body.
    replaced,
  };

  Outcome outcome = Outcome::not_sent;
  JobId id{};
  /// What went wrong, for `unknown`, `not_sent` and `forbidden`.
  std::string reason{};

  bool stored() const {
    return outcome == Outcome::inserted || outcome == Outcome::exists ||
           outcome == Outcome::replaced;
  }
};

struct ReserveResult {
  /// `deadline_soon`: a job that this client holds is in the last second of its TTR.
  enum class Outcome { reserved, timed_out, deadline_soon };

  Outcome outcome = Outcome::timed_out;
  Job job{};

  explicit operator bool() const { return outcome == Outcome::reserved; }
};

struct FailResult {
  enum class Outcome { retrying, buried, not_held };

  Outcome outcome = Outcome::not_held;
  /// Until the next attempt, rounded up.
  std::chrono::seconds wait{0};
};

/// Figures under the protocol's keys, in the server's order. Servers may add keys.
struct Stats {
  std::vector<std::pair<std::string, std::string>> entries{};

  /// Empty if there is no such key.
  std::string_view text(std::string_view key) const;
  /// Nothing if there is no such key, or its value is no whole number.
  std::optional<std::uint64_t> number(std::string_view key) const;
};

/// What one node knows of its cluster.
struct ClusterStats {
  /// `leader` is empty if the node hears from none.
  Stats cluster{};
  /// Without a leader, only that node.
  std::vector<Stats> nodes{};
};

enum class StepDownResult {
  /// The leader has given up the lead, and another node is taking it.
  stepped_down,
  /// No other node is ready to lead, so nothing changed.
  no_successor,
  not_clustered,
};

/// A moment in one server's history, good until that server stops.
struct Mark {
  /// One word, whose content means nothing to a client.
  std::string text{};
};

struct JobPage {
  /// May be empty before the last page.
  std::vector<Stats> jobs{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

// Patterns and lanes

struct SettingSource {
  /// These two are as in `configure-tube`. The value of a lifted setting is `none`.
  std::string name{};
  std::string value{};
  /// The tube or the pattern that gives it.
  std::string from{};

  bool operator==(const SettingSource&) const = default;
};

struct ShownSettings {
  /// Those that were given to this very name.
  TubeSettings own{};
  /// With those of the patterns that match. One that is lifted is unset here.
  TubeSettings in_effect{};
  /// An entry for each setting that is in effect or lifted.
  std::vector<SettingSource> sources{};
};

struct Pattern {
  /// With its `*`.
  std::string name{};
  /// Its own, without those of shorter patterns.
  TubeSettings settings{};
};

struct PatternPage {
  std::vector<Pattern> patterns{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

struct Lane {
  /// Any bytes. Empty for the jobs that have no lane.
  std::string name{};
  /// In any state.
  std::uint64_t jobs = 0;
  std::uint64_t ready = 0;
  std::uint64_t reserved = 0;
  /// Empty, or why it may give none of its ready jobs: `lane_max_reserved` or `ordered`.
  std::string held_back{};
};

struct LaneList {
  /// Of all the tube's named lanes.
  std::uint64_t count = 0;
  /// Most jobs first. Empty if the tube has no named lane.
  std::vector<Lane> lanes{};
};

// Finding and mending

/// Why a job's last attempt failed, or why it was buried without one. The last three also tell what
/// became of a job that it waited for.
enum class FailureCause {
  none,
  failed,
  released,
  timeout,
  disconnect,
  buried,
  expired,
  flushed,
  discarded
};

/// How a finished job ended. `retried`: its framework has put it again as a new job. `discarded`:
/// it was buried for longer than `keep_failed`.
enum class JobOutcome { done, failed, deleted, flushed, retried, expired, discarded };

/// A job must match all that is set. Each text has 1 to 256 bytes, and letter case counts.
struct JobFilter {
  /// Somewhere in the body, also where JSON or PHP has escaped it.
  std::optional<std::string> contains{};
  /// Somewhere in the error text.
  std::optional<std::string> error{};
  /// Up to 8 of `POINTER=VALUE` for a body that is JSON, such as `/customer/id=7`.
  std::vector<std::string> where{};
  /// The whole label.
  std::optional<std::string> label{};
  /// The whole key of a group that `count_jobs` gave for `error`.
  std::optional<std::string> reason{};
  std::optional<FailureCause> cause{};

  /// These two are for finished jobs. `rerun`: whether the job has been put again.
  std::optional<JobOutcome> outcome{};
  std::optional<bool> rerun{};

  bool operator==(const JobFilter&) const = default;
};

enum class JobScope {
  ready,
  delayed,
  reserved,
  buried,
  /// Ready, delayed and buried jobs. The protocol's word is `all`.
  not_reserved,
  /// All four states.
  live,
  /// The history, newest first.
  finished,
  /// Buried jobs, and then the finished ones that failed and have not been put again.
  failures,
};

/// For `JobSelection::tube`.
inline constexpr const char* every_tube = "*";

/// The jobs that a search or a bulk change is about.
struct JobSelection {
  /// A tube's name, or `every_tube`. A tube that does not exist has no jobs.
  std::string tube{};
  JobScope scope = JobScope::buried;
  JobFilter filter{};
  /// As for `flush_tube`.
  std::chrono::milliseconds older_than{0};
  /// Only jobs that were in their state at this mark, and have stayed in it.
  std::optional<Mark> mark{};
};

struct SearchPage {
  /// With the keys of `stats-job`, or those of a finished job, and `label` and `error`. That is the
  /// error's headline: its first line, or the exception's line in a traceback.
  std::vector<Stats> jobs{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
  /// Bodies of which `where` read only the first MiB, and so may have missed.
  std::uint64_t too_large = 0;
};

struct JobGroup {
  std::string key{};
  std::uint64_t count = 0;
  /// How many of those are from the history.
  std::uint64_t finished = 0;
  std::chrono::sys_seconds first_at{};
  std::chrono::sys_seconds last_at{};

  /// Of the group's latest job. `error` is the headline.
  JobId id{};
  std::string tube{};
  std::string error{};
};

struct JobCount {
  std::uint64_t count = 0;
  /// How many of those are from the history.
  std::uint64_t finished = 0;
  /// As in `SearchPage`.
  std::uint64_t too_large = 0;
  /// Jobs that are in none of `groups`.
  std::uint64_t ungrouped = 0;
  /// Largest first.
  std::vector<JobGroup> groups{};
};

struct ShownJob {
  /// As in a `SearchPage`, but `error` is the whole text.
  Stats job{};
  /// Up to 5, oldest first.
  std::vector<Stats> attempts{};
};

struct ReportOptions {
  /// The job's tube. With it, the failure is counted also if the job is deleted and no history has
  /// it.
  std::string tube{};
  /// The job has been put again as a new one, so its outcome will be `retried` and not `failed`.
  bool retried = false;
  /// How long ago the attempt began. With it, a slow worker's failure is not taken for that of a
  /// later attempt.
  std::chrono::milliseconds ran{0};
};

/// `not_found` is also for a job that is reserved.
enum class EditResult { edited, not_found, too_big };

struct MoveResult {
  /// `not_found` is also for a job that is reserved.
  enum class Outcome { moved, not_found, key_taken };

  Outcome outcome = Outcome::not_found;
  /// For `key_taken`, the job that has the key in the other tube.
  JobId key_holder{};
};

/// A job that a bulk change has left as it was, because another job has its key.
struct KeyConflict {
  JobId id{};
  std::string key{};
};

struct BulkResult {
  /// Jobs that were changed.
  std::uint64_t count = 0;
  /// Empty, or why it ended early: `max-jobs`, `max-bytes`, `max-tubes`, `max-memory`, `disk-full`
  /// or `draining`.
  std::string stopped{};
  /// Finished jobs that could not be put again, because their bodies were not kept.
  std::uint64_t no_body = 0;
  std::uint64_t key_taken = 0;
  /// The first 100 of those.
  std::vector<KeyConflict> conflicts{};
};

/// Unique on one server or cluster.
enum class ConnectionId : std::uint64_t {};

struct ConnectionPage {
  std::vector<Stats> connections{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

// Schedules

/// A job that the server puts at set times.
struct Schedule {
  /// What the times give that pass while the server is down: one job for all of them, or none.
  enum class Missed { once, skip };

  /// Like a tube's name, and unique on one server.
  std::string name{};
  /// Without the members that restore a job. Its body has at most 65,535 bytes.
  NewJob job{};
  /// An expression of crontab(5), such as `30 2 * * mon-fri`. Give either this or `every`.
  std::string cron{};
  /// For `cron`, such as `Europe/Paris`. Empty is UTC.
  std::string time_zone{};
  /// From 100 ms. The times are its multiples since 1970.
  std::chrono::milliseconds every{0};
  Missed missed = Missed::once;
  /// If false, a time is skipped while the last job is still in the queue.
  bool overlap = true;
  /// `add_schedule` reads it only for a new schedule.
  bool paused = false;
};

struct ScheduledTime {
  std::chrono::sys_time<std::chrono::milliseconds> at{};
  /// In the schedule's time zone, such as `2027-01-04T02:30:00+01:00`.
  std::string local{};
};

struct ShownSchedule {
  /// Without its job's body, which `peek_schedule` gives.
  Schedule schedule{};
  /// With the keys of `show-schedule`, such as `runs`, `last-result` and `next-at-ms`.
  Stats stats{};
  /// The next three. Empty in a `SchedulePage`.
  std::vector<ScheduledTime> next{};
};

struct AddScheduleResult {
  /// `changed`: it has replaced a schedule of the same name, whose counts and pause it keeps.
  enum class Outcome { added, changed, unchanged, too_big };

  Outcome outcome = Outcome::too_big;
  /// Empty for `too_big`.
  ShownSchedule shown{};
};

struct SchedulePage {
  std::vector<ShownSchedule> schedules{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

// Groups and kept keys

struct ShownGroup {
  /// With the keys of `show-group`, such as `members`, `done` and `waiting`.
  Stats group{};
  /// The members that hold it, as in a `JobPage`: buried ones first, and then the oldest.
  std::vector<Stats> jobs{};
};

struct GroupPage {
  /// May be empty before the last page.
  std::vector<Stats> groups{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

/// A key that stays taken although its job is deleted.
struct KeptKey {
  std::string tube{};
  std::string key{};
  std::chrono::milliseconds time_left{0};
  /// What a put with this key is answered with. `keep_keys` ignores it.
  JobId id{};
};

struct KeyPage {
  /// May be empty before the last page.
  std::vector<KeptKey> keys{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

// Pauses and backups

/// The longest pause, of 136 years.
inline constexpr std::chrono::seconds until_resumed{UINT32_MAX};

/// The queue as a backup has it.
struct BackupSummary {
  using Time = std::chrono::sys_time<std::chrono::milliseconds>;

  /// The backup's end, by the server's clock.
  Time taken_at{};
  std::uint64_t ready = 0;
  std::uint64_t delayed = 0;
  /// A restore makes these ready.
  std::uint64_t reserved = 0;
  std::uint64_t buried = 0;
  /// Of all that had been issued.
  JobId highest_id{};
  /// Of the backup, in bytes.
  std::uint64_t size = 0;

  std::uint64_t jobs() const { return ready + delayed + reserved + buried; }
};

// These three must not use the client that calls them. What they throw ends that call, and is
// passed on.

/// Takes a backup's next bytes.
using BackupSink = std::function<void(std::string_view bytes)>;
/// Puts a backup's next bytes at the front of `buffer`, and returns their count, or 0 at the end.
using BackupSource = std::function<std::size_t(std::span<char> buffer)>;
/// Is told how many bytes have passed, and a guess at their total that is never less.
using BackupProgress = std::function<void(std::uint64_t done, std::uint64_t expected)>;

}  // namespace haricot
