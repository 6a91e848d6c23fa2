// Knows what is live in the log and where, so that compaction need not read the disk. A job or a
// tube is live in the segment where its newest whole record starts.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <string>

#include "storage/queue.hpp"

namespace haricot::binlog {

class LiveIndex {
 public:
  explicit LiveIndex(std::uint32_t first_segment) : first_(first_segment) {}

  std::uint64_t live_bytes() const { return live_bytes_; }

  /// No live record is larger.
  std::uint64_t largest() const { return largest_; }

  void add(storage::Job& job, std::uint32_t segment, std::uint64_t size);
  void drop(const storage::Job& job, std::uint64_t size);

  void add_tube(const std::string& name, std::uint32_t segment, std::uint64_t size);
  void drop_tube(const std::string& name);
  /// 0 if nothing is stored of it.
  std::uint64_t size_of_tube(const std::string& name) const;

  bool oldest_is_empty() const { return segments_.empty() || segments_.front().live_records == 0; }
  void drop_oldest();

  /// The name of a tube that is live in the oldest segment, or null.
  const std::string* tube_in_oldest() const;

  /// One step of the search for a job that is live in the oldest segment. Null means not yet.
  storage::Job* seek_job_in_oldest(const storage::Queue& queue);

 private:
  struct IdRange {
    storage::JobId first;
    storage::JobId last;
  };

  struct Segment {
    std::uint64_t live_records = 0;
    std::uint64_t largest = 0;
    /// They cover the jobs that were written here. Ids come in runs, so there are few.
    std::vector<IdRange> ids;
  };

  struct StoredTube {
    std::string name;
    std::uint32_t segment;
    std::uint64_t size;
  };

  Segment& count_in(std::uint32_t segment, std::uint64_t size);

  std::uint32_t first_;
  std::deque<Segment> segments_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t largest_ = 0;

  /// How many id ranges of the oldest segment have been searched.
  std::size_t ranges_done_ = 0;

  /// Oldest first.
  std::list<StoredTube> tubes_;
  std::map<std::string_view, std::list<StoredTube>::iterator> tubes_by_name_;
};

}  // namespace haricot::binlog
