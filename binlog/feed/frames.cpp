#include "binlog/feed/frames.hpp"

#include "binlog/format/fields.hpp"

namespace haricot::binlog {
namespace {

constexpr std::size_t kind_and_size = 5;

/// Frames are gathered in chunks of about this size, each of which is freed once it is consumed.
constexpr std::size_t chunk_size = 64 * 1024;

std::string_view take_up_to(std::string_view& input, std::size_t count) {
  const std::string_view taken = input.substr(0, count);
  input.remove_prefix(taken.size());
  return taken;
}

}  // namespace

void FrameQueue::begin_frame(FrameKind kind, std::size_t size) {
  storage::invariant(size <= UINT32_MAX, "a frame is too large");
  if (chunks_.empty() || chunks_.back().body.bytes || chunks_.back().text.size() >= chunk_size) {
    chunks_.emplace_back();
  }
  FieldWriter<kind_and_size> header;
  header.add(static_cast<std::uint8_t>(kind), static_cast<std::uint32_t>(size));
  chunks_.back().text += header.bytes();
  size_ += kind_and_size + size;
}

void FrameQueue::add(FrameKind kind, std::span<const std::string_view> pieces) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces) {
    size += piece.size();
  }
  begin_frame(kind, size);
  for (const std::string_view piece : pieces) {
    chunks_.back().text += piece;
  }
}

void FrameQueue::add(const storage::SharedBody& body) {
  begin_frame(FrameKind::body, body.size);
  chunks_.back().body = body;
}

std::string_view FrameQueue::front() const {
  if (chunks_.empty()) {
    return {};
  }
  const Chunk& chunk = chunks_.front();
  return consumed_ < chunk.text.size() ? std::string_view(chunk.text).substr(consumed_)
                                       : chunk.body.view().substr(consumed_ - chunk.text.size());
}

void FrameQueue::consume(std::size_t count) {
  consumed_ += count;
  size_ -= count;
  if (!chunks_.empty() && front().empty()) {
    chunks_.pop_front();
    consumed_ = 0;
  }
}

bool FrameReader::read_header(std::string_view& input) {
  header_ += take_up_to(input, kind_and_size - header_.size());
  if (header_.size() < kind_and_size) {
    return false;
  }
  FieldReader fields(header_);
  kind_ = FrameKind{fields.take<std::uint8_t>()};
  missing_ = fields.take<std::uint32_t>();
  header_.clear();
  held_.clear();
  has_failed_ = missing_ > (kind_ == FrameKind::body ? max_body_ : max_size_);
  if (kind_ == FrameKind::body && !has_failed_) {
    body_ = storage::SharedBody::allocate(missing_);
  }
  return !has_failed_;
}

std::optional<FrameReader::Frame> FrameReader::read(std::string_view& input) {
  while (!has_failed_ && (kind_ || read_header(input))) {
    std::string_view bytes = take_up_to(input, missing_);
    if (kind_ == FrameKind::body) {
      bytes.copy(body_.bytes.get() + (body_.size - missing_), bytes.size());
    } else if (!held_.empty() || bytes.size() < missing_) {
      held_ += bytes;
    }
    missing_ -= bytes.size();
    if (missing_ > 0) {
      break;
    }
    if (const FrameKind kind = *std::exchange(kind_, std::nullopt); kind != FrameKind::body) {
      return Frame{kind, held_.empty() ? bytes : held_};
    }
  }
  return std::nullopt;
}

}  // namespace haricot::binlog
