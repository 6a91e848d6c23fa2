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

  /// It does so no longer. Gives the start of a wait that must not count toward TTRs.
  std::optional<storage::TimePoint> end_wait(storage::TimePoint now) {
    const storage::TimePoint since = std::exchange(held_up_since_, storage::never);
    return since < now - longest_counted_wait ? std::optional(since) : std::nullopt;
  }

  void note_received(std::size_t bytes) {
    received_ += static_cast<std::uint32_t>(bytes);
    checks_without_read_ = 0;
  }

  /// How many more bytes must be received to have all that had arrived when this deadline was first
  /// found to have passed; negative if later ones have been. Only those are owed a turn, so a
  /// client cannot put off its timeout by sending more and more. `unread` is what has arrived by
  /// `now`.
  std::int32_t bytes_owed(storage::TimePoint deadline, storage::TimePoint now, std::size_t unread) {
    if (counted_at_ < deadline) {
      counted_at_ = now;
      checks_without_read_ = 0;
      arrived_ = received_ + static_cast<std::uint32_t>(unread);
    }
    return static_cast<std::int32_t>(arrived_ - received_);
  }

  /// Whether to go on waiting for those bytes to be read. Under TLS some of them may never reach
  /// the session, such as half of a record.
  bool waits_for_read() { return ++checks_without_read_ <= max_checks_without_read; }

 private:
  /// Shorter ones count, or a busy client on a slow disk would never lose a job that it forgot.
  static constexpr storage::Millis longest_counted_wait{500};
  /// Each check is in a later event, and they soon come 100 ms apart.
  static constexpr std::uint32_t max_checks_without_read = 10;

  storage::TimePoint held_up_since_ = storage::never;
  storage::TimePoint counted_at_;
  /// Both count from the connection's start, and wrap around.
  std::uint32_t received_ = 0;
  std::uint32_t arrived_ = 0;
  std::uint32_t checks_without_read_ = 0;
};

}  // namespace haricot::server
