// The leader's side of an HTTP request that a node has passed on. `LeaderCall` is the node's side.
// This is all that the cluster knows of HTTP.
#pragma once

#include "server/engine/engine.hpp"

namespace haricot::server::http {

/// Destroying it before it is done cancels it.
class ForwardedRequest {
 public:
  using Done = std::function<void(std::string response)>;

  /// `resumed` is the kick or flush that an earlier leader began for this request, or null.
  ///
  /// `done` is called once, from `Engine::settle` or a turn, and may not destroy this. After a
  /// change, that is the first such moment, so that the response can be logged with the change. The
  /// response has not waited at the commit gate.
  static std::unique_ptr<ForwardedRequest> make(Engine& engine, std::string_view request,
                                                std::unique_ptr<storage::Sweep> resumed, Done done);
  virtual ~ForwardedRequest() = default;

  virtual void start() = 0;
  virtual bool may_change() const = 0;
  /// False for a route that gives only statistics, and so waits for no commit.
  virtual bool shows_jobs() const = 0;
  /// Null unless a kick or a flush is under way.
  virtual const storage::Sweep* sweep() const = 0;
};

}  // namespace haricot::server::http
