// One HTTP connection. It reads one request at a time within its deadlines, has an `Exchange` carry
// it out, and writes the response a slice at a time.
#pragma once

#include <array>

#include "server/http/exchange.hpp"
#include "server/net/channel.hpp"

namespace haricot::server::http {

class Server;

/// From `start` on, it keeps itself alive until it is closed.
class Peer : public std::enable_shared_from_this<Peer> {
 public:
  Peer(Server& server, std::shared_ptr<Channel> channel);
  ~Peer();

  void start(bool has_slot);
  bool has_slot() const { return slotless_until_ == storage::never; }
  /// For one that is idle. It is closed soon, unless a request comes.
  void lose_slot();

  bool is_idle() const { return phase_ == Phase::idle || phase_ == Phase::lingering; }
  /// It has had a response, and no more of a request has come. A client that has only just
  /// connected would not try again.
  bool is_between_requests() const;
  /// Its answer is not ready, and its client has closed. It is not closed for that alone, because a
  /// client that has only shut down its sending side looks the same.
  bool is_abandoned() const { return phase_ == Phase::working && input_ended_; }

  /// It takes no further request, and closes once it has sent what it owes.
  void wind_up();
  void close();

  storage::ListHook hook;

 private:
  enum class Phase : std::uint8_t { idle, reading, working, writing, lingering, closed };

  /// All that lasts for one request.
  struct Round;

  /// Closes the connection if the step runs out of memory.
  void or_close(auto step);
  /// Makes the callback of an operation, which runs `step` as an event of the reactor.
  auto then(auto step);
  void enter(Phase phase, storage::TimePoint deadline);
  void time_out();
  storage::TimePoint now() const { return engine_.queue().now(); }
  bool is_answering() const { return sending_ || phase_ == Phase::working; }

  void await_request();
  void read();
  void receive(std::size_t size);
  void end_input();
  void parse();
  /// False if the request needs a slot, and there is none.
  bool claim_slot();

  void work();
  void deliver(std::optional<Answer> answer);
  /// For a request that may not have been read to its end, so that no other can follow.
  void refuse(const Problem& problem);
  void refuse_as_busy();
  void respond(Response response, bool keep_alive);
  void send(std::string_view bytes);
  void write();
  void linger();

  Server& server_;
  Engine& engine_;
  std::shared_ptr<Peer> self_;
  std::shared_ptr<Channel> channel_;
  Timer timer_;
  Phase phase_ = Phase::idle;
  bool receiving_ = false;
  bool sending_ = false;
  bool input_ended_ = false;

  /// How long it is heard while it has no slot.
  storage::TimePoint slotless_until_ = storage::never;
  bool had_slot_ = false;
  bool has_responded_ = false;

  std::array<char, 16 * 1024> received_;
  /// What the parser has yet to take.
  std::string input_;
  std::unique_ptr<Round> round_;
};

}  // namespace haricot::server::http
