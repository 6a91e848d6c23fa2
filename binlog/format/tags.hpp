// The tagged encoding of format 2. Bytes are a run of items, each a key and a value. The key says
// how long the value is, so a reader can pass over an item that it does not know.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "binlog/format/fields.hpp"

namespace haricot::binlog {

enum class Wire : std::uint8_t {
  /// Seven bits a byte, the lowest first. The top bit says that more follow.
  varint,
  fixed64,
  /// A varint, and that many bytes.
  bytes,
  /// A varint. It begins a record, whose fields are the items up to the next such one.
  record,
};

/// In a key: a reader that does not know the item must not go on.
inline constexpr std::uint64_t essential = 4;

constexpr std::uint64_t key_of(std::uint64_t number, Wire wire) {
  return number << 3 | static_cast<std::uint64_t>(wire);
}

/// Adds up what a `TagWriter` would write.
class TagCounter {
 public:
  void varint(std::uint64_t value) {
    size_ += (static_cast<std::size_t>(std::bit_width(value | 1)) * 9 + 64) / 64;
  }
  void fixed64(std::int64_t /*value*/) { size_ += sizeof(std::int64_t); }
  void raw(std::string_view bytes) { size_ += bytes.size(); }

  std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
};

/// Gathers items. Long texts are pointed to and not copied, so they must outlast `pieces`.
class TagWriter {
 public:
  void clear() {
    size_ = 0;
    long_texts_.clear();
  }

  /// To be called before each record.
  void make_room() {
    if (buffer_.size() < size_ + room_for_a_record) {
      buffer_.resize(size_ + room_for_a_record);
    }
  }

  void varint(std::uint64_t value) {
    char* next = buffer_.data() + size_;
    for (; value >= 0x80; value >>= 7) {
      *next++ = static_cast<char>(value | 0x80);
    }
    *next++ = static_cast<char>(value);
    size_ = static_cast<std::size_t>(next - buffer_.data());
  }

  void fixed64(std::int64_t value) {
    boost::endian::store_little_s64(reinterpret_cast<unsigned char*>(&buffer_[size_]), value);
    size_ += sizeof value;
  }

  void raw(std::string_view bytes) {
    if (bytes.size() <= longest_copy) {
      size_ += bytes.copy(&buffer_[size_], bytes.size());
    } else {
      long_texts_.push_back({size_, bytes});
    }
  }

  /// All the bytes, in order. Good until the next call of anything else.
  std::span<const std::string_view> pieces() {
    pieces_.clear();
    std::size_t done = 0;
    for (const LongText& text : long_texts_) {
      pieces_.emplace_back(&buffer_[done], text.offset - done);
      pieces_.push_back(text.bytes);
      done = text.offset;
    }
    pieces_.emplace_back(buffer_.data() + done, size_ - done);
    return pieces_;
  }

 private:
  struct LongText {
    std::size_t offset;
    std::string_view bytes;
  };

  /// Up to here, copying a text twice is cheaper than handling another piece.
  static constexpr std::size_t longest_copy = 256;
  /// Enough for 32 copied texts, and as much again for numbers.
  static constexpr std::size_t room_for_a_record = 64 * longest_copy;

  std::vector<char> buffer_;
  std::size_t size_ = 0;
  std::vector<LongText> long_texts_;
  std::vector<std::string_view> pieces_;
};

/// Bad bytes end the input and make `ok()` false, so a caller checks once, at the end.
class TagReader {
 public:
  explicit TagReader(std::string_view bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool at_end() const { return next_ == end_; }
  bool ok() const { return ok_; }

  void require(bool condition) {
    if (!condition) [[unlikely]] {
      ok_ = false;
      next_ = end_;
    }
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    require(false);
    return 0;
  }

  std::uint64_t varint(std::uint64_t most) {
    const std::uint64_t value = varint();
    require(value <= most);
    return std::min(value, most);
  }

  std::int64_t fixed64() { return FieldReader(raw(sizeof(std::int64_t))).take<std::int64_t>(); }
  std::string_view bytes() { return raw(varint()); }

  /// Passes over the value of an item with this key.
  void skip(std::uint64_t key) {
    const auto wire = static_cast<Wire>(key & 3);
    if (wire == Wire::fixed64) {
      fixed64();
    } else if (wire == Wire::bytes) {
      bytes();
    } else {
      varint();
    }
  }

 private:
  std::string_view raw(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - next_)) {
      require(false);
      return {};
    }
    next_ += size;
    return {next_ - size, size};
  }

  const char* next_;
  const char* end_;
  bool ok_ = true;
};

}  // namespace haricot::binlog
