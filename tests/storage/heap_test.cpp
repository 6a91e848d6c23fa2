// The heap, in both of its states: sorted, and only heap-ordered.
#include <deque>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "storage/timers.hpp"

namespace haricot::storage {
namespace {

struct Timer {
  std::uint64_t due = 0;
  std::uint32_t timer_position = not_in_heap;
};

TEST(Heap, KeepsTheSmallestOnTopThroughAnyChanges) {
  std::mt19937 random(1);
  std::vector<Timer> timers(300);
  Heap<Timer, ByDue> heap;
  heap.reserve(timers.size());
  std::multiset<std::uint64_t> expected;
  for (int step = 0; step < 10'000; ++step) {
    Timer& timer = step % 4 == 3 && !heap.empty() ? heap.top() : timers[random() % timers.size()];
    const bool inside = timer.timer_position != not_in_heap;
    if (inside) {
      expected.erase(expected.find(timer.due));
    }
    if (inside && random() % 2 == 0) {
      heap.erase(timer);
    } else {
      timer.due = random() % 1000;
      expected.insert(timer.due);
      inside ? heap.update(timer) : heap.push(timer);
    }
    ASSERT_EQ(heap.size(), expected.size());
    ASSERT_TRUE(heap.empty() || heap.top().due == *expected.begin()) << "step " << step;
  }
}

TEST(Heap, KeepsItsItemsAsItGrowsAndShrinks) {
  std::vector<Timer> timers(5000);
  Heap<Timer, ByDue> heap;
  for (std::size_t i = 0; i < timers.size(); ++i) {
    timers[i].due = i * 7919 % timers.size();
    heap.reserve(i + 1);
    heap.push(timers[i]);
  }
  for (std::uint64_t due = 0; due < timers.size(); ++due) {
    ASSERT_EQ(heap.top().due, due);
    heap.erase(heap.top());
    heap.shrink_toward(heap.size());
  }
  EXPECT_TRUE(heap.empty());
}

/// It counts its comparisons.
struct CountedOrder : ByDue {
  static bool before(const Timer& a, const Timer& b) {
    ++comparisons;
    return a.due < b.due;
  }
  static inline std::size_t comparisons = 0;
};

/// A heap beside a set of what it should hold.
class HeapRun : public testing::TestWithParam<std::size_t> {
 protected:
  void push(std::uint64_t due) {
    Timer& timer = timers.emplace_back(Timer{.due = due});
    heap.reserve(heap.size() + 1);
    heap.push(timer);
    expected.insert(due);
  }
  void erase(Timer& timer) {
    expected.erase(expected.find(timer.due));
    heap.erase(timer);
    heap.shrink_toward(heap.size());
  }
  bool pops_the_smallest() {
    const bool is_right = heap.size() == expected.size() && heap.top().due == *expected.begin();
    erase(heap.top());
    return is_right;
  }

  std::deque<Timer> timers;
  Heap<Timer, CountedOrder> heap;
  std::multiset<std::uint64_t> expected;
};

// Long enough to reach the array's end, and the farthest that a top may be from its front.
TEST_P(HeapRun, PassesItemsThatComeInOrder) {
  for (std::uint64_t due = 0; due < 70'000; ++due) {
    push(due);
    ASSERT_TRUE(heap.size() <= GetParam() || pops_the_smallest()) << due;
  }
  while (!heap.empty()) {
    ASSERT_TRUE(pops_the_smallest());
  }
}

TEST_P(HeapRun, TakesDisorderAtAnyPlaceInItsArray) {
  std::mt19937 random(2);
  std::uint64_t due = 1000;
  for (int round = 0; round < 2 + 2000 / static_cast<int>(GetParam() + 10); ++round) {
    for (std::size_t steps = GetParam() + random() % (GetParam() + 9); steps > 0; --steps) {
      push(++due);
      ASSERT_TRUE(heap.size() <= GetParam() || pops_the_smallest());
    }
    Timer& any = *heap.items()[random() % heap.size()];
    if (round % 3 == 0) {
      push(due - random() % 1000);
    } else if (round % 3 == 1) {
      erase(any);
    } else {
      expected.erase(expected.find(any.due));
      expected.insert(any.due = due - random() % 1000);
      heap.update(any);
    }
    push(++due);
    while (!heap.empty()) {
      ASSERT_TRUE(pops_the_smallest()) << "round " << round;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Lengths, HeapRun, testing::Values(1, 7, 63, 1000, 16'383, 16'385));

TEST_F(HeapRun, ComparesOnceForAnItemThatComesInOrder) {
  CountedOrder::comparisons = 0;
  for (std::uint64_t due = 0; due < 5000; ++due) {
    push(due);
    ASSERT_TRUE(heap.size() <= 600 || pops_the_smallest());
  }
  EXPECT_LT(CountedOrder::comparisons, 5000U);
}

TEST_F(HeapRun, GoesAsFarThroughALargeArrayAsAPositionCanTell) {
  heap.reserve(200'000);
  for (std::uint64_t due = 0; due < 70'000; ++due) {
    heap.push(timers.emplace_back(Timer{.due = due}));
    if (due >= 3) {
      ASSERT_EQ(heap.top().due, due - 3);
      heap.erase(heap.top());
    }
  }
}

}  // namespace
}  // namespace haricot::storage
