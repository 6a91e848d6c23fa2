// What a search or a bulk change asks of a job, as a value, and its words on the wire.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace haricot::protocol {

/// Of each text of a filter, and of a JSON Pointer.
inline constexpr std::size_t max_filter_text = 256;
inline constexpr std::size_t max_where_conditions = 8;

/// A job must match all that is given. An empty text is not given.
struct Filter {
  struct Where {
    std::string pointer;
    std::string value;

    bool operator==(const Where&) const = default;
  };

  std::string contains;
  std::string error;
  std::vector<Where> where;
  std::string label;
  std::string reason;
  /// These three are words in lower case.
  std::string cause;
  std::string outcome;
  std::string rerun;

  bool empty() const { return *this == Filter(); }
  bool operator==(const Filter&) const = default;
};

bool is_filter_name(std::string_view name);

/// Adds one condition, whose `value` is not encoded. Returns what was expected instead, or the
/// empty text if it is good.
std::string_view set_filter(std::string_view name, std::string_view value, Filter& filter);

/// The options that would set it, each with a space before it.
std::string format_filter(const Filter& filter);

/// For what `format_filter` gave. Nothing if it has an option that this release does not know.
std::optional<Filter> parse_filter(std::string_view options);

/// Whether it is a JSON Pointer to a member or an element, and within the limit.
bool is_json_pointer(std::string_view text);

/// Any bytes as one word: `%`, the space and control characters become `%XX`.
std::string percent_encoded(std::string_view text);
/// Nothing if a `%` lacks its two digits.
std::optional<std::string> percent_decoded(std::string_view word);

}  // namespace haricot::protocol
