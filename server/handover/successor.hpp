// The new process's side of a handover. Its calls are the steps of a start, in their order. Until
// the last has returned, it has written no file and touched no client.
#pragma once

#include "server/handover/conduit.hpp"
#include "server/handover/parts.hpp"
#include "server/handover/state/queue_receiver.hpp"

namespace haricot::server::handover {

class Successor {
 public:
  /// Null unless this process was started for a handover.
  static std::unique_ptr<Successor> if_called_for();

  explicit Successor(int conduit) : conduit_(conduit) {}

  /// Reads the offer, and gives the listeners. The `control_signals` must have their handlers. Key
  /// files can be read from here on.
  std::vector<Listener::Handle> accept(const Options& options);

  /// With a binlog this takes until the old process has paused.
  Storage inherit_storage(storage::Queue& queue, const Options& options);

  /// Returns what it has taken, for the start line, once the old process has said `go`. On a
  /// failure it refuses, and ends this process.
  std::string take_over(const Parts& parts);

  /// Calls `announce` once the old process has named this one to systemd.
  void after_predecessor(asio::io_context& io, std::function<void()> announce);

  /// Passes on why this process cannot start. False if nobody is waiting for that any more.
  bool refuse(std::string_view reason);

 private:
  /// Takes what one read brings. If nothing has come, it first waits that long.
  void listen(storage::Millis patience);
  void take(const Frame& frame);
  void say(binlog::FrameKind kind);
  void report_progress();
  void load_queue();
  void stand_by(const Parts& parts);
  void resume(const Parts& parts);

  Conduit conduit_;
  std::optional<Offer> offer_;
  std::optional<QueueReceiver> receiver_;
  /// Those that came in the pause, and have no owner yet.
  std::vector<int> descriptors_;
  storage::TimePoint progress_due_;
  bool may_go_ = false;
  /// As the process was given it.
  std::string oom_score_;
};

}  // namespace haricot::server::handover
