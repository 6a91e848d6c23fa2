// All that the clients of one run sent and saw, and the faults that it had. The checker knows
// nothing else, so it serves for simulated and real runs alike.
#pragma once

#include <bitset>
#include <deque>
#include <vector>

#include "protocol/command.hpp"
#include "protocol/reply.hpp"
#include "tests/cluster/time.hpp"
#include "tests/simulator/violation.hpp"

namespace haricot::test {

using protocol::Status;
using protocol::Verb;

/// Tube 0 is `default`.
using Tube = std::uint32_t;
std::string tube_name(Tube tube);

enum class JobState : std::uint8_t { unborn, ready, delayed, reserved, buried, deleted };
std::string_view state_name(JobState state);

/// A TTR or a delay of this length or more does not end within a run.
inline constexpr std::chrono::seconds long_time{100'000};

/// What `stats-job` tells of a job that can change.
struct JobFigures {
  JobState state = JobState::unborn;
  std::uint32_t priority = 0;
  std::uint32_t reserves = 0;
  std::uint32_t attempts = 0;
  std::uint32_t timeouts = 0;
  std::uint32_t releases = 0;
  std::uint32_t buries = 0;
  std::uint32_t kicks = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  auto operator<=>(const JobFigures&) const = default;
};
std::string describe(const JobFigures& job);

/// One request and its reply. A member that its verb has no use for stays at its default.
struct Operation {
  Verb verb{};
  /// The job that the request names, or else the one that the reply does.
  std::uint64_t job = 0;
  /// The tube that it puts in, sweeps or peeks at; the tubes that it reserves from.
  std::vector<Tube> tubes;
  /// Of a put, the jobs that a sweep takes, or those that a peek shows. Nothing is all.
  std::optional<JobState> state;
  std::uint32_t priority = 0;
  std::chrono::seconds delay{0};
  std::chrono::seconds ttr{0};
  /// How long a reserve may wait.
  Time wait{0};
  /// A put's unique key, or 0.
  std::uint32_t key = 0;
  /// Of the block.
  std::size_t size = 0;
  /// The reply tells only of some jobs: it has a limit or a mark, or its tube may be paused.
  bool is_partial = false;
  /// Without its block.
  std::string line;

  /// Its index in the history, which its block begins with.
  std::size_t index = 0;
  std::size_t connection = 0;
  Time sent{0};
  Time replied = forever;
  Status status{};
  /// Of the put whose body the reply has.
  std::optional<std::size_t> body_of;
  std::optional<JobFigures> figures;
  /// It comes when all other clients have long been gone.
  bool is_audit = false;

  bool is_in_doubt() const { return replied == forever; }
  bool is_put() const { return verb == Verb::put || verb == Verb::put_with; }
  bool is_reserve() const { return verb == Verb::reserve || verb == Verb::reserve_with_timeout; }
  bool is_sweep() const {
    return verb == Verb::kick || verb == Verb::kick_tube || verb == Verb::flush_tube;
  }

  /// Its block: its index, and then bytes that follow from that.
  std::string block() const;
};

struct ClientConnection {
  std::size_t node = 0;
  Time opened{0};
  Time closed = forever;
  /// It was not the client that closed it.
  bool was_lost = false;
};

using NodeSet = std::bitset<8>;

/// Something done to the cluster, and what the promise allows for it.
struct Fault {
  std::string name;
  /// The clients of these nodes may be kept waiting, and closed.
  NodeSet lost;
  /// Whether those nodes can do nothing at all for their clients until it is healed.
  bool is_total = false;
  /// The longest that any other client may be kept waiting.
  Time pause_allowed = 3s;
  bool leaves_majority = true;
  /// It outlasts `--cluster-timeout`, so any client may be closed.
  bool times_out = false;

  /// Before and after it was brought about, before it was undone, and when all was well again.
  Time began{0};
  Time struck = forever;
  Time healed = forever;
  Time ended = forever;
};

struct History {
  /// In the order in which they were sent.
  std::deque<Operation> operations;
  std::vector<ClientConnection> connections;
  /// One after another.
  std::vector<Fault> faults;

  std::string describe(const Operation& operation) const;
};

}  // namespace haricot::test
