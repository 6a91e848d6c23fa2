#include "protocol/times.hpp"

#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::protocol {

std::optional<Millis> parse_seconds(std::string_view word) {
  const bool has_point = word.find('.') != std::string_view::npos;
  const auto whole = parse_number<std::uint32_t>(take_until(word, '.'));
  auto fraction = has_point ? parse_number<std::uint32_t>(word) : 0;
  if (!whole || !fraction || word.size() > 3 || (*whole == UINT32_MAX && *fraction > 0)) {
    return std::nullopt;
  }
  for (std::size_t digits = word.size(); digits < 3; ++digits) {
    *fraction *= 10;
  }
  return std::chrono::seconds(*whole) + Millis(*fraction);
}

std::string format_seconds(Millis time) {
  std::string text = fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') {
    text.pop_back();
  }
  return text;
}

}  // namespace haricot::protocol
