// Holds tubes to their `rate` and `burst`, with a token bucket for each. A full bucket is not kept.
// Any other is, also while its tube is gone. No change tells of them, so a copy begins with none.
#pragma once

#include <map>
#include <string>

#include "storage/patterns.hpp"
#include "storage/timers.hpp"

namespace haricot::storage {

struct Tube;

struct Bucket {
  /// Null while there is no tube of that name.
  Tube* tube = nullptr;
  /// It has less than one token.
  bool is_empty = false;
  /// For one token to come, and for all but one of a full bucket.
  Duration interval{0};
  Duration slack{0};
  TimePoint full_at;

  std::string_view name;
  /// When it has a token again, or else is full.
  TimePoint due = never;
  std::uint32_t timer_position = not_in_heap;
};

class Rates {
 public:
  /// For a tube that has a rate, ahead of `take_token`. It is all that allocates.
  void prepare(Tube& tube, TimePoint now);
  void take_token(Bucket& bucket);

  /// For a tube that is new, or has new settings. What it owes stays the same number of tokens.
  void configure(Tube& tube);
  /// The same for the tubes that are gone, after a change to this pattern.
  void configure_absent(std::string_view pattern, const Patterns& patterns);

  bool empty() const { return buckets_.empty(); }
  TimePoint next_due() const { return timers_.next_due(); }
  void set_time(TimePoint now) { now_ = now; }
  /// For the bucket that is due. Gives its tube if that has a token again.
  Tube* expire_first();

  /// About how much memory they take.
  std::uint64_t footprint() const { return buckets_.size() * bucket_and_name; }

 private:
  static constexpr std::size_t bucket_and_name = 192;

  void configure(Bucket& bucket, const TubeSettings& settings);
  void schedule(Bucket& bucket);
  void drop(Bucket& bucket);

  std::map<std::string, Bucket, std::less<>> buckets_;
  Timers<Bucket> timers_;
  TimePoint now_;
};

}  // namespace haricot::storage
