// What a command gives, as a value. The text protocol and HTTP each render it. Its pointers lead
// into the queue or the command, so it must be rendered before anything else runs.
#pragma once

#include <variant>

#include "protocol/backup_fault.hpp"
#include "protocol/command.hpp"
#include "protocol/reply.hpp"
#include "protocol/tube_set.hpp"
#include "storage/search.hpp"
#include "storage/sweep.hpp"

namespace haricot::server {

/// Why a command was not carried out. It has changed nothing. Nodes tell each other these values.
enum class Refusal : std::uint8_t {
  draining,
  max_memory,
  /// An allocation failed, now or lately.
  out_of_memory,
  disk_full,
  max_tubes,
  max_jobs,
  max_configured_tubes,
  cluster_max_bytes,
  restoring,
  max_disk,
  max_bytes,
  max_patterns,
  max_schedules,
};

/// Such as `max-jobs`.
std::string_view name_of(Refusal refusal);

/// Why there is no answer, or none yet. Those up to `unfinished` run the command again.
enum class Pending : std::uint8_t {
  /// Nothing happened. Run the command again when the journal has more room.
  no_room_yet,
  /// The same, but in a moment, when free memory has gone back to the system.
  no_memory_yet,
  /// The same, but when the body that it has asked for has been read.
  no_body_yet,
  /// It has done a turn's share of its work. Run the command again in the next turn.
  unfinished,
  /// The queue will tell the caller's `Worker` how the wait ends.
  waiting,
  /// `Caller::sweep` is under way.
  sweeping,
  quitting,
};

namespace result {

/// A status with an id, a count or seconds.
struct Number {
  protocol::Status status;
  std::uint64_t value;
};
/// A kick or a flush is over.
struct Swept : Number {};
/// Any other change to many jobs is.
struct Repaired {
  const storage::Sweep::Outcome* outcome;
};
/// A search has its answer.
struct Found {
  const storage::Search* search;
};
/// A job with its label, its error and its attempts. Its body is in memory.
struct Shown {
  storage::Candidate job;
};
struct FinishedBody {
  const storage::FinishedJob* job;
};
struct Connections {
  storage::ClientId after;
  std::uint32_t limit;
  const storage::Client* asker;
};
/// A mark of the present moment.
struct NewMark {};

struct UsedTube {
  const storage::Tube* tube;
};

/// A job's body, for `peek` or `reserve-job`.
struct Body {
  protocol::Status status;
  const storage::Job* job;
};
/// The next job of the watched tubes.
struct Delivery {
  const storage::Job* job;
};
struct ErrorText {
  const storage::Job* job;
};

struct ServerStats {
  const protocol::TubeSet* within;
};
struct ClusterStats {};
struct EtcdStats {};
struct TubeStats {
  const storage::Tube* tube;
};
struct JobStats {
  const storage::Job* job;
};
/// A page of `storage::list_jobs`.
struct JobList {
  const storage::Tube* tube;
  storage::Cursor after;
  std::uint32_t limit;
  storage::JobState state;
};
struct TubeList {
  const protocol::TubeSet* within;
};
struct PatternList {
  const protocol::TubeSet* within;
  const std::string* after;
  std::uint32_t limit;
};
struct LaneList {
  const storage::Tube* tube;
  std::uint32_t limit;
};
/// Of a tube or a pattern.
struct Settings {
  std::string_view name;
};
struct ScheduleShown {
  /// What `add-schedule` has done.
  enum class Change : std::uint8_t { none, added, changed, unchanged };

  const storage::Schedule* schedule;
  Change change = Change::none;
};
struct ScheduleBody {
  const storage::Schedule* schedule;
};
struct ScheduleList {
  const protocol::TubeSet* within;
  const std::string* after;
  std::uint32_t limit;
};
/// A cron expression or a zone is wrong.
struct BadTiming {
  /// `tz`, or a `CronFault::field`.
  std::string_view field;
};
struct GroupShown {
  const storage::Group* group;
  const protocol::TubeSet* within;
  /// Of the jobs that hold it. 0 for a client that may not inspect them.
  std::uint32_t limit;
};
struct GroupList {
  const protocol::TubeSet* within;
  const std::string* after;
  std::uint32_t limit;
};
struct KeyList {
  const protocol::TubeSet* within;
  storage::JobId after;
  std::uint32_t limit;
};
struct WatchList {
  const storage::Client* client;
};
struct Help {
  /// Null for the list of all commands.
  const protocol::CommandRow* row;
};
struct BackupPiece {
  std::string_view bytes;
};

}  // namespace result

using Result =
    std::variant<protocol::Status, result::Number, result::Swept, result::UsedTube, result::Body,
                 result::Delivery, result::ErrorText, result::ServerStats, result::TubeStats,
                 result::JobStats, result::JobList, result::TubeList, result::WatchList,
                 result::Help, result::NewMark, result::ClusterStats, result::EtcdStats,
                 result::BackupPiece, result::Repaired, result::Found, result::Shown,
                 result::FinishedBody, result::Connections, result::PatternList, result::LaneList,
                 result::Settings, result::ScheduleShown, result::ScheduleBody,
                 result::ScheduleList, result::BadTiming, result::GroupShown, result::GroupList,
                 result::KeyList, protocol::BackupFault, Refusal, Pending>;

static_assert(std::is_trivially_copyable_v<Result>, "every command makes one");

/// Whether the result is this very status, refusal or reason to wait.
template <class Enum>
bool is(const Result& result, Enum value) {
  const Enum* held = std::get_if<Enum>(&result);
  return held != nullptr && *held == value;
}

template <class... Kinds>
bool is_any_of(const Result& result) {
  return (std::holds_alternative<Kinds>(result) || ...);
}

/// Whether the engine will give the caller a turn to run the command again.
inline bool must_retry(const Result& result) {
  const Pending* pending = std::get_if<Pending>(&result);
  return pending != nullptr && *pending <= Pending::unfinished;
}

/// Whether the protocol's word for it is `DRAINING`.
inline bool is_draining(Refusal refusal) {
  return refusal == Refusal::draining || refusal == Refusal::restoring;
}

inline Result result_of(storage::WaitEnd end) {
  if (end == storage::WaitEnd::out_of_memory) {
    return Refusal::out_of_memory;
  }
  return end == storage::WaitEnd::timed_out ? protocol::Status::timed_out
                                            : protocol::Status::deadline_soon;
}

/// Whether the next command must wait. A sweep, a listing, a sum over tubes or a piece of a backup
/// is a turn's share of work by itself.
inline bool ends_turn(const Result& result) {
  if (const auto* stats = std::get_if<result::ServerStats>(&result)) {
    return !stats->within->is_all();
  }
  using namespace result;
  return is_any_of<Pending, Swept, JobList, Repaired, Found, Connections, PatternList, LaneList,
                   BackupPiece, ScheduleList, GroupShown, GroupList, KeyList>(result);
}

}  // namespace haricot::server
