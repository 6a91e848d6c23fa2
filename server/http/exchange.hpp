// Carries out one HTTP request as a session carries out a command: in turns, waiting for room in
// the log, and with its answer held at the commit gate. It owns no socket.
#pragma once

#include <variant>

#include "server/engine/engine.hpp"
#include "server/http/message.hpp"

namespace haricot::server::http {

using Answer = std::variant<Response, Problem>;

/// Work that is too long for one turn. It is called in each until it gives a response.
using Slices = std::function<std::optional<Response>()>;

/// What the text protocol would have replied, short of a refusal.
struct Reply {
  std::string_view word;
  /// The id or the count, if the reply has one.
  std::uint64_t number = 0;

  bool is(protocol::Status status) const { return word == protocol::status_word(status); }
};

/// A change. It is a command of the text protocol as a value, so no request text is ever run.
struct Order {
  protocol::Command command;
  std::function<Answer(const Reply&)> conclude;
};

using Plan = std::variant<Answer, Slices, Order>;

/// Why a put to a tube without limits would now be refused, if it would.
std::optional<Problem> obstacle_to_puts(const Engine& engine);

class Exchange final : public Requester {
 public:
  /// `deliver` is called once, from `Engine::settle` or a turn, and may destroy the exchange. What
  /// the plan points to must last until then.
  Exchange(Engine& engine, Plan plan, Dependence dependence, std::function<void(Answer)> deliver);

  /// Its owner makes the first call.
  void proceed() override;
  void publish() override;

 private:
  /// Both give nothing if there is more to do, and have then asked for a turn.
  std::optional<Answer> advance();
  std::optional<Answer> advance(const Order& order);

  Engine& engine_;
  Plan plan_;
  Dependence dependence_;
  std::function<void(Answer)> deliver_;
  std::optional<Answer> answer_;

  /// Never connected, and marked as counted, so that `stats` shows no client that is not there.
  storage::Client client_;
  Conversation conversation_{.client = client_, .is_producer = true};
};

}  // namespace haricot::server::http
