// What reports know of a running server. The engine supplies it.
#pragma once

#include "server/commands/context.hpp"

namespace haricot::server {

/// All zero for a server in memory, but for `segment_size`.
struct StorageFigures {
  bool has_binlog = false;
  std::uint32_t segment_size = 0;
  std::uint32_t oldest_segment = 0;
  std::uint32_t current_segment = 0;
  std::uint64_t records_written = 0;
  std::uint64_t records_moved = 0;
  std::uint64_t file_bytes = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t max_disk = 0;
  const storage::Histogram* sync_times = nullptr;
};

class ReportSource {
 public:
  virtual const Context& context() const = 0;
  virtual storage::WallClock clock() const = 0;
  virtual storage::TimePoint started() const = 0;
  virtual StorageFigures storage_figures() const = 0;
  /// The number of the segment that holds the job's body, or 0.
  virtual std::uint32_t file_of(const storage::Job& job) const = 0;

  storage::Queue& queue() const { return context().queue(); }

 protected:
  ~ReportSource() = default;
};

}  // namespace haricot::server
