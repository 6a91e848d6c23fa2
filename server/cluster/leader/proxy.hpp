// Stands in at the leader for a relay's session. It sees that each round takes effect once, and
// that no answer leaves before it is safe.
#pragma once

#include "server/backup/service.hpp"
#include "server/cluster/log/journal.hpp"
#include "server/cluster/relay/messages.hpp"

namespace haricot::server::cluster {

class Downstream;

class Proxy {
 public:
  Proxy(Downstream& relay, storage::ClientId session);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  virtual ~Proxy() = default;

  /// `bytes` are the round as it came. Both last only for the call.
  void take(const message::Round& round, std::string_view bytes);
  /// Runs the round that it has kept for want of room.
  void run_kept_round();
  /// The commit that its answer waited for is done.
  void release();
  /// Its relay's link is gone. It forgets the round, which will come again.
  void detach();
  /// Notes a sweep that is under way. Each group must have that, since each may be the last.
  void note_progress();

  /// Makes the session what the relay says that it is.
  virtual void restore(const message::Open& /*image*/) {}
  virtual void set_permit(const std::optional<PermitImage>& /*image*/) {}
  virtual void end_wait();
  /// It is about to be destroyed, and its client got no job after this time.
  virtual void lost_replies_after(TimePoint /*time*/) {}
  TimePoint round_began() const { return round_began_; }

  /// In one of the lists of `Term`, or in none.
  storage::ListHook hook;

 protected:
  /// For a round that has not taken effect.
  virtual void run(const message::Round& round, std::string_view bytes) = 0;
  /// For one that had got as far as `note_`, and this sweep.
  virtual void resume(const message::Round& round, std::unique_ptr<storage::Sweep> sweep) = 0;
  /// For one that has been answered before: brings the session up to date with `note_`.
  virtual void repeat_choices() {}
  virtual void abandon_round() = 0;
  virtual const storage::Sweep* sweep() const = 0;
  /// Between these two the client waits for the server, and must not lose a job to a TTR for it.
  virtual void hold_up() {}
  virtual void answer_has_left() {}

  enum class Outcome : std::uint8_t {
    /// The answer says nothing of the queue but statistics, so it need not wait.
    local,
    /// It waits for a commit that is sent after now. That shows that this node still led, so a
    /// deposed leader can neither hand out a job nor deny one that exists.
    read,
    /// It waits likewise, and is noted in the log.
    change,
  };
  /// Ends the round, with the answer in `note_`.
  void finish(Outcome outcome);
  /// For a round with a sweep that goes on in later turns.
  void list_as_sweeping();
  /// For a round that cannot begin yet.
  void keep_round(std::string_view bytes);
  bool has_kept_round() const { return !kept_round_.empty(); }

  /// After all that may take a mark: a sweep, or a reply. A later leader has only times to tell
  /// whether a job moved before a mark or after it, so nothing that follows may have its time.
  void advance_clock();

  Engine& engine() const;

  Downstream& relay_;
  storage::ClientId session_;
  /// Of the present round.
  Note note_;

 private:
  TimePoint round_began_;
  /// Both are encoded.
  std::string kept_round_;
  std::string held_answer_;
  /// The kept round may no longer wait for a job.
  bool wait_has_ended_ = false;
};

/// What the proxies of one leader share.
struct Term {
  using Proxies = storage::List<Proxy, &Proxy::hook>;

  Term(Replica& state, const Limits& limits, TimePoint now);

  bool has_room() const { return journal.has_room(storage::Step::other); }

  Replica& replica;
  Journal journal;
  Engine engine;
  BackupService backups{engine};

  /// Those whose round waits for room in the next group, in the order that they came.
  Proxies queued;
  Proxies sweeping;
  /// Those whose answer waits for the next commit, and for the one that is under way.
  Proxies gathered;
  Proxies committing;
  /// The relay whose command is being run.
  const Downstream* serving = nullptr;
  /// Since the leader last looked.
  std::size_t rounds_taken = 0;
};

}  // namespace haricot::server::cluster
