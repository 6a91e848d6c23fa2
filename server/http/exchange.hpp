// Carries out one HTTP request as a session carries out a command: in turns, waiting for room in
// the log, and with its answer held at the commit gate. It owns no socket.
#pragma once

#include <variant>

#include "server/http/leader_call.hpp"

namespace haricot::server::http {

using Answer = std::variant<Response, Problem>;

/// The answer, or `unfinished` or `no_body_yet`.
using Slice = std::variant<Answer, Pending>;
/// Work that is too long for one turn, or must wait for bodies. It is called until it answers.
using Slices = std::function<Slice()>;

/// A change to the queue. It is a command of the text protocol as a value, so no request text is
/// ever run.
struct Mutation {
  protocol::Command command;
  /// Gets any result but a refusal. It gives nothing for one that it does not expect, and the
  /// client then gets an error.
  std::function<std::optional<Answer>(const Result&)> render;
  /// Asked right before the command runs, which may be after a wait for room. A problem stops it.
  std::function<std::optional<Problem>()> objection = [] { return std::nullopt; };
  /// The block that a put's body is, if it has one already.
  const storage::SharedBody* body = nullptr;
  /// Under access rules: what it runs under, and the request as the log is to have it.
  std::shared_ptr<const Permit> permit{};
  std::string line{};
};

/// A request that a node passes on to the leader.
struct Forwarding {
  /// As `envelope::pack` gives it.
  std::string request;
  /// Gets the leader's response, or nothing if none came. Gives nothing to close the connection.
  std::function<std::optional<Answer>(std::optional<Response>)> conclude;
};

using Plan = std::variant<Answer, Slices, Mutation, Forwarding>;

Problem problem_of(Refusal refusal);
/// It needs no allocation.
Problem lack_of_memory();

class Exchange final : public Requester {
 public:
  /// Gets nothing if the outcome is unknown. The connection must then be closed without an answer.
  using Deliver = std::function<void(std::optional<Answer>)>;

  /// `deliver` is called once, from `Engine::settle` or a turn, and may destroy the exchange. What
  /// the plan points to must last until then.
  Exchange(Engine& engine, Plan plan, Dependence dependence, Deliver deliver);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { engine_.context().set_permit(caller_, nullptr); }

  /// Before the first `proceed`. The plan's kick or flush then goes on from this one, if not null.
  void resume(std::unique_ptr<storage::Sweep> sweep) { caller_.sweep = std::move(sweep); }
  const storage::Sweep* sweep() const { return caller_.sweep.get(); }

  /// Its owner makes the first call.
  void proceed() override;
  void publish() override;
  void abandon() override { answer_.reset(); }

  /// For a stop, after which the engine gives no turns and no job may change. A change that is not
  /// done is answered with an error, and so is a read that needs a body from disk. Another read
  /// goes on, and needs another call while this gives true. One that is with the leader goes on
  /// waiting for its answer.
  bool wind_up();

 private:
  /// These give nothing if there is more to do, and have then asked for a turn or the leader.
  std::optional<Answer> advance();
  std::optional<Answer> advance(const Slices& slices);
  std::optional<Answer> advance(const Mutation& mutation);
  std::optional<Answer> conclude(LeaderCall& call);

  Engine& engine_;
  Plan plan_;
  Dependence dependence_;
  Deliver deliver_;
  std::optional<Answer> answer_;
  bool awaits_body_ = false;
  std::optional<LeaderCall> leader_call_;

  /// Never connected, and marked as counted, so that `stats` shows no client that is not there.
  storage::Client client_;
  Caller caller_{.client = client_, .is_producer = true};
};

}  // namespace haricot::server::http
