// Time as the tests of a cluster see it, whatever the nodes' clocks say.
#pragma once

#include <chrono>

#include "tests/simulator/dice.hpp"

namespace haricot::test {

using namespace std::chrono_literals;

/// A length of time, or a moment as the time since the run began.
using Time = std::chrono::nanoseconds;

inline constexpr Time forever = Time::max();

inline double seconds(Time time) {
  return std::chrono::duration<double>(time).count();
}

inline Time between(Dice& dice, Time least, Time most) {
  return least + Time(dice.below(static_cast<std::uint64_t>((most - least).count()) + 1));
}

}  // namespace haricot::test
