// One node's time as leader. It runs all relays' commands on its replica, commits one group at a
// time while the next gathers, and then lets out the answers that waited.
#pragma once

#include <list>

#include "server/cluster/leader/downstream.hpp"
#include "server/cluster/leader/gathering.hpp"
#include "server/cluster/log/appender.hpp"
#include "server/cluster/log/trimmer.hpp"

namespace haricot::server::cluster {

class Leader final : private Cluster {
 public:
  struct Settings {
    /// The queue's clock less this node's monotonic one.
    Duration clock_offset;
    std::uint64_t trim_slack;
    Random random;
  };

  enum class State : std::uint8_t { leading, stepped_down, deposed };

  /// The appender has just committed a head that names this leader, and the replica is up to date
  /// with it. `front` is the context of the node's own connections.
  Leader(Replica& replica, Appender& appender, const Context& front, Settings settings,
         TimePoint now);

  /// A link from a relay, or from anyone.
  void admit(std::unique_ptr<Link> link, TimePoint now);
  /// After any state but `leading`, it is to be destroyed. No answer that it holds then leaves.
  State run(TimePoint now, storage::WallClock clock);
  TimePoint next_deadline() const;

  /// Steps down with its next commit, also if no other node is ready to lead.
  void resign();

 private:
  ClusterStatus status() const override;
  bool step_down() override;

  const Head& head() const { return *appender_.head(); }
  Downstream& add_relay(const RelayRecord& record);
  void greet_newcomers(TimePoint now);
  void attach(PeerStream stream, const message::Hello& hello);
  void welcome_relays(TimePoint now);
  void drop_absent_relays(bool is_tick);
  message::Beat beat(TimePoint now) const;
  const Downstream* successor() const;

  TimePoint next_commit() const;
  void begin_commit(TimePoint now, storage::WallClock clock);
  void end_commit(TimePoint now);

  Appender& appender_;
  Settings settings_;
  Limits limits_;
  Term term_;
  Trimmer trimmer_;

  /// Links that have not yet said who they are.
  std::list<PeerStream> newcomers_;
  std::map<RelayId, Downstream> relays_;
  RelayId last_relay_;
  bool is_resigning_ = false;

  /// See `message::Beat::answered`. The second is what it will be after the pending commit.
  Sequence answered_ = 0;
  Sequence answered_next_ = 0;
  TimePoint commit_began_;
  Gathering gathering_;
  TimePoint tick_due_;
  /// A commit has just made room for commands that waited.
  bool turn_wanted_ = false;
};

}  // namespace haricot::server::cluster
