#include "protocol/options.hpp"

#include <array>

#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

constexpr std::array<std::string_view, 4> backoff_names = {"none", "linear", "steps",
                                                           "exponential"};

std::optional<std::vector<Millis>> parse_waits(std::string_view text, char separator) {
  if (text.ends_with(separator)) {
    return std::nullopt;
  }
  std::vector<Millis> waits;
  while (!text.empty()) {
    const auto wait = parse_seconds(take_until(text, separator));
    if (!wait) {
      return std::nullopt;
    }
    waits.push_back(*wait);
  }
  return waits;
}

std::optional<Backoff> parse_backoff(std::string_view text) {
  using enum Backoff::Kind;
  if (is_word(text, "none")) {
    return Backoff{};
  }
  const std::string_view name = take_until(text, ':');
  auto waits = parse_waits(text, is_word(name, "steps") ? ',' : ':');
  if (!waits || waits->empty()) {
    return std::nullopt;
  }
  if (is_word(name, "linear") && waits->size() == 1) {
    return Backoff{linear, std::move(*waits)};
  }
  if (is_word(name, "steps") && waits->size() <= max_backoff_steps) {
    return Backoff{steps, std::move(*waits)};
  }
  if (is_word(name, "exponential") && waits->size() <= 2) {
    waits->resize(2, default_backoff_cap);
    return Backoff{exponential, std::move(*waits)};
  }
  return std::nullopt;
}

std::optional<std::uint32_t> parse_percent(std::string_view word) {
  const auto percent = parse_number<std::uint32_t>(word);
  return percent <= 100U ? percent : std::nullopt;
}

std::optional<std::string_view> parse_tube(std::string_view word) {
  return is_tube_name(word) ? std::optional(word) : std::nullopt;
}

std::optional<std::string_view> parse_key(std::string_view word) {
  const bool printable =
      std::all_of(word.begin(), word.end(), [](char c) { return c > ' ' && c <= '~'; });
  return printable && !word.empty() && word.size() <= max_key_size ? std::optional(word)
                                                                   : std::nullopt;
}

std::optional<bool> parse_buried(std::string_view word) {
  return is_word(word, "buried") ? std::optional(true) : std::nullopt;
}

/// The empty cursor starts a listing, so that a loop can pass on whatever it has.
std::optional<std::uint64_t> parse_cursor(std::string_view word) {
  return word.empty() ? 0 : parse_number<std::uint64_t>(word);
}

template <auto field, auto parse>
bool store(Options& options, std::string_view value) {
  auto parsed = parse(value);
  if (parsed) {
    options.*field = std::move(*parsed);
  }
  return parsed.has_value();
}

struct OptionRow {
  OptionSet bit;
  std::string_view key;
  bool (*store)(Options&, std::string_view);
  std::string_view expected;
};

constexpr auto parse_count = parse_number<std::uint32_t>;
constexpr std::string_view a_count = "a whole number up to 4294967295";
constexpr std::string_view a_time = "seconds up to 4294967295, with up to three decimals";

constexpr std::array<OptionRow, 16> option_table = {{
    {option::max_attempts, "max-attempts", store<&Options::max_attempts, parse_count>, a_count},
    {option::backoff, "backoff", store<&Options::backoff, parse_backoff>,
     "none, linear:S, steps:S,S,... (up to 32) or exponential:BASE[:CAP], in seconds"},
    {option::jitter, "jitter", store<&Options::jitter, parse_percent>, "a whole number up to 100"},
    {option::max_jobs, "max-jobs", store<&Options::max_jobs, parse_count>, a_count},
    {option::max_reserved, "max-reserved", store<&Options::max_reserved, parse_count>, a_count},
    {option::tube, "tube", store<&Options::tube, parse_tube>, "a tube's name"},
    {option::pri, "pri", store<&Options::pri, parse_count>, a_count},
    {option::delay, "delay", store<&Options::delay, parse_seconds>, a_time},
    {option::ttr, "ttr", store<&Options::ttr, parse_seconds>, a_time},
    {option::state, "state", store<&Options::buried, parse_buried>, "buried"},
    {option::attempts, "attempts", store<&Options::attempts, parse_count>, a_count},
    {option::error_bytes, "error-bytes", store<&Options::error_bytes, parse_count>, a_count},
    {option::key, "key", store<&Options::key, parse_key>, "up to 200 printable ASCII bytes"},
    {option::after, "after", store<&Options::after, parse_cursor>, "a cursor from list-jobs"},
    {option::limit, "limit", store<&Options::limit, parse_number<std::uint64_t>>, "a whole number"},
    {option::older_than, "older-than", store<&Options::older_than, parse_seconds>, a_time},
}};

/// Returns what was expected instead of `word`, or nothing if the word is good.
std::string_view apply(std::string_view word, OptionSet allowed, Options& options) {
  if (word.find('=') == std::string_view::npos) {
    return "key=value";
  }
  const std::string_view key = take_until(word, '=');
  const auto* row = std::find_if(option_table.begin(), option_table.end(),
                                 [&](const OptionRow& each) { return is_word(key, each.key); });
  if (row == option_table.end() || (row->bit & allowed) == 0) {
    return allowed == option::of_tube ? "max-attempts, backoff, jitter, max-jobs or max-reserved"
                                      : "a known option";
  }
  if ((options.named & row->bit) != 0) {
    return "each option once";
  }
  options.named |= row->bit;
  const bool cleared = (row->bit & option::of_tube) != 0 && is_word(word, "default");
  return cleared || row->store(options, word) ? std::string_view() : row->expected;
}

}  // namespace

ParsedOptions parse_options(std::string_view text, OptionSet allowed) {
  ParsedOptions parsed;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    parsed.expected = apply(word, allowed, parsed.options);
    if (!parsed.expected.empty()) {
      parsed.bad_word = word;
      break;
    }
  }
  return parsed;
}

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

std::string format_backoff(const Backoff& backoff) {
  std::string text(backoff_names.at(static_cast<std::size_t>(backoff.kind)));
  std::size_t shown = backoff.waits.size();
  if (backoff.kind == Backoff::Kind::exponential && backoff.waits.back() == default_backoff_cap) {
    shown = 1;
  }
  for (std::size_t i = 0; i < shown; ++i) {
    text += i > 0 && backoff.kind == Backoff::Kind::steps ? ',' : ':';
    text += format_seconds(backoff.waits[i]);
  }
  return text;
}

}  // namespace haricot::protocol
