// Decides how long the next commit waits for the clients that the last one has just answered.
//
// Busy clients send again as soon as they have their answers. If the next commit left at once, they
// would just miss it, and settle into two halves that take turns and each wait for two commits.
#pragma once

#include "storage/time.hpp"

namespace haricot::server::cluster {

class Gathering {
 public:
  /// A commit that took so long has just let out so many answers. The wait is no longer than that
  /// commit, since missing the next one would cost no more.
  void begin(storage::TimePoint now, storage::Duration took, std::size_t answers) {
    const storage::Duration longest = std::min<storage::Duration>(took, longest_wait);
    expected_ = answers;
    longest_gap_ = longest / 2;
    limit_ = now + longest;
    end_ = now + longest_gap_;
  }

  /// So many rounds have come since the last call.
  void count(storage::TimePoint now, std::size_t rounds) {
    if (rounds > 0 && now < end_) {
      expected_ -= std::min(expected_, rounds);
      end_ = std::min(now + longest_gap_, limit_);
    }
  }

  /// It is over once as many rounds have come as were answered, or they have stopped coming.
  storage::TimePoint end() const { return expected_ > 0 ? end_ : storage::TimePoint::min(); }

 private:
  static constexpr storage::Millis longest_wait{4};

  std::size_t expected_ = 0;
  storage::Duration longest_gap_{0};
  storage::TimePoint limit_;
  storage::TimePoint end_;
};

}  // namespace haricot::server::cluster
