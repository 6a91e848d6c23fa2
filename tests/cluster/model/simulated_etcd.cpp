#include "tests/cluster/model/simulated_etcd.hpp"

#include <algorithm>
#include <utility>

namespace haricot::test {
namespace {

using server::codec::decode;
using server::codec::encode;

/// As the manual sets it. An election takes up to twice as long.
constexpr Time election_timeout = 500ms;
/// After this, a member says that a request has timed out. It may still commit.
constexpr Time request_timeout = 6s;

}  // namespace

/// A call as its member sees it, which may outlast the caller's interest.
struct SimulatedEtcd::Exchange : std::enable_shared_from_this<Exchange> {
  void respond(std::string response) {
    is_over = is_over || method != etcd::Method::watch;
    send([response = std::move(response)](etcd::Call& to) { to.responses.push_back(response); });
  }

  void fail(std::string error) {
    if (!std::exchange(is_over, true)) {
      send([error = std::move(error)](etcd::Call& to) { to.error = error; });
    }
  }

  void send(std::function<void(etcd::Call&)> fill) {
    if (call != nullptr) {
      circuit->send(1, [self = shared_from_this(), fill = std::move(fill)] { self->arrive(fill); });
    }
  }

  void arrive(const std::function<void(etcd::Call&)>& fill) const {
    if (call != nullptr && !call->error) {
      fill(*call);
      owner->wake();
    }
  }

  std::size_t member = 0;
  etcd::Method method{};
  std::string request;
  std::shared_ptr<SocketOwner> owner;
  /// Null once the caller has given up.
  etcd::Call* call = nullptr;
  std::shared_ptr<Circuit> circuit;
  bool is_over = false;
  bool loses_response = false;
};

class SimulatedEtcd::Call final : public etcd::Call {
 public:
  explicit Call(Shared exchange) : exchange_(std::move(exchange)) { exchange_->call = this; }

  ~Call() override {
    exchange_->call = nullptr;
    exchange_->circuit.reset();
  }

