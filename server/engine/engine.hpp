// The server without its sockets: it gives requesters, timers and storage their turns. Time is
// passed in, and blocking work is handed out, so a simulator can stand in for the reactor.
#pragma once

#include <functional>

#include "server/commands/execute.hpp"
#include "server/commands/scheduler.hpp"
#include "server/engine/commit_gate.hpp"
#include "server/engine/outbox.hpp"
#include "server/engine/remote.hpp"
#include "server/report/trends.hpp"

namespace haricot::server {

class Engine final : public ReportSource {
 public:
  /// The queue must be live, unless `take_over` follows. From here on it reports to `durability`.
  Engine(storage::Queue& queue, Durability& durability, Limits limits);

  // For the reactor

  /// Before anything is passed to a requester. `clock` gives the dates in replies and records.
  void set_time(storage::TimePoint now, storage::WallClock clock);

  /// For storage whose writes can stall. The engine then knows how late the replies after one are.
  void time_writes_by(std::function<storage::TimePoint()> clock) { read_clock_ = std::move(clock); }

  /// After anything was. It lets out the replies that may go.
  void settle();

  /// Does a slice of all that is due at the time that was last set, and writes what has gathered.
  /// Returns blocking work for the caller to see to, or null.
  BlockingTask* run_turn();

  /// After a turn: blocking work that reads bodies, until it gives null. Each piece should have a
  /// thread to itself, and a turn should follow its end. At a stop it may be left unfinished.
  BlockingTask* next_read();

  /// When the next turn is due.
  storage::TimePoint next_deadline() const;

  /// For `--tube`. The settings hold at once, and are stored as soon as there is room.
  void impose_settings(const std::string& tube, const protocol::SettingsPatch& patch);
  /// Waits for that room on the calling thread, for a start. No task may be out.
  void store_imposed_settings();

  /// Commits all, and frees the replies that waited. No job changes after this, so sessions must
  /// have been wound up, and no task may be out.
  void stop();

  /// For a queue that was copied from another process, which had `started` then. The sessions that
  /// have resumed keep their jobs, with the time that was left.
  void take_over(storage::TimePoint now, storage::TimePoint started);

  // For requesters

  /// With these two, a requester that must wait for room, or whose sweep goes on, gets a later
  /// turn.
  Result execute(const protocol::Command& command, Requester& requester, Caller& caller);
  Result continue_sweep(Requester& requester, Caller& caller);

  /// Its `publish` is due in `settle`.
  void wake(Requester& requester);
  /// Its `proceed` is due in the next turn.
  void schedule(Requester& requester);

  /// The same in the first turn after a body has been read, or has turned out not to be needed.
  void await_body(Requester& requester);

  /// Why a put of a usual size, to a tube without limits, would now be refused, if it would.
  std::optional<Refusal> obstacle_to_puts() const;

  /// Null unless this engine is a node's front, whose own queue stays empty.
  Remote* remote() const { return remote_; }
  void relay_to(Remote* remote) { remote_ = remote; }

  CommitGate& gate() { return gate_; }
  OutboxPool& outboxes() { return outboxes_; }
  Trends& trends() { return trends_; }
  Context& context() { return context_; }

  const Context& context() const override { return context_; }
  storage::WallClock clock() const override { return context_.clock(); }
  storage::TimePoint started() const override { return started_; }
  StorageFigures storage_figures() const override { return durability_.figures(); }
  std::uint32_t file_of(const storage::Job& job) const override { return durability_.file_of(job); }

 private:
  using TurnList = storage::List<Requester, &Requester::turn_hook_>;

  /// Like `schedule`, but it waits for room, so it calls for no further turn of its own.
  void stall(Requester& requester);
  void arrange_turn(const Result& result, Requester& requester, const Caller& caller);
  storage::Verdict store_some_settings();
  bool has_news_of_bodies() const {
    return !awaiting_bodies_.empty() && answers_seen_ != queue_.bodies().answers();
  }
  Sequence unwritten_batches() const;
  void flush();
  void publish_woken();
  void release_replies();

  storage::Queue& queue_;
  Durability& durability_;
  Context context_;
  Scheduler scheduler_{context_};
  CommitGate gate_;
  OutboxPool outboxes_;
  Trends trends_;
  Remote* remote_ = nullptr;
  storage::TimePoint started_;
  std::function<storage::TimePoint()> read_clock_;

  storage::List<Requester, &Requester::wake_hook_> woken_;
  TurnList runnable_;
  TurnList stalled_;
  TurnList awaiting_bodies_;
  /// What `BodyCache::answers` was when those last had a turn.
  std::uint64_t answers_seen_ = 0;
  /// Storage has yet to act on what a stalled requester asked for, or it should try again.
  bool turn_wanted_ = true;
  /// When a requester that waits for memory tries again.
  storage::TimePoint retry_due_ = storage::never;
  bool stopped_ = false;
};

}  // namespace haricot::server
