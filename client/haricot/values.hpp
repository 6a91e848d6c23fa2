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

struct TubeSettings {
  RetryRule rule{};
  std::optional<std::uint32_t> max_jobs{};
  std::optional<std::uint32_t> max_reserved{};
  /// How long its finished jobs are kept. 0 is not at all.
  std::optional<std::chrono::seconds> history{};
  /// Whether a kick sets a job's `reserves` to 0.
  std::optional<bool> reset_on_kick{};

  bool operator==(const TubeSettings&) const = default;
};

enum class Setting {
  max_attempts,
  backoff,
  jitter,
  max_jobs,
  max_reserved,
  history,
  reset_on_kick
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
};

struct PutResult {
  enum class Outcome {
    inserted,
    /// The tube already has a job with this key, and `id` is that job's.
    exists,
    too_big,
    draining,
    /// The server is out of memory or disk, or at a limit such as `max-jobs`.
    no_room,
    /// The job was sent and its reply lost, so it may or may not be in the queue.
    unknown,
    /// The connection was lost before this job's turn.
    not_sent,
  };

  Outcome outcome = Outcome::not_sent;
  JobId id{};
  /// What went wrong, for `unknown` and `not_sent`.
  std::string reason{};

  bool stored() const { return outcome == Outcome::inserted || outcome == Outcome::exists; }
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
