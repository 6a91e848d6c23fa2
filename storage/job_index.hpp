// Owns jobs, live or finished, and finds them by id.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "storage/job.hpp"

namespace haricot::storage {

/// Ids are issued in order, so neighbours share a page: a bitmap and a packed array. That costs
/// about 9 bytes a job, never rehashes, and walks in id order.
template <class Item>
class IdIndex {
 public:
  IdIndex() = default;
  IdIndex(const IdIndex&) = delete;
  IdIndex& operator=(const IdIndex&) = delete;
  ~IdIndex();

  Item* find(JobId id) const;

  /// The job with the smallest id that is `id` or more.
  Item* find_from(JobId id) const;
  /// The job that is so many further on than this one, or null if that is not near.
  Item* find_ahead_of(const Item& job, std::size_t distance) const;

  /// The id must be free.
  Item& insert(typename Item::Owner job);

  /// Destroys the job that has this id. It allocates nothing.
  Item& replace(typename Item::Owner job);
  /// Destroys the job.
  void erase(Item& job);

 private:
  struct Page {
    std::uint64_t present = 0;
    std::vector<Item*> jobs;
  };
  using Pages = std::map<std::uint64_t, Page>;

  /// The first page with this number or a higher one.
  typename Pages::iterator seek(std::uint64_t page_number) const;

  /// Only the last page may be empty: a queue that keeps up would else make one for every job.
  mutable Pages pages_;
  mutable typename Pages::iterator recent_ = pages_.end();
};

using JobIndex = IdIndex<Job>;

}  // namespace haricot::storage
