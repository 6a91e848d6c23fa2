#include "protocol/options.hpp"

#include <array>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

std::optional<std::string_view> parse_tube(std::string_view word) {
  return is_tube_name(word) ? std::optional(word) : std::nullopt;
}

bool is_printable_word(std::string_view word, std::size_t max_size) {
  return !word.empty() && word.size() <= max_size &&
         std::all_of(word.begin(), word.end(), [](char c) { return c > ' ' && c <= '~'; });
}

std::optional<std::string_view> parse_key(std::string_view word) {
  return is_key(word) ? std::optional(word) : std::nullopt;
}

std::optional<std::string> parse_lane(std::string_view word) {
  std::optional<std::string> name = percent_decoded(word);
  return name && name->size() <= max_lane_size ? name : std::nullopt;
}

std::optional<std::string_view> parse_any(std::string_view word) {
  return word;
}

std::optional<std::string_view> parse_mark(std::string_view word) {
  return is_mark(word) ? std::optional(word) : std::nullopt;
}

std::optional<bool> parse_buried(std::string_view word) {
  return is_word(plain_state(word), "buried") ? std::optional(true) : std::nullopt;
}

/// An empty cursor means the first page, so a client's loop can always send `after=`.
std::optional<std::uint64_t> parse_cursor(std::string_view word) {
  return word.empty() ? 0 : parse_number<std::uint64_t>(word);
}

std::optional<std::string> parse_grouping(std::string_view word) {
  for (const char* key : {"error", "label", "cause", "tube", "outcome"}) {
    if (is_word(word, key)) {
      return key;
    }
  }
  const std::optional<std::string> pointer = percent_decoded(word);
  return pointer && is_json_pointer(*pointer) ? pointer : std::nullopt;
}

std::optional<OnDuplicate> parse_on_duplicate(std::string_view word) {
  std::optional<OnDuplicate> value;
  parse_value({}, word, value);
  return value;
}

std::optional<bool> parse_none(std::string_view word) {
  return is_word(word, lifted_word) ? std::optional(true) : std::nullopt;
}

std::optional<Millis> parse_period(std::string_view word) {
  const std::optional<Millis> period = parse_seconds(word);
  return period >= shortest_period ? period : std::nullopt;
}

std::optional<bool> parse_skips_missed(std::string_view word) {
  const bool skips = is_word(word, "skip");
  return skips || is_word(word, "once") ? std::optional(skips) : std::nullopt;
}

