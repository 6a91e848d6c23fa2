// How far the server is behind with one client, so that the client loses no job to a TTR for it.
#pragma once

#include <optional>
#include <utility>

#include "storage/time.hpp"

namespace haricot::server {

class Lateness {
 public:
  /// Storage holds up the client's reply or its command.
  void note_held_up(storage::TimePoint now) { held_up_since_ = std::min(held_up_since_, now); }
  bool is_held_up_since(storage::TimePoint time) const { return held_up_since_ <= time; }
  std::optional<storage::TimePoint> held_up_since() const {
    return held_up_since_ != storage::never ? std::optional(held_up_since_) : std::nullopt;
  }

  /// It does so no longer. Gives the start of a wait that must not count toward TTRs.
  std::optional<storage::TimePoint> end_wait(storage::TimePoint now) {
    const storage::TimePoint since = std::exchange(held_up_since_, storage::never);
    return since < now - longest_counted_wait ? std::optional(since) : std::nullopt;
  }

  void note_received(std::size_t bytes) {
    // Far more than any inbox holds, and it keeps the count from overflowing.
    constexpr std::int64_t floor = INT32_MIN;
    patience_ = owed_ > 0 ? full_patience : patience_;
    owed_ = static_cast<std::int32_t>(std::max(owed_ - static_cast<std::int64_t>(bytes), floor));
  }

  /// How many more bytes must be received to have all that had arrived when this deadline was first
  /// found to have passed; negative if later ones have been. Only those are owed a turn, so a
  /// client cannot put off its timeout by sending more and more. `unread` is what has arrived by
  /// `now`.
  std::int32_t bytes_owed(storage::TimePoint deadline, storage::TimePoint now, std::size_t unread) {
    if (counted_at_ < deadline) {
      counted_at_ = now;
      owed_ = static_cast<std::int32_t>(unread);
      patience_ = full_patience;
    }
    return owed_;
  }

  /// Whether to go on waiting for a socket to give or take bytes. It may never: the client may not
  /// be reading, or have sent half of a TLS record.
  bool waits_for_socket() {
    patience_ = std::max(patience_ - 1, -1);
    return patience_ >= 0;
  }

 private:
  /// Shorter ones count, or a busy client on a slow disk would never lose a job that it forgot.
  static constexpr storage::Millis longest_counted_wait{500};
  /// In checks. Each is in a later event, and they soon come 100 ms apart.
  static constexpr std::int32_t full_patience = 10;

  storage::TimePoint held_up_since_ = storage::never;
  storage::TimePoint counted_at_;
  std::int32_t owed_ = 0;
  std::int32_t patience_ = 0;
};

}  // namespace haricot::server
