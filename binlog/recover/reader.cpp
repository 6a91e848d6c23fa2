#include "binlog/recover/reader.hpp"

#include <algorithm>

namespace haricot::binlog {

Reader::Reader(Disk& disk, const Checkpoint& checkpoint, Progress progress)
    : disk_(disk),
      salt_(checkpoint.salt),
      progress_(std::move(progress)),
      segments_(list_segments(disk)),
      at_{checkpoint.first_segment, 0},
      end_(at_) {}

std::optional<Reader::Entry> Reader::next() {
  std::optional<Position> start;
  while (const auto frame = read_frame()) {
    const FrameHeader& header = frame->header;
    if (header.continues ? !start && !may_continue_unseen_ : start.has_value()) {
      return stop("the parts of a record are out of order");
    }
    if (!header.continues) {
      start = at_;
      may_continue_unseen_ = false;
      assembled_.clear();
    }
    at_.offset += frame_header_size + header.size;
    if (start && (header.continues || header.is_continued)) {
      assembled_ += frame->payload;
    }
    if (header.is_continued) {
      continue;
    }
    end_ = at_;
    size_at_end_ = segment_size_;
    if (start) {
      return Entry{*start, header.continues ? assembled_ : frame->payload};
    }
  }
  return std::nullopt;
}

std::optional<Reader::Frame> Reader::read_frame() {
  if (!frame_fits(at_.offset, segment_size_) && !enter(at_.segment + (at_.offset > 0 ? 1 : 0))) {
    return std::nullopt;
  }
  const auto header = decode_frame_header(window_.view(at_.offset, frame_header_size), salt_, at_);
  if (!header || header->size > segment_size_ - at_.offset - frame_header_size) {
    return stop(at_.offset + frame_header_size > window_.size() ? "the file ends early"
                                                                : "a record's header is damaged");
  }
  const std::string_view payload = window_.view(at_.offset + frame_header_size, header->size);
  if (payload.size() < header->size) {
    return stop("the file ends in the middle of a record");
  }
  if (checksum(payload) != header->payload_checksum) {
    return stop("a record fails its checksum");
  }
  return Frame{*header, payload};
}

bool Reader::exists(std::uint32_t segment) const {
  return std::binary_search(segments_.begin(), segments_.end(), segment);
}

bool Reader::enter(std::uint32_t segment) {
  at_ = {segment, 0};
  segment_size_ = 0;
  if (!exists(segment)) {
    stop("the segment is missing");
    return false;
  }
  if (progress_) {
    progress_(std::min<std::size_t>(segment - segments_.front(), segments_.size()),
              segments_.size());
  }
  const std::string name = segment_name(segment);
  window_.open(disk_.open(name, Disk::Mode::read));
  const auto header = decode_segment_header(window_.view(0, segment_header_size), disk_.path(name));
  if (!header || header->number != segment || header->salt != salt_) {
    stop(header ? "the segment belongs to another log, or has been renamed"
                : "the segment's header is damaged");
    return false;
  }
  highest_id_ = std::max(highest_id_, header->highest_id);
  segment_size_ = header->size;
  at_.offset = segment_header_size;
  return true;
}

std::nullopt_t Reader::stop(std::string_view cause) {
  flaw_ = {at_, cause};
  return std::nullopt;
}

std::optional<Position> Reader::skip_flaw() {
  may_continue_unseen_ = true;
  while (true) {
    if (exists(at_.segment)) {
      if (segment_size_ == 0) {
        segment_size_ =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(window_.size(), max_segment_size));
      }
      const std::uint64_t data_end =
          std::min<std::uint64_t>(window_.end_of_data(at_.offset), segment_size_);
      for (; at_.offset < data_end && frame_fits(at_.offset, segment_size_); ++at_.offset) {
        if (read_frame()) {
          return at_;
        }
      }
    }
    const auto later = std::upper_bound(segments_.begin(), segments_.end(), at_.segment);
    if (later == segments_.end()) {
      return std::nullopt;
    }
    enter(*later);
  }
}

}  // namespace haricot::binlog
