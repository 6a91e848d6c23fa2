// The keys that stay taken after their jobs have been deleted. They keep no tube alive.
#pragma once

#include <map>

#include <boost/intrusive/set.hpp>

#include "storage/change.hpp"
#include "storage/job.hpp"
#include "storage/timers.hpp"

namespace haricot::storage {

struct KeptKey {
  /// Its tube and its key.
  using Name = std::pair<std::string_view, std::string_view>;

  Name name() const {
    return {std::string_view(text).substr(0, tube_size), std::string_view(text).substr(tube_size)};
  }
  KeyKept stored() const { return {id, name().first, name().second, due}; }

  JobId id{};
  /// Both parts of its name.
  std::string text;
  std::size_t tube_size = 0;
  Location location{};
  std::uint32_t timer_position = not_in_heap;
  TimePoint due = never;
  SetHook hook;
};

class KeptKeys {
 public:
  /// All that `add` needs allocated.
  using Prepared = std::map<JobId, KeptKey>;
  Prepared prepare(const KeyKept& kept);
  /// It replaces any with that id.
  KeptKey& add(Prepared prepared);
  void remove(KeptKey& key);

  bool empty() const { return by_id_.empty(); }
  std::size_t size() const { return by_id_.size(); }
  std::uint64_t footprint() const { return footprint_; }
  const Timers<KeptKey>& timers() const { return timers_; }

  KeptKey* find(JobId id) const;
  /// The one with the smallest id that is `id` or more.
  KeptKey* find_from(JobId id) const;
  KeptKey* find(std::string_view tube, std::string_view key) const;

 private:
  struct NameOf {
    using type = KeptKey::Name;
    type operator()(const KeptKey& key) const { return key.name(); }
  };

  /// Whoever finds one may note its location, as with a job.
  mutable std::map<JobId, KeptKey> by_id_;
  /// A copy that is made of a snapshot's slices may have one name twice, for a while.
  mutable boost::intrusive::multiset<
      KeptKey, boost::intrusive::member_hook<KeptKey, SetHook, &KeptKey::hook>,
      boost::intrusive::key_of_value<NameOf>>
      by_name_;
  Timers<KeptKey> timers_;
  std::uint64_t footprint_ = 0;
};

}  // namespace haricot::storage