std::optional<bool> parse_from_config(std::string_view word) {
  return is_word(word, "config") ? std::optional(true) : std::nullopt;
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
constexpr std::string_view a_key = "up to 200 printable ASCII bytes";
constexpr std::string_view a_time =
    "a time such as 90, 0.25, 500ms, 10s, 5m, 2h or 7d, up to 4294967295 seconds";

constexpr auto option_table = std::to_array<OptionRow>({
    {option::tube, "tube", store<&Options::tube, parse_tube>, "a tube's name"},
    {option::pri, "pri", store<&Options::pri, parse_count>, a_count},
    {option::delay, "delay", store<&Options::delay, parse_seconds>, a_time},
    {option::ttr, "ttr", store<&Options::ttr, parse_seconds>, a_time},
    {option::state, "state", store<&Options::buried, parse_buried>, "buried or failed"},
    {option::attempts, "attempts", store<&Options::attempts, parse_count>, a_count},
    {option::error_bytes, "error-bytes", store<&Options::error_bytes, parse_count>, a_count},
    {option::key, "key", store<&Options::key, parse_key>, a_key},
    {option::after, "after", store<&Options::after, parse_cursor>, "a cursor from list-jobs"},
    {option::limit, "limit", store<&Options::limit, parse_number<std::uint64_t>>, "a whole number"},
    {option::older_than, "older-than", store<&Options::older_than, parse_seconds>, a_time},
    {option::mark, "mark", store<&Options::mark, parse_mark>, "a mark from the server"},
    {option::cursor, "after", store<&Options::cursor, parse_any>, {}},
    {option::group_by, "group-by", store<&Options::group_by, parse_grouping>,
     "error, label, cause, tube, outcome, or a JSON Pointer such as /customer/id"},
    {option::to, "to", store<&Options::to, parse_tube>, "a tube's name"},
    {option::retried, "retried", store<&Options::retried, parse_switch>, "true or false"},
    {option::ran, "ran", store<&Options::ran, parse_seconds>, a_time},
    {option::lane, "lane", store<&Options::lane, parse_lane>,
     "up to 200 bytes, with %20 for a space and %25 for %"},
    {option::within, "within", store<&Options::within, parse_any>, {}},
    {option::ttl, "ttl", store<&Options::ttl, parse_seconds>, a_time},
    {option::expires_in, "expires-in", store<&Options::expires_in, parse_seconds>, a_time},
    {option::on_duplicate, "on-duplicate", store<&Options::on_duplicate, parse_on_duplicate>,
     "ignore or replace"},
    {option::key_by, "key-by", store<&Options::ignores_key_by, parse_none>, "none"},
    {option::group, "group", store<&Options::group, parse_key>, a_key},
    {option::wait_for, "wait-for", store<&Options::wait_for, parse_key>, a_key},
    {option::cron, "cron", store<&Options::cron, percent_decoded>,
     "an expression with %20 for each space"},
    {option::every, "every", store<&Options::every, parse_period>,
     "a time such as 30s, 5m or 2h, from 100ms to 4294967295 seconds"},
    {option::tz, "tz", store<&Options::tz, parse_key>, "a time zone, such as Europe/Paris"},
    {option::missed, "missed", store<&Options::skips_missed, parse_skips_missed>, "once or skip"},
    {option::overlap, "overlap", store<&Options::overlap, parse_switch>, "true or false"},
    {option::paused, "paused", store<&Options::paused, parse_switch>, "true or false"},
    {option::from, "from", store<&Options::is_from_config, parse_from_config>, "config"},
});

// Each of these returns what was expected instead, or the empty text if the word is good.

constexpr std::string_view each_once = "each option once";

/// Returns `std::nullopt` if the key does not name a setting that is allowed here.
std::optional<std::string> apply_setting(std::string_view key, std::string_view text,
                                         OptionSet allowed, SettingsPatch& patch) {
  std::optional<std::string> expected;
  const auto apply_if_named = [&](const Setting& setting, auto& value) {
    if (!is_word(key, setting.name)) {
      return;
    }
    if (patch.named[setting.tag]) {
      expected = each_once;
      return;
    }
    patch.named.set(setting.tag);
    parse_value(setting, text, value);
    const bool lifts = !value && is_word(text, lifted_word) && (allowed & option::of_tube) != 0;
    patch.values.lifted[setting.tag] = lifts;
    expected = value || lifts || is_word(text, "default") ? "" : expected_value(setting, value);
  };
  if ((allowed & option::of_tube) != 0) {
    for_each_setting(apply_if_named, patch.values);
  } else if ((allowed & option::of_rule) != 0) {
    for_each_rule_setting(apply_if_named, patch.values.rule);
  }
  return expected;
}

std::string apply(std::string_view word, OptionSet allowed, Options& options) {
  if (word.find('=') == std::string_view::npos) {
    return "key=value";
  }
  const std::string_view key = take_until(word, '=');
  if (auto expected = apply_setting(key, word, allowed, options.settings)) {
    return std::move(*expected);
  }
  if ((allowed & option::filter) != 0 && is_filter_name(key)) {
    const std::optional<std::string> text = percent_decoded(word);
    return std::string(text ? set_filter(key, *text, options.filter) : "%25 for each %");
  }
  const auto* row = std::ranges::find_if(option_table, [&](const OptionRow& each) {
    return (each.bit & allowed) != 0 && is_word(key, each.key);
  });
  if (row == option_table.end()) {
    return allowed == option::of_tube ? list_setting_names() : "a known option";
  }
  if ((options.named & row->bit) != 0) {
    return std::string(each_once);
  }
  options.named |= row->bit;
  return std::string(row->store(options, word) ? "" : row->expected);
}

void append_option(std::string& text, bool is_given, std::string_view key, std::string_view value) {
  if (is_given) {
    text.append(text.empty() ? "" : " ").append(key).append("=").append(value);
  }
}

}  // namespace

bool is_key(std::string_view word) {
  return is_printable_word(word, max_key_size);
}

bool is_mark(std::string_view word) {
  return is_printable_word(word, max_mark_size);
}

std::string_view plain_state(std::string_view word) {
  return is_word(word, "failed") ? "buried" : word;
}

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

std::string format_job_options(const Options& options) {
  const Options usual;
  std::string text = format_rule(options.settings.values.rule);
  append_option(text, options.pri != usual.pri, "pri", format_value(options.pri));
  append_option(text, options.delay != usual.delay, "delay", format_seconds(options.delay));
  append_option(text, options.ttr != usual.ttr, "ttr", format_seconds(options.ttr));
  append_option(text, options.ttl.has_value(), "ttl",
                format_seconds(options.ttl.value_or(Millis())));
  append_option(text, !options.key.empty(), "key", options.key);
  append_option(text, options.on_duplicate.has_value(), "on-duplicate",
                format_value(options.on_duplicate.value_or(OnDuplicate())));
  append_option(text, !options.lane.empty(), "lane", percent_encoded(options.lane));
  append_option(text, !options.group.empty(), "group", options.group);
  append_option(text, !options.wait_for.empty(), "wait-for", options.wait_for);
  return text;
}

std::string format_timing(const Options& options) {
  std::string text;
  append_option(text, !options.cron.empty(), "cron", percent_encoded(options.cron));
  append_option(text, !options.tz.empty(), "tz", options.tz);
  append_option(text, options.every > Millis(0), "every", format_seconds(options.every));
  append_option(text, options.skips_missed, "missed", "skip");
  append_option(text, !options.overlap, "overlap", "false");
  append_option(text, options.is_from_config, "from", "config");
  return text;
}

}  // namespace haricot::protocol