 private:
  Shared exchange_;
};

SimulatedEtcd::SimulatedEtcd(Timeline& timeline) : timeline_(timeline) {
  store.on_change = [this] { wake_watches(); };
}

// Members

void SimulatedEtcd::set(std::size_t member, Health health) {
  health_.at(member) = health;
  if (health == Health::down) {
    end_calls(member);
  }
  if (std::ranges::count(health_, Health::up) < 2 || (leader_ == member && health != Health::up)) {
    leader_.reset();
  }
  if (!leader_ && !std::exchange(electing_, true)) {
    timeline_.after(election_timeout, 2 * election_timeout, [this] { elect(); });
  }
  resume();
}

void SimulatedEtcd::elect() {
  electing_ = false;
  while (!leader_ && std::ranges::count(health_, Health::up) >= 2) {
    if (const std::size_t member = timeline_.dice.below(size); health_[member] == Health::up) {
      leader_ = member;
      timeline_.trace("etcd", fmt::format("member {} leads", member));
    }
  }
  resume();
}

void SimulatedEtcd::resume() {
  for (const Shared& exchange : std::exchange(unread_, {})) {
    receive(exchange);
  }
  for (const Shared& exchange : std::exchange(uncommitted_, {})) {
    propose(exchange, 0ms);
  }
  wake_watches();
}

void SimulatedEtcd::end_calls(std::size_t member) {
  for (const auto& each : open_) {
    if (const Shared exchange = each.lock(); exchange && exchange->member == member) {
      exchange->fail("Connection reset by peer");
    }
  }
  std::erase_if(unread_, [&](const Shared& exchange) { return exchange->member == member; });
}

void SimulatedEtcd::restore(const EtcdStore& backup) {
  store = backup;
  for (std::size_t member = 0; member < size; ++member) {
    end_calls(member);
  }
  uncommitted_.clear();
}

// Requests

std::unique_ptr<etcd::Call> SimulatedEtcd::call(Route& route, std::shared_ptr<SocketOwner> owner,
                                                std::size_t member, etcd::Method method,
                                                std::string request) {
  const auto exchange = std::make_shared<Exchange>();
  exchange->member = member;
  exchange->method = method;
  exchange->request = std::move(request);
  exchange->owner = std::move(owner);
  exchange->circuit = route.connect([exchange] {
    exchange->is_over = true;
    exchange->arrive([](etcd::Call& to) { to.error = "Connection reset by peer"; });
  });
  if (!exchange->owner->killed) {
    exchange->circuit->send(0, [this, exchange] { receive(exchange); });
  }
  return std::make_unique<Call>(exchange);
}

void SimulatedEtcd::receive(const Shared& exchange) {
  if (health_[exchange->member] == Health::down) {
    return exchange->fail("Connection refused");
  }
  std::erase_if(open_, [](const auto& each) { return each.expired(); });
  open_.push_back(exchange);
  if (health_[exchange->member] == Health::frozen) {
    return unread_.push_back(exchange);
  }
  if (exchange->method == etcd::Method::status) {
    return exchange->respond(status_of(exchange->member));
  }
  if (exchange->method == etcd::Method::watch) {
    return open_watch(exchange);
  }
  const Fate fate = fate_of(*exchange);
  exchange->loses_response = fate == Fate::response_lost;
  if (fate != Fate::usual || !serves(exchange->member)) {
    timeline_.after(request_timeout,
                    [exchange] { exchange->fail("etcdserver: request timed out"); });
  }
  if (fate == Fate::held) {
    held_.push_back(exchange);
  } else if (fate != Fate::request_lost) {
    propose(exchange, fate == Fate::late ? between(timeline_.dice, 0s, 3s) : 0s);
  }
}

SimulatedEtcd::Fate SimulatedEtcd::fate_of(const Exchange& exchange) {
  if (!planned_.empty() && exchange.method == etcd::Method::txn &&
      may_write(decode<etcd::TxnRequest>(exchange.request).value())) {
    const Fate fate = planned_.front();
    planned_.pop_front();
    return fate;
  }
  if (!serves(exchange.member)) {
    // It is passed to a leader that is gone, or waits for the next.
    return timeline_.dice.pick({Fate::request_lost, Fate::request_lost, Fate::usual});
  }
  return timeline_.happens(odds.mishap)
             ? timeline_.dice.pick({Fate::request_lost, Fate::response_lost, Fate::late})
             : Fate::usual;
}

void SimulatedEtcd::release_held() {
  for (const Shared& exchange : std::exchange(held_, {})) {
    propose(exchange, 0ms);
  }
}

// One that was under way when its member failed may have reached the others.
void SimulatedEtcd::propose(const Shared& exchange, Time wait) {
  timeline_.after(wait + commit_time / 3, wait + commit_time, [this, exchange] {
    const bool is_orphan = leader_ && health_[exchange->member] == Health::down;
    if (serves(exchange->member) || (is_orphan && timeline_.dice.one_in(2))) {
      commit(exchange);
    } else {
      uncommitted_.push_back(exchange);
    }
  });
}

void SimulatedEtcd::commit(const Shared& exchange) {
  try {
    std::string response;
    if (exchange->method == etcd::Method::txn) {
      response = store.transact(exchange->request);
    } else {
      store.compact(decode<etcd::CompactionRequest>(exchange->request).value().revision);
    }
    if (!exchange->loses_response && !exchange->is_over) {
      exchange->respond(std::move(response));
    }
  } catch (const EtcdError& error) {
    timeline_.trace("etcd", refusals.emplace_back(error.what()));
    exchange->fail(error.what());
  }
}

std::string SimulatedEtcd::status_of(std::size_t member) const {
  etcd::StatusResponse status{.header = {member + 1, store.revision()},
                              .version = "3.4.23",
                              .database_bytes = store.database_bytes(),
                              .leader = serves(member) ? *leader_ + 1 : 0};
  if (!serves(member)) {
    status.errors.emplace_back("etcdserver: no leader");
  }
  if (store.out_of_space) {
    status.errors.emplace_back("memberID:1 alarm:NOSPACE ");
  }
  return encode(status);
}

// Watches. They show no deletions, since `etcd::Event` has no way to.

void SimulatedEtcd::open_watch(const Shared& exchange) {
  const auto create = decode<etcd::WatchRequest>(exchange->request).value().create;
  const etcd::Revision start =
      create.start_revision > 0 ? create.start_revision : store.revision() + 1;
  watches_.push_back(std::make_shared<Watch>(
      Watch{exchange, std::string(create.key), std::string(create.end), start}));
  exchange->respond(encode(etcd::WatchResponse{.created = true}));
  wake_watches();
}

void SimulatedEtcd::wake_watches() {
  std::erase_if(watches_, [](const auto& watch) {
    return watch->exchange->call == nullptr || watch->exchange->is_over;
  });
  for (const auto& watch : watches_) {
    if (watch->next <= store.revision() && !std::exchange(watch->is_due, true)) {
      const Time lag = timeline_.happens(odds.watch_lags) ? Time(2s) : commit_time / 3;
      timeline_.after(0ms, lag, [this, watch] { feed(*watch); });
    }
  }
}

void SimulatedEtcd::feed(Watch& watch) {
  watch.is_due = false;
  if (health_[watch.exchange->member] != Health::up || watch.exchange->is_over) {
    return;
  }
  etcd::WatchResponse response;
  response.canceled = watch.next < store.compacted() || timeline_.happens(odds.watch_is_cancelled);
  for (; !response.canceled && watch.next <= store.revision(); ++watch.next) {
    if (watch.next == 1 || timeline_.happens(odds.watch_loses_revision)) {
      continue;
    }
    for (const auto& [key, value] : store.change(watch.next).puts) {
      if (is_in_range(key, watch.key, watch.end)) {
        response.events.push_back({{key, value}});
      }
    }
  }
  if (response.canceled || !response.events.empty()) {
    watch.exchange->respond(encode(response));
    watch.exchange->is_over = response.canceled;
  }
}

}  // namespace haricot::test
