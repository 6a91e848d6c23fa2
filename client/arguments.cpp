#include "client/arguments.hpp"

#include <array>

#include <fmt/format.h>

#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/options.hpp"
#include "protocol/words.hpp"

namespace haricot::client {
namespace {

namespace option = protocol::option;

/// Indexed by `State`.
constexpr std::array<std::string_view, 4> state_names = {"ready", "delayed", "reserved", "buried"};

[[noreturn]] void reject(const std::string& message) {
  throw Error(Error::Kind::bad_argument, message);
}

protocol::Options parse(std::string_view text, protocol::OptionSet allowed) {
  protocol::ParsedOptions parsed = protocol::parse_options(text, allowed);
  if (!parsed.bad_word.empty()) {
    reject(fmt::format("bad option {}: expected {}", quoted(parsed.bad_word), parsed.expected));
  }
  return std::move(parsed.options);
}

void add(std::string& options, std::string_view name, std::optional<std::uint32_t> value) {
  if (value) {
    options += fmt::format(" {}={}", name, *value);
  }
}

/// Spaces are dropped, as in `steps:10, 30`, which also keeps it to one word.
std::string checked_backoff(std::string backoff) {
  std::erase_if(backoff, protocol::is_blank);
  const auto parsed = parse("backoff=" + backoff, option::of_rule).settings.values.rule.backoff;
  return parsed ? protocol::format_backoff(*parsed) : "default";
}

std::uint32_t in_public_form(std::uint32_t count) {
  return count;
}
std::string in_public_form(const protocol::Backoff& backoff) {
  return protocol::format_backoff(backoff);
}

template <class Duration>
Duration in_range(Duration time) {
  if (time < Duration::zero() || time > std::chrono::seconds(UINT32_MAX)) {
    reject("a time must be from 0 to 4294967295 seconds");
  }
  return time;
}

}  // namespace

std::string_view name_of(State state) {
  return state_names.at(static_cast<std::size_t>(state));
}

std::optional<State> find_state(std::string_view name) {
  for (const State state : {State::ready, State::delayed, State::reserved, State::buried}) {
    if (protocol::is_word(name, name_of(state))) {
      return state;
    }
  }
  return std::nullopt;
}

std::string_view checked_tube(std::string_view tube) {
  if (!protocol::is_tube_name(tube)) {
    reject(
        fmt::format("{} is no tube name: use 1 to 200 letters, digits and -+/;.$_(), "
                    "not starting with -",
                    quoted(tube)));
  }
  return tube;
}

std::chrono::milliseconds checked_time(std::chrono::milliseconds time) {
  return in_range(time);
}

std::uint32_t whole_seconds(std::chrono::milliseconds time) {
  return whole_seconds(std::chrono::ceil<std::chrono::seconds>(in_range(time)));
}

std::uint32_t whole_seconds(std::chrono::seconds time) {
  return static_cast<std::uint32_t>(in_range(time).count());
}

void check(const NewJob& job) {
  if (!job.tube.empty()) {
    checked_tube(job.tube);
  }
  in_range(job.delay);
  in_range(job.ttr);
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (job.key.size() > protocol::max_key_size || !std::ranges::all_of(job.key, is_visible)) {
    reject(fmt::format("{} is no key: use up to 200 printable ASCII characters and no space",
                       quoted(job.key)));
  }
  if (job.rule != RetryRule{}) {
    options_of(job.rule);
  }
}

std::string options_of(const RetryRule& rule) {
  std::string options;
  add(options, "max-attempts", rule.max_attempts);
  if (rule.backoff) {
    options += " backoff=" + checked_backoff(*rule.backoff);
  }
  add(options, "jitter", rule.jitter);
  if (!options.empty()) {
    parse(options, option::of_rule);
  }
  return options;
}

std::string options_of(const TubeSettings& settings, const std::vector<Setting>& unset) {
  std::string options = options_of(settings.rule);
  add(options, "max-jobs", settings.max_jobs);
  add(options, "max-reserved", settings.max_reserved);
  for (const Setting setting : unset) {
    options += fmt::format(" {}=default", setting_names.at(static_cast<std::size_t>(setting)));
  }
  parse(options, option::of_tube);
  return options;
}

TubeSettings parse_settings(std::string_view options, std::vector<Setting>& unset) {
  const protocol::SettingsPatch patch = parse(options, option::of_tube).settings;
  TubeSettings settings;
  protocol::for_each_setting(
      [&](const protocol::Setting& setting, const auto& parsed, auto& value) {
        if (parsed) {
          value = in_public_form(*parsed);
        } else if (patch.named[setting.tag]) {
          unset.push_back(static_cast<Setting>(setting.tag));
        }
      },
      patch.values, settings);
  return settings;
}

TubeSettings settings_in(const Stats& tube) {
  std::string options;
  for (const std::string_view name : setting_names) {
    if (!tube.text(name).empty()) {
      options += fmt::format(" {}={}", name, tube.text(name));
    }
  }
  std::vector<Setting> unset;
  return parse_settings(options, unset);
}

}  // namespace haricot::client
