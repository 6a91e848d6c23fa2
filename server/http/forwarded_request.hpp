// The leader's side of an HTTP request that a node has passed on. `LeaderCall` is the node's side.
#pragma once

#include "server/http/routes.hpp"

namespace haricot::server::http {

/// Destroying it before it is done cancels it.
class ForwardedRequest final : private Requester {
 public:
  /// `resumed` is the kick or flush that an earlier leader began for this request, or null.
  ///
  /// `done` is called once, from `Engine::settle` or a turn, and may not destroy this. After a
  /// change, that is the first such moment, so that the response can be logged with the change. The
  /// response has not waited at the commit gate.
  ForwardedRequest(Engine& engine, std::string_view request,
                   std::unique_ptr<storage::Sweep> resumed,
                   std::function<void(std::string response)> done);
  ForwardedRequest(const ForwardedRequest&) = delete;
  ForwardedRequest& operator=(const ForwardedRequest&) = delete;
  ~ForwardedRequest();

  void start();
  bool may_change() const {
    return admitted_ && admitted_->request.method != "GET" && admitted_->request.method != "HEAD";
  }
  /// False for a route that gives only statistics, and so waits for no commit.
  bool shows_jobs() const { return dependence_ != Dependence::none; }
  /// Null unless a kick or a flush is under way.
  const storage::Sweep* sweep() const { return exchange_ ? exchange_->sweep() : resumed_.get(); }

 private:
  Plan plan();
  void take(std::optional<Answer> answer);
  /// Gathers a slice of the response's body, and gives the packed response after the last.
  std::optional<std::string> gather();
  void finish(std::string response);
  void count_body(std::size_t size);

  void proceed() override;
  void publish() override {}
  void abandon() override {}

  Engine& engine_;
  /// Nothing if it was malformed.
  std::optional<envelope::Admitted> admitted_;
  Guard guard_;
  Dependence dependence_ = Dependence::committed;
  std::unique_ptr<storage::Sweep> resumed_;
  std::function<void(std::string)> done_;
  std::optional<Exchange> exchange_;

  Response response_;
  std::string body_;
  /// What it has told `Context::resize_buffer`.
  std::size_t counted_ = 0;
};

}  // namespace haricot::server::http
