// The server without its sockets: it gives sessions, timers and the log their turns. Time is passed
// in, and slow disk work is handed out, so a simulator can stand in for the reactor.
#pragma once

#include <array>

#include "server/commands/limits.hpp"
#include "server/commands/throttle.hpp"
#include "server/engine/session.hpp"

namespace haricot::server {

struct ServerCounts {
  std::array<std::uint64_t, protocol::verb_count> commands{};
  std::uint64_t connections = 0;
  std::uint64_t total_connections = 0;
  std::uint64_t producers = 0;
  std::uint64_t workers = 0;
  /// For a limit, `--allow` or a failed handshake.
  std::uint64_t refused_connections = 0;
  /// With `OUT_OF_MEMORY`, whatever the cause.
  std::uint64_t refused_puts = 0;
  std::uint64_t refused_tubes = 0;
  /// Held for connections: requests that are not whole, replies that are not sent, TLS.
  std::uint64_t buffered_bytes = 0;

  std::uint64_t& of(protocol::Verb verb) { return commands[static_cast<std::size_t>(verb)]; }
};

/// Each kind is throttled by itself.
enum class Warning : std::uint8_t {
  memory,
  disk,
  tube_limit,
  tubes,
  http,
  stranger,
  handshake,
  connections,
  descriptors
};

class Engine {
 public:
  /// `log` is null for a server in memory. `segment_size` is what `stats` then shows.
  Engine(storage::Queue& queue, binlog::Log* log, Limits limits, std::uint32_t segment_size);

  /// Before anything is passed to a session.
  void set_time(storage::TimePoint now);

  /// After anything was. It lets out the replies that may go.
  void settle();

  /// Does a slice of all that is due, and writes what has gathered. Returns disk work, which must
  /// be run and passed to `Log::finish` before a later turn.
  std::optional<binlog::DiskTask> run_turn(storage::TimePoint now);

  /// When the next turn is due.
  storage::TimePoint next_deadline() const;

  /// Makes all durable, and frees the replies that waited. No job changes after this, so sessions
  /// must have been wound up, and no task may be out.
  void stop();

  // For sessions and commands

  storage::Queue& queue() const { return queue_; }
  const binlog::Log* log() const { return log_; }
  CommitGate& gate() { return gate_; }
  const Limits& limits() const { return limits_; }
  std::uint32_t segment_size() const { return segment_size_; }
  storage::TimePoint started() const { return started_; }

  /// An estimate of all that clients have caused to be held.
  std::uint64_t memory_used() const {
    return queue_.footprint() + counts.buffered_bytes + counts.connections * connection_footprint;
  }
  bool has_memory(std::uint64_t more = 0) const {
    return memory_used() + more < limits_.max_memory;
  }

  void warn(Warning kind, std::string_view message);
  void set_draining(bool draining);
  bool draining() const { return draining_; }

  /// Its `publish` is due in `settle`.
  void wake(Requester& requester);
  /// Its `proceed` is due in the next turn.
  void schedule(Requester& requester);
  /// The same, but it waits for the log, so it calls for no further turn of its own.
  void stall(Requester& requester);

  ServerCounts counts;
  /// Of the log, as the helper thread has timed them.
  storage::Histogram sync_times;
  OutboxPool outboxes;
  /// The wall clock less the monotonic one, for dates in replies and records.
  binlog::WallClock clock;

 private:
  using TurnList = storage::List<Requester, &Requester::turn_hook>;

  static constexpr std::uint64_t connection_footprint = 800;

  void publish_woken();
  void release_replies();

  storage::Queue& queue_;
  binlog::Log* log_;
  Limits limits_;
  std::uint32_t segment_size_;
  storage::TimePoint started_;
  CommitGate gate_;

  storage::List<Requester, &Requester::wake_hook> woken_;
  TurnList runnable_;
  TurnList stalled_;
  /// The log has yet to act on what a stalled session asked for.
  bool turn_wanted_ = true;

  bool draining_ = false;
  bool stopped_ = false;
  std::array<Throttle, static_cast<std::size_t>(Warning::descriptors) + 1> throttles_;
};

}  // namespace haricot::server
