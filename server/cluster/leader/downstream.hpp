// A node's relay as the leader sees it: its link, if it has one, and a proxy for each session.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "server/cluster/leader/proxy.hpp"
#include "server/cluster/relay/peer_stream.hpp"

namespace haricot::server::cluster {

class Downstream {
 public:
  /// `own_limits` are the leader's.
  Downstream(Term& term, RelayRecord record, const Limits& own_limits);
  Downstream(const Downstream&) = delete;
  Downstream& operator=(const Downstream&) = delete;
  /// Its sessions' jobs go back without counting as attempts.
  ~Downstream();

  /// For a session that held jobs under the last leader, and may come back.
  void expect(storage::ClientId session);

  /// Any earlier link is dropped, so nothing that was sent on it can be run later.
  void attach(PeerStream stream, const Limits& limits);
  bool awaits_welcome() const { return stream_ && !is_welcomed_; }
  void welcome();

  /// Runs all that has arrived. The log has committed up to `sequence`.
  void receive(TimePoint now, Sequence sequence);
  /// Fills in what depends on this relay's limits.
  void send_beat(message::Beat beat);
  void flush();

  /// Counts one more ping interval. True if it has been without a link for too long. Counting, and
  /// not timing, keeps a leader that was frozen from giving everyone up.
  bool count_absence();
  bool has_left() const { return has_left_; }

  const RelayRecord& record() const { return record_; }
  /// Its name is empty until it has been heard from.
  const NodeStatus& node() const { return node_; }
  Sequence applied() const { return applied_; }

  // For its proxies

  Term& term() const { return term_; }
  /// The commands that follow are this relay's.
  void serve();
  void send_answer(std::string_view answer) {
    stream_->send_encoded(message::Kind::answer, answer);
  }
  /// Has the relay close that connection. False without a link.
  bool hang_up(storage::ClientId session);

  /// When a message from it was last taken, on the queue's clock.
  TimePoint heard_at() const { return heard_at_; }

 private:
  void take(const PeerStream::Frame& frame, Sequence sequence);
  void open(const message::Open& image);
  void run(const message::Round& round, std::string_view bytes);
  void close(const message::Close& close);
  void close_unclaimed();
  void take_ping(message::Ping ping, Sequence sequence);
  void detach();

  Term& term_;
  RelayRecord record_;
  std::uint64_t leaders_memory_;
  Limits limits_;

  std::optional<PeerStream> stream_;
  bool is_welcomed_ = false;
  bool has_left_ = false;
  unsigned absent_intervals_ = 0;
  TimePoint heard_at_;
  NodeStatus node_{.role = NodeRole::lost};
  Sequence applied_ = 0;

  std::unordered_map<storage::ClientId, std::unique_ptr<Proxy>> proxies_;
  /// Those that the relay has not named since it attached.
  std::unordered_set<storage::ClientId> unclaimed_;
};

}  // namespace haricot::server::cluster
