// Passes a node's clients on to the leader, also when that is the node itself. When the link breaks
// or another node takes the lead, it resumes their sessions, and they notice only a pause.
#pragma once

#include <unordered_map>

#include "server/cluster/relay/relayed_session.hpp"
#include "server/commands/context.hpp"

namespace haricot::server::cluster {

class Relay final : public Remote {
 public:
  /// Gives a link to the leader that this head names.
  using Dial = std::function<std::unique_ptr<Link>(const Head&)>;

  /// `front` is the context of the node's own connections. A round waits `timeout` for a leader.
  Relay(Context& front, Duration timeout, Dial dial, Random random);

  std::unique_ptr<RemoteSession> open(RemoteClient& client, Kind kind) override;
  std::unique_ptr<RemoteSession> resume(RemoteClient& client, std::string_view image) override;

  RelayImage image() const { return {id_, sessions_opened_}; }
  /// Before it first runs, and after the front has its counts.
  void inherit(const RelayImage& image);

  /// Sends and receives. `head` is the latest that is known, or null.
  void run(TimePoint now, const Head* head);
  /// Whether it is time to `ping`.
  bool is_ping_due() const { return now() >= ping_due_; }
  void ping(NodeStatus node, Sequence applied);
  TimePoint next_deadline() const;

  /// 0 until a leader has welcomed it.
  RelayId id() const { return id_; }
  /// Null unless it hears from a leader that can commit.
  const message::Beat* last_beat() const;
  bool has_link() const { return stream_ && stream_->is_trusted(); }
  /// Whether the last link to this leader was closed or refused, as when its process is gone.
  bool was_turned_away() const { return was_turned_away_; }

  /// It takes its leave once all rounds have their answers. The leader then gives its jobs back.
  void leave() { is_leaving_ = true; }
  bool has_left() const { return has_left_; }

  // For its sessions

  Context& context() const { return front_; }
  TimePoint now() const { return std::max(now_, front_.queue().now()); }
  storage::ClientId id_of(std::uint64_t session) const { return session_id(id_, session); }
  void await_answer(RelayedSession& session);
  void end_wait(std::uint64_t session);
  void tell_permit(std::uint64_t session, const Permit* permit);
  void forget(std::uint64_t session, bool is_open, bool missed_answer,
              TimePoint unreached_after) noexcept;

 private:
  void receive();
  void take(const PeerStream::Frame& frame);
  void take_welcome(RelayId id);
  void lose_link(const std::string& cause);
  void time_out_rounds();
  void write();
  void close_dropped_sessions();

  Context& front_;
  Duration timeout_;
  Dial dial_;
  Random random_;
  TimePoint now_;

  RelayId id_{};
  std::uint64_t sessions_opened_ = 0;
  std::unordered_map<std::uint64_t, RelayedSession*> sessions_;
  storage::List<RelayedSession, &RelayedSession::unwritten_hook> unwritten_;
  /// The one that has waited longest comes first.
  storage::List<RelayedSession, &RelayedSession::awaited_hook> awaited_;

  LeaderId leader_{};
  std::string leader_name_;
  std::optional<PeerStream> stream_;
  enum class Phase : std::uint8_t { shaking_hands, greeted, welcomed };
  Phase phase_ = Phase::shaking_hands;
  TimePoint dial_due_;
  TimePoint ping_due_;
  bool was_turned_away_ = false;
  Throttle link_warnings_;

  /// Since the last welcome.
  std::optional<message::Beat> beat_;
  /// When a leader that it could reach last committed.
  TimePoint served_at_;
  /// The front's counts, as far as a leader has been told.
  ServerCounts reported_;

  bool is_leaving_ = false;
  bool said_leave_ = false;
  bool has_left_ = false;
};

}  // namespace haricot::server::cluster
