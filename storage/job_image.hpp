// A job as a plain value: what a put brings, and what a change carries.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "storage/retry_rule.hpp"
#include "storage/schedule_image.hpp"
#include "storage/shared_body.hpp"
#include "storage/time.hpp"

namespace haricot::storage {

enum class JobId : std::uint64_t {};

/// Names a connection, also to a copy of the queue. 0 is none.
enum class ClientId : std::uint64_t {};

/// The smallest goes first.
enum class Priority : std::uint32_t {};

constexpr std::uint64_t number(JobId id) {
  return static_cast<std::uint64_t>(id);
}
constexpr std::uint64_t number(ClientId id) {
  return static_cast<std::uint64_t>(id);
}
constexpr std::uint32_t number(Priority priority) {
  return static_cast<std::uint32_t>(priority);
}
constexpr JobId next(JobId id) {
  return JobId{number(id) + 1};
}

/// A ready job with a smaller priority counts as urgent.
inline constexpr Priority first_calm_priority{1024};

// The values of these two are stored on disk.
enum class JobState : std::uint8_t { ready, delayed, reserved, buried };
/// A job gets any of the last three also if it has waited for one that ended so.
enum class Failure : std::uint8_t {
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

inline constexpr std::array job_states = {JobState::ready, JobState::delayed, JobState::reserved,
                                          JobState::buried};

struct Counters {
  std::uint32_t reserves = 0;
  std::uint32_t timeouts = 0;
  std::uint32_t releases = 0;
  std::uint32_t buries = 0;
  std::uint32_t kicks = 0;
  std::uint32_t attempts = 0;

  bool operator==(const Counters&) const = default;
};

/// What changes in a job's life, its error text aside.
struct JobStatus {
  JobState state = JobState::ready;
  Failure failure = Failure::none;
  /// For its `wait_for`. It is then delayed, and stays so past `at`.
  bool is_waiting = false;
  Priority priority{};
  /// The last delay that it was given.
  Millis delay{0};
  /// When a delay or TTR runs out, or since when the job has been ready or buried.
  TimePoint at;
  /// The clock's zero while `failure` is `none`.
  TimePoint failed_at;
  /// A buried job's place in the order of burial, otherwise 0.
  std::uint64_t burial = 0;
  Counters counters;
  /// 0 unless it is reserved.
  ClientId holder{};
  /// In an ordered tube, a job that was not ready at its put takes the next id as its place in line
  /// once it is. Until then this is its own id. 0 for a job that is buried, or goes by its id.
  JobId place{};
  /// From then on it is not delivered. The clock's zero if there is no such time.
  TimePoint expires;

  bool has_expiry() const { return expires != TimePoint(); }
  bool is_expired(TimePoint now) const { return has_expiry() && expires <= now; }

  /// What `at` is unless the job is reserved, or has been kicked or returned: its put or its last
  /// failure, and the delay that it then got.
  TimePoint usual_at(TimePoint created) const {
    return (failure != Failure::none ? failed_at : created) +
           (state != JobState::buried ? delay : Millis(0));
  }

  bool operator==(const JobStatus&) const = default;
};

/// It owns nothing that it points to.
struct JobImage {
  JobId id{};
  TimePoint created;
  Millis ttr{0};
  JobStatus status;
  std::string_view tube;
  std::string_view key;
  /// Empty for none.
  std::string_view lane;
  /// The group that it is a member of, and the one that it was put to wait for. Empty for none.
  std::string_view group;
  std::string_view wait_for;
  std::string_view error;
  std::string_view body;
  /// See attempt_log.hpp.
  std::string_view attempts;
  /// Null unless the job has a rule of its own.
  const RetryRule* rule = nullptr;
  /// The block that is the body, if there is one. A job that is made from the image shares it.
  const SharedBody* shared_body = nullptr;
  /// The size of a body that only the journal has. `body` is then empty.
  std::uint32_t size_on_disk = 0;
  /// The journal could not give the body back. The job is buried, and `body` is empty.
  bool body_is_lost = false;
  /// Only in a put: the finished job that this one runs again.
  JobId rerun_of{};
  /// Only in a schedule's put. It is stored with the job, so that no crash can part the two.
  const ScheduleAdvanced* advance = nullptr;

  std::size_t body_size() const { return body.size() + size_on_disk; }
  bool has_terms() const { return status.has_expiry() || !group.empty() || !wait_for.empty(); }

  JobImage without_body() const {
    JobImage rest = *this;
    rest.body = {};
    rest.shared_body = nullptr;
    rest.size_on_disk = 0;
    return rest;
  }

  JobImage with_body_on_disk(std::size_t size) const {
    JobImage rest = without_body();
    rest.size_on_disk = static_cast<std::uint32_t>(size);
    return rest;
  }

  /// `block` must outlive the result.
  JobImage with_body(const SharedBody& block) const {
    JobImage whole = without_body();
    whole.body = block.view();
    whole.shared_body = &block;
    return whole;
  }
};

/// How a job came to leave the queue. The values are stored.
enum class Outcome : std::uint8_t { done, deleted, flushed, failed, retried, expired, discarded };

/// What the history adds to a job.
struct Finish {
  Outcome outcome = Outcome::done;
  /// No two jobs have the same.
  TimePoint at;
  /// How long its tube kept finished jobs then.
  Seconds keep{0};
};

/// Of the status, only the priority, the failure, `reserves` and `attempts` count. A body that was
/// not kept is lost, and then `size_on_disk` is what its size was.
struct FinishedImage {
  JobImage job;
  Finish finish;
  JobId rerun_as{};
};

}  // namespace haricot::storage
