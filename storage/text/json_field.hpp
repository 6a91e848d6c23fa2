// Reads one field of a JSON body. It builds no document, and stops at the field.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace haricot::storage::text {

/// A field that ends later, or is nested deeper, is not found. So much takes a few milliseconds.
inline constexpr std::size_t longest_json = 1U << 20;
inline constexpr std::size_t deepest_json = 128;

class JsonField {
 public:
  /// See `protocol::is_json_pointer`. Past a string that holds JSON, the pointer goes on within it.
  explicit JsonField(std::string_view pointer);

  /// A string's content, or a number, `true`, `false` or `null` as it is written. Nothing if the
  /// body has no such field, or has an object or an array there. Adds to `work` as `Needle` does.
  std::optional<std::string> in(std::string_view body, std::size_t& work) const;

 private:
  std::vector<std::string> path_;
};

}  // namespace haricot::storage::text
