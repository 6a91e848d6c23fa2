// Appends frames to a run of segments whose space is already allocated.
#pragma once

#include <deque>
#include <map>

#include "binlog/format/segment.hpp"

namespace haricot::binlog {

struct SegmentFile {
  std::uint32_t number = 0;
  std::uint32_t size = 0;
};

/// The run is the finished segments, the current one, and then the spares: files of zeros.
class Writer {
 public:
  /// `segments` is the whole run, without gaps. It may be empty if `end.offset` is 0.
  Writer(Disk& disk, Salt salt, Position end, const std::vector<SegmentFile>& segments);

  struct Appended {
    Position start;
    std::uint64_t size;
  };

  /// Gathers one batch. It must fit in `free()`.
  Appended append(std::span<const std::string_view> pieces, storage::JobId highest_id);

  /// Hands what has been gathered to the kernel.
  void flush();

  /// The files to sync so that all that has been flushed is durable.
  std::vector<std::shared_ptr<File>> unsynced() const;
  /// The same, for a sync that ends the backlog.
  std::vector<std::shared_ptr<File>> take_unsynced();
  /// For a finished segment that another process has written.
  void add_unsynced(std::uint32_t number) {
    finished_.push_back(disk_.open(segment_name(number), Disk::Mode::write));
  }

  Position end() const { return end_; }
  /// Of a batch that has been appended, whose payload has this size.
  Position end_of(Position start, std::uint64_t size) const;
  /// Finished segments that nobody has taken to sync.
  std::size_t backlog() const { return finished_.size(); }

  /// These two count record bytes, less what segment boundaries may waste.
  std::uint64_t capacity() const { return capacity_; }
  std::uint64_t free() const {
    return spare_capacity_ + (end_.offset < usable_end_ ? usable_end_ - end_.offset : 0);
  }

  std::uint32_t first() const { return first_; }
  std::size_t count() const { return sizes_.size(); }
  const std::deque<std::uint32_t>& sizes() const { return sizes_; }
  std::uint32_t next_number() const { return first_ + static_cast<std::uint32_t>(count()); }
  std::uint32_t largest_size() const { return largest_size_; }
  std::uint64_t file_bytes() const { return file_bytes_; }

  void add_spare(std::uint32_t size);
  SegmentFile drop_last_spare();
  /// It must be a finished one.
  SegmentFile drop_first();

 private:
  void open_current();
  void begin_segment(storage::JobId highest_id);
  /// For a record that fits in both the segment and the buffer.
  void append_whole(std::span<const std::string_view> pieces, std::uint32_t size);
  void gather(std::string_view bytes);
  void forget(std::uint32_t size);

  Disk& disk_;
  Salt salt_;

  std::uint32_t first_;
  std::deque<std::uint32_t> sizes_;
  std::map<std::uint32_t, std::size_t> count_by_size_;
  std::uint32_t largest_size_ = 0;
  std::uint64_t file_bytes_ = 0;
  std::uint64_t capacity_ = 0;
  std::uint64_t spare_capacity_ = 0;

  std::shared_ptr<File> current_;
  std::uint32_t current_size_ = 0;
  std::uint32_t usable_end_ = 0;
  std::vector<std::shared_ptr<File>> finished_;

  /// The buffer holds the bytes from `written_` to `end_`, both in the current segment.
  Position end_;
  Position written_;
  std::unique_ptr<char[]> buffer_;
};

}  // namespace haricot::binlog
