// Owns all jobs, and finds them by id.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "storage/job.hpp"

namespace haricot::storage {

/// Ids are issued in order, so neighbours share a page: a bitmap and a packed array. That costs
/// about 9 bytes a job, never rehashes, and walks in id order.
class JobIndex {
 public:
  JobIndex() = default;
  JobIndex(const JobIndex&) = delete;
  JobIndex& operator=(const JobIndex&) = delete;
  ~JobIndex();

  Job* find(JobId id) const;

  /// The job with the smallest id that is `id` or more.
  Job* find_from(JobId id) const;

  /// The id must be free.
  Job& insert(Job::Owner job);

  /// Destroys the job.
  void erase(Job& job);

 private:
  struct Page {
    std::uint64_t present = 0;
    std::vector<Job*> jobs;
  };
  using Pages = std::map<std::uint64_t, Page>;

  /// The first page with this number or a higher one.
  Pages::iterator seek(std::uint64_t page_number) const;

  /// Only the last page may be empty: a queue that keeps up would else make one for every job.
  mutable Pages pages_;
  mutable Pages::iterator recent_ = pages_.end();
};

}  // namespace haricot::storage
