// Things that each have at most one deadline, soonest first.
#pragma once

#include <utility>

#include "storage/heap.hpp"
#include "storage/time.hpp"

namespace haricot::storage {

/// Orders things with a timer by when it is due.
struct ByDue {
  static bool before(const auto& a, const auto& b) { return a.due < b.due; }
  static std::uint32_t& position(auto& item) { return item.timer_position; }
};

/// An `Item` has a `due` that starts as `never`, and a `timer_position`.
template <class Item>
class Timers {
 public:
  /// The only call that allocates.
  void make_room_for(std::size_t items) { heap_.reserve(items); }
  void shrink_toward(std::size_t items) { heap_.shrink_toward(items); }

  TimePoint next_due() const { return heap_.empty() ? never : heap_.top().due; }
  Item& first() const { return heap_.top(); }

  void set(Item& item, TimePoint due) {
    const TimePoint before = std::exchange(item.due, due);
    if (due == before) {
      return;
    }
    if (before == never) {
      heap_.push(item);
    } else if (due == never) {
      heap_.erase(item);
    } else {
      heap_.update(item);
    }
  }

 private:
  Heap<Item, ByDue> heap_;
};

}  // namespace haricot::storage
