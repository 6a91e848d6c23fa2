// A client's input that has not been run. Its memory follows the bytes that have come, not those
// that were announced.
#pragma once

#include <vector>

#include "protocol/request_reader.hpp"
#include "storage/shared_body.hpp"

namespace haricot::server {

class Inbox {
 public:
  std::string_view bytes() const { return {bytes_.data() + start_, bytes_.size() - start_}; }
  std::size_t size() const { return bytes_.size() - start_; }
  bool empty() const { return bytes_.empty(); }
  std::size_t capacity() const { return bytes_.capacity(); }

  /// The capacity that it takes to add so many bytes, on the way to a request of `awaited` bytes.
  std::size_t capacity_for(std::size_t more, std::size_t awaited) const;
  void add(std::string_view more, std::size_t capacity);
  /// `part` lies within `bytes()`.
  void keep_only(std::string_view part);
  void clear();

  /// For a request that is incomplete: whether enough of its body has come to allocate a block for
  /// all of it. Its pages take memory only as they are filled.
  bool can_lift_body(const protocol::RequestReader& reader) const;
  /// Moves that body to a block of its own, which its job will take over. Only the line stays.
  storage::SharedBody lift_body(protocol::RequestReader& reader);
  std::size_t body_missing() const { return body_missing_; }
  /// Returns the bytes that are not part of the body.
  std::string_view fill_body(const storage::SharedBody& body, std::string_view more);
  /// A copy of the input, with what has come of a lifted body back in its place.
  std::string with_body(const protocol::RequestReader& reader,
                        const storage::SharedBody& body) const;

 private:
  std::vector<char> bytes_;
  std::uint32_t start_ = 0;
  std::uint32_t body_missing_ = 0;
};

}  // namespace haricot::server
