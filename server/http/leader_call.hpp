// A node's side of a request that the leader answers. `ForwardedRequest` is the leader's side.
#pragma once

#include "server/engine/engine.hpp"
#include "server/http/envelope.hpp"

namespace haricot::server::http {

/// Destroying it gives up the request, which may take effect all the same.
class LeaderCall final : private RemoteClient {
 public:
  /// Sends a packed request through a node's front. `waiter` is woken when the call has ended.
  LeaderCall(Engine& front, Requester& waiter, std::string request)
      : front_(front),
        waiter_(waiter),
        session_(front.remote()->open(*this, Remote::Kind::request)) {
    session_->add_http(std::move(request));
    session_->send(false);
  }

  /// For a call that has ended. Nothing if the outcome is unknown.
  std::optional<Response> take_response() {
    return envelope::unpack_response(std::move(response_));
  }

 private:
  void answered(std::string response) override {
    response_ = std::move(response);
    front_.wake(waiter_);
  }
  void cut_off() override { front_.wake(waiter_); }
  std::string address() const override { return "HTTP"; }

  Engine& front_;
  Requester& waiter_;
  std::string response_;
  std::unique_ptr<RemoteSession> session_;
};

}  // namespace haricot::server::http
