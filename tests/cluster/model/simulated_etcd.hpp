// Three members around an `EtcdStore`, as a client sees them: they elect a leader, serve only with
// a majority, and may lose a request or its response, or commit it long after it was given up.
#pragma once

#include "server/cluster/etcd/etcd.hpp"
#include "tests/cluster/model/etcd_store.hpp"
#include "tests/cluster/model/route.hpp"

namespace haricot::test {

class SimulatedEtcd {
 public:
  static constexpr std::size_t size = 3;

  enum class Health : std::uint8_t {
    up,
    /// Its calls end, and new ones are refused.
    down,
    /// It takes in requests, and acts on them when it is up again.
    frozen,
    /// It has lost the other members. It still answers `Status`, and its watches fall silent.
    isolated,
  };

  /// What becomes of a transaction that has reached a member.
  enum class Fate : std::uint8_t {
    usual,
    request_lost,
    response_lost,
    /// It commits up to 3 s later.
    late,
    /// It commits at `release_held`.
    held,
  };

  /// Each thing happens one time in so many, or never if that is 0.
  struct Odds {
    /// Any of the three fates that need no script.
    std::uint64_t mishap = 0;
    std::uint64_t watch_lags = 0;
    std::uint64_t watch_is_cancelled = 0;
    std::uint64_t watch_loses_revision = 0;
  };

  explicit SimulatedEtcd(Timeline& timeline);

  Health health(std::size_t member) const { return health_.at(member); }
  void set(std::size_t member, Health health);
  /// Nothing during an election, and without a majority.
  std::optional<std::size_t> leader() const { return leader_; }

  /// For the next transaction that may write.
  void plan(Fate fate) { planned_.push_back(fate); }
  void release_held();
  /// Puts an earlier copy of `store` in its place, and ends all calls.
  void restore(const EtcdStore& backup);

  std::unique_ptr<etcd::Call> call(Route& route, std::shared_ptr<SocketOwner> owner,
                                   std::size_t member, etcd::Method method, std::string request);

  EtcdStore store;
  Odds odds;
  /// The longest that a commit usually takes.
  Time commit_time = 3ms;
  /// The texts of the errors that `store` has given.
  std::vector<std::string> refusals;

 private:
  class Call;
  struct Exchange;
  using Shared = std::shared_ptr<Exchange>;

  struct Watch {
    Shared exchange;
    std::string key;
    std::string end;
    etcd::Revision next = 0;
    bool is_due = false;
  };

  bool serves(std::size_t member) const { return leader_ && health_[member] == Health::up; }
  void elect();
  void resume();
  void end_calls(std::size_t member);

  void receive(const Shared& exchange);
  Fate fate_of(const Exchange& exchange);
  void propose(const Shared& exchange, Time wait);
  void commit(const Shared& exchange);
  std::string status_of(std::size_t member) const;

  void open_watch(const Shared& exchange);
  void wake_watches();
  void feed(Watch& watch);

  Timeline& timeline_;
  std::array<Health, size> health_{};
  std::optional<std::size_t> leader_ = 0;
  bool electing_ = false;
  std::deque<Fate> planned_;
  std::vector<std::weak_ptr<Exchange>> open_;
  /// At a frozen member; at one that waits for a leader; by `Fate::held`.
  std::vector<Shared> unread_;
  std::vector<Shared> uncommitted_;
  std::vector<Shared> held_;
  std::vector<std::shared_ptr<Watch>> watches_;
};

}  // namespace haricot::test
