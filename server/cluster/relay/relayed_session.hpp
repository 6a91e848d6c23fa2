// One client, as its node's relay keeps it. This is all that a new leader needs to go on with the
// session: its tubes, its permit, and its requests that have no answer yet.
#pragma once

#include <map>

#include "server/cluster/relay/images.hpp"
#include "server/cluster/relay/peer_stream.hpp"
#include "server/engine/remote.hpp"

namespace haricot::server::cluster {

class Relay;

class RelayedSession final : public RemoteSession {
 public:
  RelayedSession(Relay& relay, std::uint64_t number, RemoteClient& client, Remote::Kind kind);
  RelayedSession(Relay& relay, RemoteClient& client, const RelayedSessionImage& image);
  RelayedSession(const RelayedSession&) = delete;
  RelayedSession& operator=(const RelayedSession&) = delete;
  ~RelayedSession() override;

  void set_permit(const Permit* permit) override;
  bool add(const protocol::Command& command) override;
  void add_http(std::string request) override;
  void send(bool may_wait) override;
  bool has_requests() const override { return !requests_.empty(); }
  bool awaits_answer() const override { return awaited_hook.is_linked(); }
  bool is_waiting() const override { return awaits_answer() && requests_.front().is_reserve; }
  void end_wait() override;
  void lost_replies_after(TimePoint time) override { unreached_after_ = time; }
  TimePoint awaits_since() const override { return awaits_since_; }
  std::string image() const override;

  // For the relay

  /// Tells the leader what it does not know yet.
  void write(PeerStream& stream, TimePoint now);
  /// The link is new, and the leader must be told everything.
  void begin_again();
  /// False if it is not the answer that it awaits.
  bool take(Answer answer);
  void cut_off();

  /// Whether it can go on after the leader has dropped it: it has never held a job, and no request
  /// of it may have taken effect.
  bool can_begin_afresh() const { return !is_worker_ && !round_was_sent_; }

  /// In the relay's lists of sessions that have something to write, and that await an answer.
  storage::ListHook unwritten_hook;
  storage::ListHook awaited_hook;

 private:
  void add_encoded(const message::Round& part, bool is_reserve);
  void drop_requests(std::size_t count);
  void choose(TubeChoice choice);
  message::Open opening(std::string_view address) const;

  Relay& relay_;
  std::uint64_t number_;
  RemoteClient& client_;
  Remote::Kind kind_;

  /// Empty for `default`.
  std::string used_;
  bool use_was_refused_ = false;
  std::optional<Permit> permit_;
  /// Each with its place in the order of watching. Empty until it watches or ignores a tube.
  std::map<std::string, std::uint64_t> watched_;
  std::uint64_t watches_made_ = 0;
  bool is_producer_ = false;
  bool is_worker_ = false;

  /// The requests as the fields of a `Round`, one after the other.
  std::string encoded_;
  std::vector<UnansweredRequest> requests_;
  std::uint64_t round_ = 0;
  bool may_wait_ = false;
  TimePoint awaits_since_;
  TimePoint unreached_after_ = storage::never;

  /// The leader has been told of the session, and of its round, on the present link.
  bool is_open_ = false;
  bool round_is_written_ = false;
  /// The round has been written to this link or an earlier one, so it may have taken effect.
  bool round_was_sent_ = false;
};

}  // namespace haricot::server::cluster
