// In a cluster the queue is on the leader. A session or an HTTP request then passes its work on
// through these, and gets back finished replies.
#pragma once

#include <memory>
#include <string>

#include "protocol/command.hpp"
#include "server/commands/permit.hpp"
#include "storage/time.hpp"

namespace haricot::server {

/// Whoever has work for the leader. These calls come in the node's turn, and may neither use nor
/// destroy the `RemoteSession`.
class RemoteClient {
 public:
  /// The whole replies to some of its requests, in order.
  virtual void answered(std::string replies) = 0;
  /// No more answers will come, and whether its requests took effect is unknown. It must hang up.
  virtual void cut_off() = 0;
  virtual std::string address() const = 0;

 protected:
  ~RemoteClient() = default;
};

/// One client's state on the leader, which outlasts a change of leader. Requests go in rounds: some
/// are added and sent, and no more are until their answer has come. Destroying it ends the session.
class RemoteSession {
 public:
  virtual ~RemoteSession() = default;

  /// See `Session::set_permit`. The leader runs its requests under this.
  virtual void set_permit(const Permit* permit) = 0;

  /// False if the round is too full for it. An empty round takes any command.
  virtual bool add(const protocol::Command& command) = 0;
  /// An encoded HTTP request, which is its session's only one.
  virtual void add_http(std::string request) = 0;
  /// Sends all that are not yet answered. Unless `may_wait`, no reserve among them waits.
  virtual void send(bool may_wait) = 0;

  /// Whether any request is not yet answered. An answer may leave some for another `send`.
  virtual bool has_requests() const = 0;
  virtual bool awaits_answer() const = 0;
  /// Whether that answer is a reserve's, and so may take any time.
  virtual bool is_waiting() const = 0;
  /// The reserve gets `TIMED_OUT`, unless it has got a job.
  virtual void end_wait() = 0;
  /// See `Session::lost_replies_after`.
  virtual void lost_replies_after(storage::TimePoint time) = 0;

  /// For a handover: when it last sent a round, and bytes for `Remote::resume`.
  virtual storage::TimePoint awaits_since() const = 0;
  virtual std::string image() const = 0;
};

class Remote {
 public:
  /// A session of the second kind has one round, and `stats` does not count it as a connection.
  enum class Kind : std::uint8_t { connection, request };

  virtual std::unique_ptr<RemoteSession> open(RemoteClient& client, Kind kind) = 0;
  /// For a connection from another process. Those that have waited longest must come first.
  virtual std::unique_ptr<RemoteSession> resume(RemoteClient& client, std::string_view image) = 0;

 protected:
  ~Remote() = default;
};

}  // namespace haricot::server
