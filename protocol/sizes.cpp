#include "protocol/sizes.hpp"

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

std::optional<std::uint64_t> bytes_in(std::string_view unit) {
  if (unit.empty() || is_word(unit, "b")) {
    return 1;
  }
  const std::size_t rank = std::string_view("kmgt").find(to_lower(unit.front()));
  const std::string_view suffix = unit.substr(1);
  if (rank == std::string_view::npos ||
      !(suffix.empty() || is_word(suffix, "b") || is_word(suffix, "i") || is_word(suffix, "ib"))) {
    return std::nullopt;
  }
  return std::uint64_t{1024} << (10 * rank);
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto count = parse_number<std::uint64_t>(take_while(text, is_digit));
  const auto unit = bytes_in(trim(text, white_space));
  if (!count || !unit || *count > INT64_MAX / *unit) {
    return std::nullopt;
  }
  return *count * *unit;
}

}  // namespace haricot::protocol
