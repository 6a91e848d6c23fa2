// A 4-ary min-heap of pointers whose items know their position, so any of them can be taken out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "storage/allocation.hpp"
#include "storage/invariant.hpp"
#include "storage/prefetch.hpp"

namespace haricot::storage {

inline constexpr std::uint32_t not_in_heap = UINT32_MAX;

/// `Order` gives `before(a, b)` and `position(item)`. Of the calls that change it, only `reserve`
/// allocates, so a state change that has claimed its room cannot fail half way. After `reorder`,
/// the calls that compare must be given that order as `By`.
template <class Item, class Order>
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { free_array(items_, capacity_ * sizeof(void*)); }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  Item& top() const { return *items_[0]; }
  std::span<Item* const> items() const { return {items_, size_}; }

  // Hints for a heap whose top will soon be taken. Each reads what the one before has fetched.

  void prefetch_array() const {
    if (!empty()) {
      prefetch(static_cast<const void*>(items_), 1);
      prefetch(static_cast<const void*>(&items_[size_ / 2]), 1);
      prefetch(static_cast<const void*>(&items_[size_ - 1]), 1);
    }
  }
  void prefetch_first_level() const {
    if (!empty()) {
      prefetch(items_[0], 1);
      prefetch(items_[size_ - 1], 1);
      prefetch_children(0);
    }
  }
  void prefetch_second_level() const {
    if (size_ > arity + 1) {
      const auto before = [](const Item* a, const Item* b) { return Order::before(*a, *b); };
      Item** const best = std::min_element(items_ + 1, items_ + 1 + arity, before);
      prefetch_children(static_cast<std::size_t>(best - items_));
    }
  }

  void reserve(std::size_t count) {
    while (count > capacity_ && !reallocate(std::max<std::size_t>(count, 2 * capacity_))) {
      const std::new_handler make_room = std::get_new_handler();
      if (make_room == nullptr) {
        throw std::bad_alloc();
      }
      make_room();
    }
  }

  /// Gives memory back if there is room for far more than `count` items.
  void shrink_toward(std::size_t count) {
    if (capacity_ > 1024 && count < capacity_ / 4) {
      reallocate(capacity_ / 2);
    }
  }

  void swap(Heap& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  template <class By>
  void reorder() {
    for (std::size_t hole = size_; hole-- > 0;) {
      sift_down<By>(hole, *items_[hole]);
    }
  }

  template <class By = Order>
  void push(Item& item) {
    invariant(size_ < capacity_, "room in a heap was not claimed");
    sift_up<By>(size_++, item);
  }

  /// For an item that is before none of the others.
  void append(Item& item) {
    invariant(size_ < capacity_, "room in a heap was not claimed");
    place(size_++, item);
  }

  template <class By = Order>
  void erase(Item& item) {
    const std::size_t hole = Order::position(item);
    Order::position(item) = not_in_heap;
    if (hole != --size_) {
      settle<By>(hole, *items_[size_]);
    }
  }

  /// Restores the order after the item's key changed.
  void update(Item& item) { settle<Order>(Order::position(item), item); }

  /// Passes the items to `visit`, smallest first, until it returns false. It must not change the
  /// heap. The cost follows the number visited, and not the size.
  template <class By = Order>
  void visit_in_order(auto visit) const {
    const auto comes_later = [this](std::size_t a, std::size_t b) {
      return By::before(*items_[b], *items_[a]);
    };
    std::vector<std::size_t> frontier(std::min<std::size_t>(size_, 1), 0);
    while (!frontier.empty() && visit(*items_[frontier.front()])) {
      const std::size_t first = frontier.front() * arity + 1;
      std::ranges::pop_heap(frontier, comes_later);
      frontier.pop_back();
      for (std::size_t child = first; child < std::min<std::size_t>(first + arity, size_);
           ++child) {
        frontier.push_back(child);
        std::ranges::push_heap(frontier, comes_later);
      }
    }
  }

 private:
  static constexpr std::size_t arity = 4;

  bool reallocate(std::size_t capacity) {
    capacity = std::min<std::size_t>(capacity, not_in_heap);
    void* moved = resize_array(items_, capacity_ * sizeof(void*), capacity * sizeof(void*));
    if (moved != nullptr) {
      items_ = static_cast<Item**>(moved);
      capacity_ = static_cast<std::uint32_t>(capacity);
    }
    return moved != nullptr;
  }

  void prefetch_children(std::size_t parent) const {
    const std::size_t first = parent * arity + 1;
    for (std::size_t child = first; child < std::min<std::size_t>(first + arity, size_); ++child) {
      prefetch(items_[child], 1);
    }
  }

  void place(std::size_t position, Item& item) {
    items_[position] = &item;
    Order::position(item) = static_cast<std::uint32_t>(position);
  }

  template <class By>
  void settle(std::size_t hole, Item& item) {
    if (hole > 0 && By::before(item, *items_[(hole - 1) / arity])) {
      sift_up<By>(hole, item);
    } else {
      sift_down<By>(hole, item);
    }
  }

  template <class By>
  void sift_up(std::size_t hole, Item& item) {
    while (hole > 0 && By::before(item, *items_[(hole - 1) / arity])) {
      place(hole, *items_[(hole - 1) / arity]);
      hole = (hole - 1) / arity;
    }
    place(hole, item);
  }

  template <class By>
  void sift_down(std::size_t hole, Item& item) {
    for (std::size_t first = hole * arity + 1; first < size_; first = hole * arity + 1) {
      const std::size_t end = std::min<std::size_t>(first + arity, size_);
      std::size_t best = first;
      Item* smallest = items_[first];
      for (std::size_t child = first + 1; child < end; ++child) {
        if (By::before(*items_[child], *smallest)) {
          best = child;
          smallest = items_[child];
        }
      }
      if (!By::before(*smallest, item)) {
        break;
      }
      place(hole, *smallest);
      hole = best;
    }
    place(hole, item);
  }

  Item** items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace haricot::storage
