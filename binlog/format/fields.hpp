// Little-endian fields, written to and read from bytes.
#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include <boost/endian/conversion.hpp>

#include "storage/invariant.hpp"

namespace haricot::binlog {

/// Builds up to `capacity` bytes, without allocating.
template <std::size_t capacity>
class FieldWriter {
 public:
  template <class... Fields>
  void add(Fields... fields) {
    storage::invariant(size_ + (sizeof fields + ...) <= capacity, "fields overrun their buffer");
    (store(boost::endian::native_to_little(fields)), ...);
  }

  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  void store(auto field) {
    std::memcpy(&bytes_[size_], &field, sizeof field);
    size_ += sizeof field;
  }

  std::size_t size_ = 0;
  std::array<char, capacity> bytes_;
};

/// Reading past the end gives zeros and makes `ok()` false, so a caller checks once, at the end.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  template <class Field>
  Field take() {
    Field field{};
    if (rest_.size() < sizeof field) [[unlikely]] {
      ok_ = false;
      return field;
    }
    std::memcpy(&field, rest_.data(), sizeof field);
    rest_.remove_prefix(sizeof field);
    return boost::endian::little_to_native(field);
  }

  std::string_view take_bytes(std::size_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      return {};
    }
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  /// Runs `read` on a reader of the next `size` bytes. Their bounds are then checked once.
  template <std::size_t size>
  void take_group(auto read) {
    if (const std::string_view bytes = take_bytes(size); bytes.size() == size) {
      FieldReader group({bytes.data(), size});
      read(group);
      require(group.ok());
    }
  }

  std::string_view take_rest() { return take_bytes(rest_.size()); }
  void require(bool condition) { ok_ = ok_ && condition; }
  bool ok() const { return ok_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace haricot::binlog
