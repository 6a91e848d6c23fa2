// A transaction that is sent to one member after another until one of them answers. It may take
// effect more than once, so it must be a read or have a guard.
//
// A member that is frozen, or has passed a request to a leader that then died, gives no error for
// seconds. So the next member is asked after a short wait, while the earlier calls stay open.
#pragma once

#include "server/cluster/etcd/client.hpp"
#include "server/cluster/etcd/messages.hpp"

namespace haricot::server::etcd {

class Request {
 public:
  /// `expected_bytes` is about how large the response may be. Large ones are given longer.
  Request(Client& client, const TxnRequest& txn, TimePoint now, std::size_t expected_bytes = 0);

  /// Null until there is an answer. That lasts as long as the request.
  const TxnResponse* poll(TimePoint now);
  TimePoint next_deadline() const { return retry_due_; }
  TimePoint began() const { return began_; }

 private:
  struct Try {
    std::unique_ptr<Call> call;
    std::size_t member;
    TimePoint sent;
  };

  void send(TimePoint now);
  Duration pause_after_error() const;

  Client& client_;
  std::string request_;
  Duration patience_;
  TimePoint began_;
  TimePoint retry_due_;
  std::size_t first_member_;
  std::size_t tries_made_ = 0;
  std::vector<Try> open_;
  std::optional<TxnResponse> response_;
};

}  // namespace haricot::server::etcd
