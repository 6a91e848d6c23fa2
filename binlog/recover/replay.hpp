// Applies records to a queue, and keeps the live of what they leave live.
#pragma once

#include "binlog/format/record.hpp"
#include "binlog/recover/reader.hpp"
#include "binlog/write/live_index.hpp"

namespace haricot::binlog {

class Replay {
 public:
  Replay(storage::Queue& queue, LiveIndex& live, WallClock clock)
      : queue_(queue), live_(live), clock_(clock) {}

  /// Returns the record, or null if the payload is none. A change to a job that is not there does
  /// nothing: compaction has moved that job further on, or it has been deleted.
  const Record* apply(const Reader::Entry& entry);

 private:
  void apply_to_job(const Reader::Entry& entry);
  void apply_to_tube(const Reader::Entry& entry);

  storage::Queue& queue_;
  LiveIndex& live_;
  WallClock clock_;
  Record record_;
};

}  // namespace haricot::binlog
