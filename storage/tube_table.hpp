// Owns some tubes, finds one by its name, and goes through them in the order of their names.
#pragma once

#include "storage/name_index.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {

/// `Item` is `Tube`, or derives from it.
template <class Item>
class TubeTable {
 public:
  std::size_t size() const { return index_.size(); }
  Item* find(std::string_view name) const { return index_.find(name); }

  auto lower_bound(std::string_view name) { return in_order_.lower_bound(name); }
  auto upper_bound(std::string_view name) const { return in_order_.upper_bound(name); }
  auto end() const { return in_order_.end(); }

  Item& add(std::unique_ptr<Item> fresh) {
    Item& tube = index_.add(std::move(fresh));
    in_order_.insert(tube);
    return tube;
  }
  void remove(Item& tube) {
    in_order_.erase(in_order_.iterator_to(tube));
    index_.remove(tube);
  }

 private:
  struct NameOf {
    using type = std::string_view;
    type operator()(const Tube& tube) const { return tube.name; }
  };

  NameIndex<std::unique_ptr<Item>> index_;
  boost::intrusive::multiset<Tube, boost::intrusive::member_hook<Tube, SetHook, &Tube::name_hook>,
                             boost::intrusive::key_of_value<NameOf>,
                             boost::intrusive::constant_time_size<false>>
      in_order_;
};

}  // namespace haricot::storage
