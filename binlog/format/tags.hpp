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

/// A text that is pointed to and not copied.
struct LongText {
  /// Where in the copied bytes it belongs.
  std::size_t offset;
  std::string_view bytes;
};

/// Writes items to memory that the caller knows to be large enough.
class TagWriter {
 public:
  /// Up to here, copying a text twice is cheaper than handling another piece.
  static constexpr std::size_t longest_copy = 256;

  TagWriter(char* bytes, std::size_t size, std::vector<LongText>& long_texts)
      : bytes_(bytes), next_(bytes + size), long_texts_(long_texts) {}

  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      *next_++ = static_cast<char>(value | 0x80);
    }
    *next_++ = static_cast<char>(value);
  }

  void fixed64(std::int64_t value) {
    boost::endian::store_little_s64(reinterpret_cast<unsigned char*>(next_), value);
    next_ += sizeof value;
  }

  void raw(std::string_view bytes) {
    if (bytes.size() <= longest_copy) {
      next_ += bytes.copy(next_, bytes.size());
    } else {
      long_texts_.push_back({size(), bytes});
    }
  }

  std::size_t size() const { return static_cast<std::size_t>(next_ - bytes_); }

 private:
  char* bytes_;
  char* next_;
  std::vector<LongText>& long_texts_;
};

/// Bad bytes end the input and make `ok()` false, so a caller checks once, at the end.
class TagReader {
 public:
  explicit TagReader(std::string_view bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool at_end() const { return next_ == end_; }
  std::size_t left() const { return static_cast<std::size_t>(end_ - next_); }
  bool ok() const { return ok_; }

  void require(bool condition) {
    if (!condition) [[unlikely]] {
      ok_ = false;
      next_ = end_;
    }
  }

  std::uint64_t varint() {
    // Nearly all keys, and most values, are one byte.
    if (next_ != end_ && static_cast<unsigned char>(*next_) < 0x80) [[likely]] {
      return static_cast<unsigned char>(*next_++);
    }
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
