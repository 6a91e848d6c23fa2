// Owns the tubes: makes them when they are named, drops them when they are idle, and keeps their
// settings, patterns and timers.
#pragma once

#include <memory>

#include "storage/change.hpp"
#include "storage/dispatcher.hpp"
#include "storage/patterns.hpp"
#include "storage/recent_tubes.hpp"
#include "storage/timers.hpp"
#include "storage/tube_order.hpp"
#include "storage/tube_table.hpp"

namespace haricot::storage {

class Tubes {
 public:
  struct DropIfIdle {
    Tubes* tubes;
    void operator()(Tube* tube) const { tubes->drop_if_idle(*tube); }
  };
  /// Drops the tube at the end of the scope, unless something has come to need it.
  using Lease = std::unique_ptr<Tube, DropIfIdle>;

  explicit Tubes(Dispatcher& dispatcher);
  Tubes(const Tubes&) = delete;
  Tubes& operator=(const Tubes&) = delete;

  Tube& default_tube() const { return *default_; }
  Tube* find(std::string_view name) const;
  /// Makes the tube if there is none of that name.
  Lease lease(std::string_view name);
  void drop_if_idle(Tube& tube);

  /// Gives the tube its `Lanes`, if it has none.
  Lanes& need_lanes(Tube& tube);

  /// All that `apply` needs allocated for one change.
  struct Update {
    /// Null for a pattern.
    Lease tube;
    std::unique_ptr<const TubeSettings> settings;
    Pause pause;
    std::optional<Patterns::Revision> patterns;
    std::vector<std::pair<Tube*, Profile::Shared>> profiles;
    /// What the change adds to `with_history`.
    int histories = 0;
  };
  Update prepare(const TubeChanged& change);
  void apply(Update update);
  void end_pause(Tube& tube);
  /// A tube that exists goes to the end of the order.
  void inherit(const TubeCounts& counts);

  /// To be called when the tube's first delayed job may be another.
  void schedule(Tube& tube);
  /// The same for its first buried job.
  void schedule_discard(Tube& tube) {
    if (tube.discard) {
      discards_.set(*tube.discard, tube.next_discard());
    }
  }
  const Timers<DiscardTimer>& discards() const { return discards_; }
  /// Makes its timer due later than it should be, until the next `schedule`.
  void put_off(Tube& tube, TimePoint until) { timers_.set(tube, until); }
  const Timers<Tube>& timers() const { return timers_; }
  Rates& rates() { return rates_; }
  const Rates& rates() const { return rates_; }

  /// What is stored of a tube or a pattern, which need not exist. It is good until the next change.
  TubeChanged stored(std::string_view name) const;
  /// What is in effect on a tube, or would be if it existed; or under a pattern.
  const Profile& profile_for(std::string_view name) const;
  const TubeSettings& settings_for(std::string_view name) const {
    return profile_for(name).settings;
  }
  const Patterns& patterns() const { return patterns_; }

  std::size_t size() const { return by_name_.size(); }
  std::size_t configured() const { return configured_; }
  /// The tubes and patterns that keep a history by a setting of their own.
  std::size_t with_history() const { return with_history_; }
  /// About how much memory they take.
  std::uint64_t footprint() const {
    return size() * allocated_size(sizeof(Tube)) + (size() + order_.departed()) * name_and_node +
           (configured_ + patterns_.size()) * settings_and_profile +
           with_lanes_ * allocated_size(sizeof(Lanes)) + rates_.footprint();
  }

  /// In the order that they were made.
  const TubeOrder::InOrder& in_order() const { return order_.tubes(); }
  const TubeOrder& order() const { return order_; }

  /// These tubes, and those that have lately been dropped.
  const RecentTubes& with_recent() const { return dropped_; }

  /// Passes tubes to `visit` by name, from the first after `last_seen`, until it returns false.
  /// Then `last_seen` is where to go on, whatever comes and goes meanwhile. True at the end.
  bool visit_after(std::string& last_seen, auto visit) const {
    for (auto tube = by_name_.upper_bound(last_seen); tube != by_name_.end(); ++tube) {
      if (!visit(*tube)) {
        last_seen = tube->name;
        return false;
      }
    }
    return true;
  }

 private:
  /// An estimate for a tube's name, its entry in the table and its first heaps.
  static constexpr std::size_t name_and_node = 160;
  static constexpr std::size_t settings_and_profile = 512;

  /// `adopt` needs `prepare_for` first, and allocates nothing.
  void prepare_for(Tube& tube, const Profile& profile);
  void adopt(Tube& tube, Profile::Shared profile);

  Dispatcher& dispatcher_;
  TubeTable<Tube> by_name_;
  TubeOrder order_;
  Timers<Tube> timers_;
  Timers<DiscardTimer> discards_;
  Patterns patterns_;
  ProfilePool profiles_;
  Rates rates_;
  std::size_t with_lanes_ = 0;
  std::size_t configured_ = 0;
  std::size_t with_history_ = 0;
  /// The last that was looked up, since jobs come in runs.
  mutable Tube* recent_ = nullptr;
  Tube* default_ = nullptr;
  RecentTubes dropped_{*this};
};

}  // namespace haricot::storage
