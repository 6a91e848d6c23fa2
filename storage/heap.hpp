// A 4-ary min-heap of pointers whose items know their position, so any of them can be taken out.
//
// Most items come in order and leave at the top. The array is then sorted, and a sorted array is
// still a heap without its first item. So the heap only moves its start on, and sifts nothing. That
// ends when an item comes or goes out of order, or the heap nearly fills its array or grows past
// `longest_sorted`. It begins again when one item is left.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>
#include <span>
#include <utility>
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
  ~Heap() { free_array(array_, capacity() * sizeof(void*)); }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  Item& top() const { return *array_[start_]; }
  std::span<Item* const> items() const { return {array_ + start_, size_}; }

  // Hints for a heap whose top will soon be taken. Each reads what the one before has fetched.

  void prefetch_array() const {
    if (!empty()) {
      prefetch(static_cast<const void*>(&at(0)), 1);
      prefetch(static_cast<const void*>(&at(size_ / 2)), 1);
      prefetch(static_cast<const void*>(&at(size_ - 1)), 1);
    }
  }
  void prefetch_first_level() const {
    if (!empty()) {
      prefetch(at(0), 1);
    }
    if (is_sorted_ && size_ > 1) {
      prefetch(at(1), 1);
    } else if (!is_sorted_) {
      prefetch(at(size_ - 1), 1);
      prefetch_children(0);
    }
  }
  void prefetch_second_level() const {
    if (!is_sorted_ && size_ > arity + 1) {
      const auto before = [](const Item* a, const Item* b) { return Order::before(*a, *b); };
      Item* const* best = std::min_element(&at(1), &at(1 + arity), before);
      prefetch_children(static_cast<std::size_t>(best - &at(0)));
    }
  }

  void reserve(std::size_t count) {
    while (count > capacity() && !reallocate(std::bit_ceil(count))) {
      const std::new_handler make_room = std::get_new_handler();
      if (make_room == nullptr) {
        throw std::bad_alloc();
      }
      make_room();
    }
  }

  /// Gives memory back if there is room for far more than `count` items.
  void shrink_toward(std::size_t count) {
    if (capacity() > 1024 && count < capacity() / 4) {
      reallocate(capacity() / 2);
    }
  }

  void swap(Heap& other) noexcept {
    std::swap(array_, other.array_);
    std::swap(size_, other.size_);
    std::swap(start_, other.start_);
    std::swap(capacity_bits_, other.capacity_bits_);
    std::swap(is_sorted_, other.is_sorted_);
  }

  template <class By>
  void reorder() {
    forget_order();
    for (std::size_t hole = size_; hole-- > 0;) {
      sift_down<By>(hole, *at(hole));
    }
  }

  template <class By = Order>
  void push(Item& item) {
    const bool goes_last = is_sorted_ && (empty() || !By::before(item, *at(size_ - 1)));
    append(item);
    if (!goes_last) {
      forget_order();
      sift_up<By>(size_ - 1, item);
    }
  }

  /// For an item that is before none of the others.
  void append(Item& item) {
    if (start_ + size_ == capacity()) [[unlikely]] {
      invariant(start_ > 0, "room in a heap was not claimed");
      move_to_front();
    }
    place(size_++, item);
    if (size_ == longest_sorted + 1) [[unlikely]] {
      forget_order();
      move_to_front();
    }
  }

  template <class By = Order>
  void erase(Item& item) {
    const std::size_t hole = std::exchange(Order::position(item), not_in_heap) - start_;
    if (hole == --size_) {
      start_ = empty() ? 0 : start_;
    } else if (hole == 0 && is_sorted_) {
      if (++start_ == UINT16_MAX) [[unlikely]] {
        move_to_front();
      }
    } else {
      forget_order();
      settle<By>(hole, *at(size_));
    }
    is_sorted_ = is_sorted_ || size_ <= 1;
  }

  /// Restores the order after the item's key changed.
  void update(Item& item) {
    forget_order();
    settle<Order>(Order::position(item) - start_, item);
  }

  /// Passes the items to `visit`, smallest first, until it returns false. It must not change the
  /// heap. The cost follows the number visited, and not the size.
  template <class By = Order>
  void visit_in_order(auto visit) const {
    const auto comes_later = [this](std::size_t a, std::size_t b) {
      return By::before(*at(b), *at(a));
    };
    std::vector<std::size_t> frontier(std::min<std::size_t>(size_, 1), 0);
    while (!frontier.empty() && visit(*at(frontier.front()))) {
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
  /// Moving to the array's front writes to every item. For so many, that takes well under a
  /// millisecond.
  static constexpr std::size_t longest_sorted = 16 * 1024;
  static constexpr std::size_t most_moves_per_place = 8;

  std::size_t capacity() const { return (std::size_t{1} << capacity_bits_) / 2; }
  Item*& at(std::size_t index) const { return array_[start_ + index]; }
  /// A single item is sorted whatever has happened.
  void forget_order() { is_sorted_ = size_ <= 1; }

  [[gnu::noinline]] void move_to_front() {
    const std::size_t gained = std::exchange(start_, 0);
    for (std::size_t index = 0; gained > 0 && index < size_; ++index) {
      place(index, *array_[gained + index]);
    }
    // In a nearly full array this would recur every few items, so the start must stop moving.
    if (gained * most_moves_per_place < size_) {
      forget_order();
    }
  }

  /// To a power of two.
  [[gnu::noinline]] bool reallocate(std::size_t new_capacity) {
    if (start_ + size_ > new_capacity) {
      move_to_front();
    }
    void* moved = new_capacity < not_in_heap ? resize_array(array_, capacity() * sizeof(void*),
                                                            new_capacity * sizeof(void*))
                                             : nullptr;
    if (moved != nullptr) {
      array_ = static_cast<Item**>(moved);
      capacity_bits_ = static_cast<std::uint8_t>(std::bit_width(new_capacity));
    }
    return moved != nullptr;
  }

  void prefetch_children(std::size_t parent) const {
    const std::size_t first = parent * arity + 1;
    for (std::size_t child = first; child < std::min<std::size_t>(first + arity, size_); ++child) {
      prefetch(at(child), 1);
    }
  }

  void place(std::size_t index, Item& item) {
    at(index) = &item;
    Order::position(item) = static_cast<std::uint32_t>(start_ + index);
  }

  template <class By>
  void settle(std::size_t hole, Item& item) {
    if (hole > 0 && By::before(item, *at((hole - 1) / arity))) {
      sift_up<By>(hole, item);
    } else {
      sift_down<By>(hole, item);
    }
  }

  template <class By>
  void sift_up(std::size_t hole, Item& item) {
    while (hole > 0 && By::before(item, *at((hole - 1) / arity))) {
      place(hole, *at((hole - 1) / arity));
      hole = (hole - 1) / arity;
    }
    place(hole, item);
  }

  template <class By>
  void sift_down(std::size_t hole, Item& item) {
    for (std::size_t first = hole * arity + 1; first < size_; first = hole * arity + 1) {
      const std::size_t end = std::min<std::size_t>(first + arity, size_);
      std::size_t best = first;
      Item* smallest = at(first);
      for (std::size_t child = first + 1; child < end; ++child) {
        if (By::before(*at(child), *smallest)) {
          best = child;
          smallest = at(child);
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

  Item** array_ = nullptr;
  std::uint32_t size_ = 0;
  /// Where in the array the top is. It is 0 in a heap of more than `longest_sorted` items.
  std::uint16_t start_ = 0;
  /// The `std::bit_width` of the capacity, which is a power of two. 0 means no array.
  std::uint8_t capacity_bits_ = 0;
  /// True only if the items are known to be sorted.
  bool is_sorted_ = true;
};

}  // namespace haricot::storage
