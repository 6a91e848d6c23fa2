// The link between a worker and a tube. Each side keeps its watches in an order of its own, so that
// finding a job or a waiter costs little however many tubes and workers there are.
//
// Each watch is in one of four places, and moves only when it is looked at:
//   unchecked  on its client's list: the tube may have a job to give;
//   ranked     in its client's order of tubes, under a key that is no worse than the tube's next
//              job, and on the tube's list, to be unranked when a better job arrives;
//   parked     in its tube's line, under a ticket that is no later than its client's. The tube
//              has nothing to give, or is on offer;
//   muted      nowhere: its client may take no job from that tube.
// A stale key is put right when it reaches the front. The searches take one step at a time, since
// `Dispatcher` runs each beside another that is quicker when many keys are stale.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "storage/shares.hpp"

namespace haricot::storage {

/// Numbers waits in the order that they began.
using Ticket = std::uint64_t;

using ListHook =
    boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

template <class Item, ListHook Item::* hook>
using List = boost::intrusive::list<Item, boost::intrusive::member_hook<Item, ListHook, hook>,
                                    boost::intrusive::constant_time_size<false>>;

/// What a step of a search gives: nothing while it must go on, and then its find, or null.
template <class Item>
using Found = std::optional<Item*>;

struct Watch {
  enum class Place : std::uint8_t { unchecked, ranked, parked, muted };

  Client* client = nullptr;
  Tube* tube = nullptr;
  /// When ranked, the tube's rank. When parked, the client's ticket as the arrival.
  Rank key;
  /// Orders `list-tubes-watched`.
  std::uint32_t serial = 0;
  Place place = Place::unchecked;
  ListHook tube_hook;
  ListHook list_hook;
  SetHook set_hook;
  SetHook owner_hook;

  bool operator<(const Watch& other) const { return key < other.key; }
};

using WatchList = List<Watch, &Watch::list_hook>;
using WatchOrder =
    boost::intrusive::multiset<Watch,
                               boost::intrusive::member_hook<Watch, SetHook, &Watch::set_hook>,
                               boost::intrusive::constant_time_size<false>>;

struct TubeOf {
  using type = const Tube*;
  type operator()(const Watch& watch) const { return watch.tube; }
};

using WatchesByTube =
    boost::intrusive::set<Watch, boost::intrusive::member_hook<Watch, SetHook, &Watch::owner_hook>,
                          boost::intrusive::key_of_value<TubeOf>>;

/// A tube's side of its watches.
class Watchers {
 public:
  std::size_t size() const { return size_; }
  /// Leaves out the muted.
  std::size_t count_entitled() const { return size_ - muted_; }
  /// For a client that has no `Watches` yet.
  void count_in() { ++size_; }
  void count_out() { --size_; }

  bool any_parked() const { return !parked_.empty(); }
  std::size_t count_waiting() const;

  /// To be called when the tube's rank is better than before, and before its ranking changes.
  void unrank_all();

  /// A step toward the parked client that has waited longest, while the tube has a job to give.
  /// Null means that nobody is parked any more.
  Found<Client> seek_waiter();

 private:
  friend class Watches;

  List<Watch, &Watch::tube_hook> all_;
  WatchOrder parked_;
  WatchList ranked_;
  std::uint32_t size_ = 0;
  std::uint32_t muted_ = 0;
};

/// A client's side of its watches. It owns them, and all must be removed before it goes.
class Watches {
 public:
  std::size_t size() const { return by_tube_.size(); }
  bool contains(const Tube& tube) const { return by_tube_.find(&tube) != by_tube_.end(); }
  Tube& any() const { return *by_tube_.begin()->tube; }

  /// Its sources are the tubes whose watches are not muted.
  bool has_source(const Tube& tube) const;
  bool has_any_source() const { return muted_ < size(); }
  void for_each_source(auto visit) const {
    for (const Watch& watch : by_tube_) {
      if (watch.place != Watch::Place::muted) {
        visit(*watch.tube);
      }
    }
  }

  /// In the order that they were added. Of more than `most`, it gives any.
  std::vector<const Tube*> tubes(std::size_t most = SIZE_MAX) const;

  void add(Client& client, Tube& tube);
  void remove(Tube& tube);
  /// Mutes those that `Worker::may_work_on` denies, and no others. True if that changed any.
  bool review_rights();

  /// A step toward the best job that the sources of one ranking have to give, leaving out `except`.
  /// Tubes without one get this client in line under `ticket`, the one that it will have if it now
  /// waits. With one tube, it may give a job of the other ranking.
  Found<Job> seek_job(Ranking ranking, const Tube* except, Ticket ticket);

  bool all_parked() const {
    return unchecked_.empty() && std::ranges::all_of(ranked_, &WatchOrder::empty);
  }
  /// For a client that waits under this ticket, and has a watch that is not parked. Gives its tube.
  Tube& park_one(Ticket ticket);
  /// For a client that does not wait. Its next search looks at the tube, if it watches that.
  void unpark(const Tube& tube);

  /// For `twin_of`: a job has been taken from its worker, which has reserved none since.
  bool has_lost_a_job = false;
  /// For `Shares`.
  Floor floor;
  /// For `ReadyTubes`: whether its order found this worker's last job.
  ForEachRanking<bool> is_served_by_shared_order{};

 private:
  friend class Watchers;

  /// Up to so many, `by_tube_` is as quick as `index_`.
  static constexpr std::size_t few_tubes = 32;

  void add_to_index(const Tube& tube);
  void count_muted(Watch& watch, std::uint32_t step);

  bool review_right(Watch& watch);
  void take_out(Watch& watch);
  void uncheck(Watch& watch);
  void park(Watch& watch, Ticket ticket);
  void file(Watch& watch, Ticket ticket);

  WatchesByTube by_tube_;
  /// The same tubes. Null until there are more than a few.
  std::unique_ptr<boost::unordered_flat_set<const Tube*>> index_;
  WatchList unchecked_;
  ForEachRanking<WatchOrder> ranked_;
  std::uint32_t serials_ = 0;
  std::uint32_t muted_ = 0;
};

}  // namespace haricot::storage
