// Finds items by their `name`, with about one visit to an item however many there are.
#pragma once

#include <string_view>

#include <boost/unordered/unordered_flat_set.hpp>

#include "storage/prefetch.hpp"

namespace haricot::storage {

/// `Pointer` is a plain pointer, or one that owns the item. A name must not change while it is
/// here.
template <class Pointer>
class NameIndex {
 public:
  using Item = typename std::pointer_traits<Pointer>::element_type;

  std::size_t size() const { return entries_.size(); }

  Item* find(std::string_view name) const {
    const auto entry = entries_.find(key_of(name));
    return entry != entries_.end() ? std::to_address(entry->item) : nullptr;
  }
  void for_each(auto visit) const {
    for (const Entry& entry : entries_) {
      visit(*entry.item);
    }
  }

  /// No other may have its name.
  Item& add(Pointer item) {
    const std::size_t hash = key_of(item->name).hash;
    return *entries_.insert({hash, std::move(item)}).first->item;
  }

  /// A large table goes with its last item.
  void remove(const Item& item) {
    entries_.erase(entries_.find(key_of(item.name)));
    if (entries_.empty() && entries_.bucket_count() > slots_worth_keeping) {
      decltype(entries_)().swap(entries_);
    }
  }

 private:
  static constexpr std::size_t slots_worth_keeping = 4096;

  /// With the hash, so that the table can grow without visiting every item.
  struct Entry {
    std::size_t hash;
    Pointer item;
  };
  struct Key {
    std::size_t hash;
    std::string_view name;
  };
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const auto& key) const { return key.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Entry& a, const Entry& b) const { return a.item == b.item; }
    bool operator()(const Key& a, const Entry& b) const {
      if (a.hash != b.hash) {
        return false;
      }
      // The rest of the item will be needed, and can come while its name does.
      prefetch(std::to_address(b.item), sizeof(Item));
      return a.name == b.item->name;
    }
  };

  static Key key_of(std::string_view name) { return {std::hash<std::string_view>()(name), name}; }

  boost::unordered_flat_set<Entry, Hash, Equal> entries_;
};

}  // namespace haricot::storage
