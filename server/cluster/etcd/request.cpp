#include "server/cluster/etcd/request.hpp"

namespace haricot::server::etcd {
namespace {

using namespace std::chrono_literals;

/// A commit takes milliseconds, and an election a second or so.
constexpr Duration least_patience = 250ms;
constexpr Duration patience_per_byte = 250ns;
/// After this it is no mere election, and asking often only adds to etcd's load.
constexpr Duration long_outage = 5s;
constexpr Duration pause_in_long_outage = 1s;
/// etcd gives up on a request after about as long.
constexpr Duration longest_try = 7s;

}  // namespace

Request::Request(Client& client, const TxnRequest& txn, TimePoint now, std::size_t expected_bytes)
    : client_(client),
      request_(codec::encode(txn)),
      patience_(least_patience +
                patience_per_byte * static_cast<std::int64_t>(request_.size() + expected_bytes)),
      began_(now),
      first_member_(client.preferred()) {
  send(now);
}

void Request::send(TimePoint now) {
  Members& members = client_.members();
  const std::size_t member = (first_member_ + tries_made_++) % members.size();
  open_.push_back({members.call(member, Method::txn, request_), member, now});
  retry_due_ = now + std::max(patience_, now - began_ > long_outage ? pause_in_long_outage : 0s);
}

Duration Request::pause_after_error() const {
  if (tries_made_ < client_.members().size()) {
    return 0s;
  }
  return open_.back().sent - began_ > long_outage ? pause_in_long_outage : 100ms;
}

const TxnResponse* Request::poll(TimePoint now) {
  for (const Try& each : open_) {
    Call& call = *each.call;
    if (!call.responses.empty()) {
      if ((response_ = codec::decode<TxnResponse>(call.responses.front()))) {
        client_.note_answer(each.member);
        return &*response_;
      }
      call.error = "its answer is not etcd's";
    }
    if (call.error) {
      client_.note_error(each.member, *call.error, now);
      retry_due_ = std::min(retry_due_, now + pause_after_error());
    }
  }
  std::erase_if(open_, [&](const Try& each) {
    return each.call->error || now - each.sent > longest_try + patience_;
  });
  if (now >= retry_due_) {
    send(now);
  }
  return nullptr;
}

}  // namespace haricot::server::etcd
