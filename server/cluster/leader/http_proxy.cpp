#include "server/cluster/leader/http_proxy.hpp"

#include "server/cluster/leader/downstream.hpp"

namespace haricot::server::cluster {

void HttpProxy::run(const message::Round& round, std::string_view /*bytes*/) {
  resume(round, nullptr);
}

void HttpProxy::resume(const message::Round& round, std::unique_ptr<storage::Sweep> sweep) {
  relay_.serve();
  list_as_sweeping();
  request_ = http::ForwardedRequest::make(
      engine(), round.http, std::move(sweep), [this](std::string response) {
        note_.answer.done = 1;
        note_.answer.replies = std::move(response);
        advance_clock();
        const Outcome of_read = request_->shows_jobs() ? Outcome::read : Outcome::local;
        finish(request_->may_change() ? Outcome::change : of_read);
      });
  request_->start();
  // A change must be noted before anything else can happen to this proxy.
  engine().settle();
}

}  // namespace haricot::server::cluster
