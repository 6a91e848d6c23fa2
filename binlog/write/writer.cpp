#include "binlog/write/writer.hpp"

#include <algorithm>
#include <utility>

namespace haricot::binlog {
namespace {

constexpr std::size_t buffer_size = 256 * 1024;

/// A boundary costs a second frame header, or a stub too short for one.
constexpr std::uint32_t boundary_waste = 2 * frame_header_size;

/// Only a record that spans many segments gets here. It must not use up the descriptors.
constexpr std::size_t max_open_finished = 8;

std::uint32_t usable(std::uint32_t size) {
  return size - segment_header_size - boundary_waste;
}

/// Calls `visit` with the parts of `pieces` that make up `size` bytes from `offset` on.
void visit_range(std::span<const std::string_view> pieces, std::size_t offset, std::size_t size,
                 auto visit) {
  for (const std::string_view piece : pieces) {
    if (offset < piece.size() && size > 0) {
      const std::string_view part = piece.substr(offset, size);
      visit(part);
      size -= part.size();
    }
    offset -= std::min(offset, piece.size());
  }
}

}  // namespace

Writer::Writer(Disk& disk, Salt salt, Position end, const std::vector<SegmentFile>& segments)
    : disk_(disk),
      salt_(salt),
      first_(segments.empty() ? end.segment : segments.front().number),
      end_(end),
      written_(end),
      buffer_(std::make_unique_for_overwrite<char[]>(buffer_size)) {
  for (const SegmentFile& segment : segments) {
    add_spare(segment.size);
    spare_capacity_ -= segment.number < end.segment ? usable(segment.size) : 0;
  }
  if (end.offset > 0) {
    open_current();
  }
}

Writer::Appended Writer::append(std::span<const std::string_view> pieces,
                                storage::JobId highest_id) {
  std::size_t total = 0;
  for (const std::string_view piece : pieces) {
    total += piece.size();
  }
  storage::invariant(frame_header_size + total <= free(), "room in the binlog was not claimed");

  const std::size_t buffer_room = buffer_size - (end_.offset - written_.offset);
  if (frame_header_size + total <=
      std::min<std::size_t>(current_size_ - end_.offset, buffer_room)) {
    const Position start = end_;
    append_whole(pieces, static_cast<std::uint32_t>(total));
    return {start, frame_header_size + total};
  }

  Position start;
  for (std::size_t done = 0; done < total;) {
    if (!frame_fits(end_.offset, current_size_)) {
      begin_segment(highest_id);
    }
    start = done == 0 ? end_ : start;
    const std::size_t room = current_size_ - end_.offset - frame_header_size;
    FrameHeader frame{static_cast<std::uint32_t>(std::min(total - done, room)), done > 0,
                      total - done > room};
    visit_range(pieces, done, frame.size, [&](std::string_view part) {
      frame.payload_checksum = checksum(part, frame.payload_checksum);
    });
    gather(encode(frame, salt_, end_).bytes());
    visit_range(pieces, done, frame.size, [&](std::string_view part) { gather(part); });
    done += frame.size;
  }
  return {start, frame_header_size + total};
}

Position Writer::end_of(Position start, std::uint64_t size) const {
  for (Position at = start;; at = {at.segment + 1, segment_header_size}) {
    const std::uint64_t room = sizes_[at.segment - first_] - at.offset - frame_header_size;
    if (size <= room || at.segment == end_.segment) {
      return {at.segment, static_cast<std::uint32_t>(at.offset + frame_header_size + size)};
    }
    size -= room;
  }
}

// One checksum over the copy is quicker than one for each piece.
void Writer::append_whole(std::span<const std::string_view> pieces, std::uint32_t size) {
  char* const header = &buffer_[end_.offset - written_.offset];
  char* next = header + frame_header_size;
  for (const std::string_view piece : pieces) {
    next += piece.copy(next, piece.size());
  }
  const FrameHeader frame{.size = size, .payload_checksum = checksum({next - size, size})};
  encode(frame, salt_, end_).bytes().copy(header, frame_header_size);
  end_.offset += frame_header_size + size;
}

void Writer::gather(std::string_view bytes) {
  while (!bytes.empty()) {
    if (end_.offset - written_.offset == buffer_size) {
      flush();
    }
    const std::size_t used = end_.offset - written_.offset;
    const std::size_t copied = bytes.copy(&buffer_[used], buffer_size - used);
    end_.offset += static_cast<std::uint32_t>(copied);
    bytes.remove_prefix(copied);
  }
}

void Writer::flush() {
  if (written_ != end_) {
    current_->write(written_.offset, {buffer_.get(), end_.offset - written_.offset});
    written_ = end_;
  }
}

void Writer::open_current() {
  current_ = disk_.open(segment_name(end_.segment), Disk::Mode::write);
  current_size_ = sizes_[end_.segment - first_];
  usable_end_ = current_size_ - boundary_waste;
  spare_capacity_ -= usable(current_size_);
}

void Writer::begin_segment(storage::JobId highest_id) {
  if (current_) {
    flush();
    if (finished_.size() < max_open_finished) {
      finished_.push_back(current_);
    } else {
      current_->sync();
    }
    written_ = end_ = {end_.segment + 1, 0};
  }
  open_current();
  gather(encode(SegmentHeader{end_.segment, current_size_, salt_, highest_id}).bytes());
}

std::vector<std::shared_ptr<File>> Writer::unsynced() const {
  std::vector<std::shared_ptr<File>> files = finished_;
  if (current_) {
    files.push_back(current_);
  }
  return files;
}

std::vector<std::shared_ptr<File>> Writer::take_unsynced() {
  std::vector<std::shared_ptr<File>> files = unsynced();
  finished_.clear();
  return files;
}

void Writer::add_spare(std::uint32_t size) {
  storage::invariant(next_number() < UINT32_MAX, "segment numbers have run out");
  sizes_.push_back(size);
  ++count_by_size_[size];
  largest_size_ = std::max(largest_size_, size);
  file_bytes_ += size;
  capacity_ += usable(size);
  spare_capacity_ += usable(size);
}

SegmentFile Writer::drop_last_spare() {
  const SegmentFile dropped{next_number() - 1, sizes_.back()};
  sizes_.pop_back();
  spare_capacity_ -= usable(dropped.size);
  forget(dropped.size);
  return dropped;
}

SegmentFile Writer::drop_first() {
  const SegmentFile dropped{first_++, sizes_.front()};
  sizes_.pop_front();
  forget(dropped.size);
  return dropped;
}

void Writer::forget(std::uint32_t size) {
  if (--count_by_size_[size] == 0) {
    count_by_size_.erase(size);
  }
  largest_size_ = count_by_size_.empty() ? 0 : count_by_size_.rbegin()->first;
  file_bytes_ -= size;
  capacity_ -= usable(size);
}

}  // namespace haricot::binlog
