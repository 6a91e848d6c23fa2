// A stream of bytes as frames: a kind in one byte, a size in four, and that many bytes. Neither end
// copies a large body in one piece.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "storage/shared_body.hpp"

namespace haricot::binlog {

/// Whoever owns a stream may give other values a meaning.
enum class FrameKind : std::uint8_t {
  /// Records, as in a batch of the log.
  changes = 1,
  /// The body of the job in the next frame of changes, which has none of its own.
  body = 2,
};

/// Frames on their way out. If adding one throws, the stream is broken.
class FrameQueue {
 public:
  void add(FrameKind kind, std::span<const std::string_view> pieces);
  void add(FrameKind kind, std::string_view bytes = {}) { add(kind, {&bytes, 1}); }
  /// It shares the block until that has been consumed.
  void add(const storage::SharedBody& body);

  std::uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// Some of the first bytes, or none if it is empty. Good until the queue changes.
  std::string_view front() const;
  /// No more than `front` has.
  void consume(std::size_t count);
  void clear() noexcept {
    chunks_.clear();
    consumed_ = size_ = 0;
  }

 private:
  /// The body, if there is one, follows the text.
  struct Chunk {
    std::string text;
    storage::SharedBody body;
  };

  void begin_frame(FrameKind kind, std::size_t size);

  std::deque<Chunk> chunks_;
  /// Of the first chunk.
  std::size_t consumed_ = 0;
  std::uint64_t size_ = 0;
};

class FrameReader {
 public:
  struct Frame {
    FrameKind kind;
    /// Good until the next call, and as long as the input is.
    std::string_view bytes;
  };

  /// It fails at a frame of more than `max_size` bytes, or a body of more than `max_body`.
  FrameReader(std::size_t max_size, std::size_t max_body)
      : max_size_(max_size), max_body_(max_body) {}

  /// Takes bytes off `input` up to the end of the next frame, or all if that is not in sight. It
  /// gives no frame for a body, but keeps it for `take_body`.
  std::optional<Frame> read(std::string_view& input);
  /// The body that came before the last frame. It has no bytes if none did.
  storage::SharedBody take_body() { return std::exchange(body_, {}); }

  bool has_failed() const { return has_failed_; }
  bool is_between_frames() const { return !kind_ && header_.empty() && !body_.bytes; }

 private:
  bool read_header(std::string_view& input);

  std::size_t max_size_;
  std::size_t max_body_;
  std::string header_;
  /// Of the frame that is being read.
  std::optional<FrameKind> kind_;
  std::size_t missing_ = 0;
  std::string held_;
  storage::SharedBody body_;
  bool has_failed_ = false;
};

}  // namespace haricot::binlog
