#include "binlog/recover/reader.hpp"

#include <algorithm>

namespace haricot::binlog {
namespace {

constexpr std::string_view fails_checksum = "a record fails its checksum";

}  // namespace

Reader::Reader(Disk& disk, const Checkpoint& checkpoint, Progress progress)
    : disk_(disk),
      checkpoint_(checkpoint),
      progress_(std::move(progress)),
      segments_(list_segments(disk)),
      at_{checkpoint.first_segment, 0},
      end_(at_) {
  window_.pass_bad_pages();
}

// Nearly every record is one sound frame, which needs none of the care that `read_record` takes.
[[gnu::flatten]] std::optional<Reader::Entry> Reader::next() {
  const Position start = at_;
  if (frame_fits(start.offset, segment_size_)) [[likely]] {
    const std::optional<Frame> frame = read_frame_here();
    if (frame && frame->passes_checksum && !frame->header.continues && !frame->header.is_continued)
        [[likely]] {
      at_ = end_ = {start.segment, start.offset + frame_header_size + frame->header.size};
      size_at_end_ = segment_size_;
      may_continue_unseen_ = false;
      return Entry{start, frame->payload};
    }
  }
  return next_of_any_kind();
}

[[gnu::noinline]] std::optional<Reader::Entry> Reader::next_of_any_kind() {
  do {
    if (std::optional<Entry> entry = read_record()) {
      return entry;
    }
  } while (pass_known_damage());
  window_.rethrow_failure_past(flaw_.at.offset);
  return std::nullopt;
}

std::optional<Reader::Frame> Reader::next_frame(bool is_within_record) {
  const std::optional<Frame> frame = read_frame();
  if (!frame) {
    return std::nullopt;
  }
  if (!frame->passes_checksum && at_ >= checkpoint_.synced) {
    return stop(fails_checksum);
  }
  if (frame->header.continues ? !is_within_record && !may_continue_unseen_ : is_within_record) {
    return stop("the parts of a record are out of order");
  }
  return frame;
}

// The end of a record whose beginning is gone is of no use, so its checksum does not matter.
std::optional<Reader::Entry> Reader::read_record() {
  std::optional<Position> start;
  std::optional<Position> bad;
  while (const auto frame = next_frame(start.has_value())) {
    const FrameHeader& header = frame->header;
    if (!header.continues) {
      start = at_;
      may_continue_unseen_ = false;
      assembled_.clear();
    }
    if (start && !bad && !frame->passes_checksum) {
      bad = at_;
    }
    at_.offset += frame_header_size + header.size;
    const bool is_whole = !header.continues && !header.is_continued;
    if (start && !is_whole) {
      assembled_ += frame->payload;
    }
    if (header.is_continued) {
      continue;
    }
    const std::string_view payload = is_whole ? frame->payload : assembled_;
    if (bad && !has_sound_head(payload)) {
      break;
    }
    end_ = at_;
    size_at_end_ = segment_size_;
    if (start) {
      return Entry{*start, payload, bad.has_value()};
    }
  }
  return bad && seek(*bad) ? stop(fails_checksum) : std::nullopt;
}

[[gnu::noinline]] bool Reader::pass_known_damage() {
  const Position flaw = flaw_.at;
  if (end_ >= checkpoint_.synced) {
    return false;
  }
  if (!known_damage_) {
    known_damage_ = find_damage_records();
  }
  const auto range = std::ranges::find_if(
      *known_damage_, [&](const DamagedRange& each) { return each.contains(flaw); });
  if (range == known_damage_->end() || !seek(range->to)) {
    return false;
  }
  end_ = at_;
  size_at_end_ = segment_size_;
  return true;
}

// It stops where the log does, since a record behind a torn tail says nothing.
std::vector<DamagedRange> Reader::find_damage_records() const {
  std::vector<DamagedRange> found;
  Reader scout(disk_, checkpoint_, nullptr);
  scout.seek(flaw_.at);
  while (scout.at_ < checkpoint_.synced) {
    if (scout.skip_flaw().value_or(checkpoint_.synced) >= checkpoint_.synced &&
        !scout.seek(checkpoint_.synced)) {
      break;
    }
    while (const std::optional<Entry> entry = scout.read_record()) {
      if (const std::optional<DamagedRange> range = decode_damage(entry->payload)) {
        found.push_back(*range);
      }
    }
  }
  return found;
}

bool Reader::seek(Position to) {
  if ((to.segment != at_.segment || segment_size_ == 0) && !enter(to.segment)) {
    return false;
  }
  at_.offset = std::max(to.offset, segment_header_size);
  return true;
}

std::optional<Reader::Frame> Reader::read_frame() {
  if (!frame_fits(at_.offset, segment_size_) && !enter(at_.segment + (at_.offset > 0 ? 1 : 0))) {
    return std::nullopt;
  }
  return read_frame_here();
}

std::optional<Reader::Frame> Reader::read_frame_here() {
  const auto header =
      decode_frame_header(window_.view(at_.offset, frame_header_size), checkpoint_.salt, at_);
  if (!header || header->size > segment_size_ - at_.offset - frame_header_size) {
    return stop(at_.offset + frame_header_size > window_.size() ? "the file ends early"
                                                                : "a record's header is damaged");
  }
  const std::string_view payload = window_.view(at_.offset + frame_header_size, header->size);
  if (payload.size() < header->size) {
    return stop("the file ends in the middle of a record");
  }
  return Frame{*header, payload, checksum(payload) == header->payload_checksum};
}

bool Reader::exists(std::uint32_t segment) const {
  return std::binary_search(segments_.begin(), segments_.end(), segment);
}

[[gnu::noinline]] bool Reader::enter(std::uint32_t segment) {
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
  if (!header || header->number != segment || header->salt != checkpoint_.salt) {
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
        if (const auto frame = read_frame(); frame && frame->passes_checksum) {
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
