// What the actors of one run share.
#pragma once

#include "tests/simulator/dice.hpp"
#include "tests/simulator/history.hpp"
#include "tests/simulator/sequence/request_maker.hpp"

namespace haricot::test {

/// Hears a reply's status word, and its first number.
using Reaction = std::function<void(std::string_view, std::uint64_t)>;

struct Stage {
  Dice dice;
  History history;
  std::size_t largest_body = 0;
  /// Out of 100 commands.
  std::size_t put_share = 0;
  /// Actors may keep back the end of what they send, and leave replies unread.
  bool is_slow = false;
  /// They also search, mend and report, and turn the history on. Format 1 has no records for that.
  bool repairs = false;
  /// They also use patterns, weights, rates, lanes and order. Format 1 has none of those.
  bool has_tenants = false;
  /// Set if they also use expiry, keys, groups and schedules. Nor has it any of those.
  std::optional<RequestMaker> sequence;
  /// Whether the wall clock is set now and then.
  bool steps_clock = false;
  /// Makes bodies, texts and settings unique.
  std::uint32_t serial = 0;
  std::uint64_t acknowledged_puts = 0;
  std::uint64_t refused_puts = 0;
};

}  // namespace haricot::test
