#include "client/arguments.hpp"

#include <array>

#include <fmt/format.h>

#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/options.hpp"
#include "protocol/request_reader.hpp"
#include "protocol/words.hpp"

namespace haricot::client {
namespace {

namespace option = protocol::option;

/// Indexed by `State`.
constexpr std::array<std::string_view, 4> state_names = {"ready", "delayed", "reserved", "buried"};

[[noreturn]] void reject(const std::string& message) {
  throw Error(Error::Kind::bad_argument, message);
}

[[noreturn]] void reject_option(std::string_view option, std::string_view expected) {
  reject(fmt::format("bad option {}: expected {}", quoted(option), expected));
}

protocol::Options parse(std::string_view text, protocol::OptionSet allowed) {
  protocol::ParsedOptions parsed = protocol::parse_options(text, allowed);
  if (!parsed.bad_word.empty()) {
    reject_option(parsed.bad_word, parsed.expected);
  }
  return std::move(parsed.options);
}

// `as_word` is given a setting's value, and the protocol's type for it.

template <class Public>
std::string as_word(const protocol::Setting& /*setting*/, const Public& value,
                    const auto& /*type*/) {
  if constexpr (std::is_enum_v<Public>) {
    return std::string(name_of(value));
  } else if constexpr (std::same_as<Public, std::chrono::milliseconds>) {
    return protocol::format_value(checked_time(value));
  } else {
    return protocol::format_value(value);
  }
}

void parse_typed(const protocol::Setting& /*setting*/, std::string_view text,
                 std::optional<protocol::Backoff>& value) {
  value = protocol::parse_backoff(text, protocol::typed_seconds);
}

void parse_typed(const protocol::Setting& /*setting*/, std::string_view text,
                 std::optional<protocol::Rate>& value) {
  value = protocol::parse_rate(text, protocol::typed_seconds);
}

void parse_typed(const protocol::Setting& setting, std::string_view text,
                 std::optional<protocol::JsonPointer>& value) {
  protocol::parse_value(setting, text, value);
}

void parse_typed(const protocol::Setting& setting, std::string_view text,
                 std::optional<protocol::KeySource>& value) {
  protocol::parse_value(setting, text, value);
}

/// `steps:10, 30` is accepted. No blank comes out, so no value can add a second option.
template <class Value>
std::string as_word(const protocol::Setting& setting, const std::string& text,
                    std::optional<Value> parsed) {
  for (const std::string_view word : {std::string_view("default"), protocol::lifted_word}) {
    if (protocol::is_word(trimmed(text), word)) {
      return std::string(word);
    }
  }
  parse_typed(setting, text, parsed);
  if (!parsed) {
    reject_option(fmt::format("{}={}", setting.name, text),
                  protocol::expected_value(setting, parsed));
  }
  return protocol::format_value(*parsed);
}

/// A visitor of the settings table that appends ` name=value` for each setting that has a value.
auto append_to(std::string& options) {
  return [&options](const protocol::Setting& setting, const auto& value, const auto& type) {
    if (value) {
      options += fmt::format(" {}={}", setting.name, as_word(setting, *value, type));
    }
  };
}

/// Parses the options as the server will, and writes them again from the parsed values. So none of
/// the caller's own bytes reach the wire.
std::string checked_settings(std::string_view options, protocol::OptionSet allowed) {
  const protocol::SettingsPatch patch = parse(options, allowed).settings;
  std::string checked;
  protocol::for_each_setting(
      [&](const protocol::Setting& setting, const auto& value) {
        if (patch.named[setting.tag]) {
          const std::string_view absent =
              patch.values.lifted[setting.tag] ? protocol::lifted_word : "default";
          checked +=
              fmt::format(" {}={}", setting.name, value ? protocol::format_value(*value) : absent);
        }
      },
      patch.values);
  return checked;
}

template <class Public>
void set_in_public_form(std::optional<Public>& value, const auto& parsed) {
  if constexpr (std::same_as<Public, std::string>) {
    value = protocol::format_value(parsed);
  } else {
    // The library's enums list their values in the order of the protocol's.
    value = static_cast<Public>(parsed);
  }
}

template <class Enum>
std::optional<Enum> find_among(std::initializer_list<Enum> values, std::string_view name) {
  const auto* found = std::ranges::find_if(
      values, [&](Enum value) { return protocol::is_word(name, name_of(value)); });
  return found != values.end() ? std::optional(*found) : std::nullopt;
}

std::string_view checked_like_key(std::string_view word, std::string_view noun) {
  if (!protocol::is_key(word)) {
    reject(fmt::format("{} is no {}: use up to 200 printable ASCII characters and no space",
                       quoted(word), noun));
  }
  return word;
}

/// Appends `label` and `word`, unless that is empty.
void append_word(std::string& request, std::string_view label, std::string_view word) {
  if (!word.empty()) {
    request.append(label).append(word);
  }
}

/// Such as "setting weight and rate=none". It names the settings from `first` on, and if
/// `with_lifted` also earlier ones that are lifted.
std::string name_settings(std::string_view options, Setting first, bool with_lifted) {
  const protocol::SettingsPatch patch = parse(options, option::of_tube).settings;
  std::string names;
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    const bool is_lifted = patch.values.lifted[setting.tag];
    if ((is_lifted && with_lifted) ||
        (patch.named[setting.tag] && static_cast<Setting>(setting.tag) >= first)) {
      names += fmt::format("{} {}{}", names.empty() ? "setting" : " and", setting.name,
                           is_lifted ? "=none" : "");
    }
  });
  return names;
}

template <class Duration>
Duration in_range(Duration time) {
  if (time < Duration::zero() ||
      time > std::chrono::duration_cast<Duration>(protocol::longest_wait)) {
    reject("a time must be from 0 to 4294967295 seconds");
  }
  return time;
}

}  // namespace

std::string_view name_of(State state) {
  return state_names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(Setting setting) {
  std::string_view name;
  protocol::for_each_setting([&](const protocol::Setting& row) {
    if (static_cast<Setting>(row.tag) == setting) {
      name = row.name;
    }
  });
  return name;
}

std::string_view name_of(OnExpiry action) {
  return action == OnExpiry::bury ? "bury" : "delete";
}

std::string_view name_of(OnDuplicate action) {
  return action == OnDuplicate::replace ? "replace" : "ignore";
}

std::optional<State> find_state(std::string_view name) {
  return find_among({State::ready, State::delayed, State::reserved, State::buried},
                    protocol::plain_state(name));
}

std::optional<OnExpiry> find_on_expiry(std::string_view name) {
  return find_among({OnExpiry::remove, OnExpiry::bury}, name);
}

std::optional<OnDuplicate> find_on_duplicate(std::string_view name) {
  return find_among({OnDuplicate::ignore, OnDuplicate::replace}, name);
}

void require(bool condition, const char* complaint) {
  if (!condition) {
    throw Error(Error::Kind::bad_argument, complaint);
  }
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

std::string_view checked_tube_or_pattern(std::string_view name) {
  if (name.find('*') == std::string_view::npos) {
    return checked_tube(name);
  }
  if (!protocol::is_tube_or_pattern(name)) {
    reject(
        fmt::format("{} is no pattern: use * alone, or after the start of a tube's name, in up "
                    "to 200 bytes",
                    quoted(name)));
  }
  return name;
}

std::string_view checked_key(std::string_view key) {
  return checked_like_key(key, "key");
}

std::string_view checked_group(std::string_view group) {
  return checked_like_key(group, "group's name");
}

void check_length(std::string_view line, std::string_view complaint) {
  if (line.size() > protocol::max_line) {
    reject(fmt::format("{}: its request has {} bytes, and the limit is {}", complaint, line.size(),
                       protocol::max_line));
  }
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

void check(const NewJob& job, std::string_view used) {
  if (!job.tube.empty()) {
    checked_tube(job.tube);
  }
  in_range(job.delay);
  in_range(job.ttr);
  require(!job.ttl || !job.expires_in, "a job has a `ttl` or an `expires_in`, and not both");
  in_range(job.ttl.value_or(job.expires_in.value_or(std::chrono::milliseconds(0))));
  if (!job.key.empty()) {
    checked_key(job.key);
  }
  if (!job.group.empty()) {
    checked_group(job.group);
  }
  if (!job.wait_for.empty()) {
    checked_group(job.wait_for);
  }
  if (job.lane.size() > protocol::max_lane_size) {
    reject(fmt::format("{} is no lane: use up to 200 bytes", client::quoted(job.lane)));
  }
  // Without these three, the line always fits. Writing it also checks the rule.
  if (job.rule != RetryRule{} || !job.lane.empty() || !job.wait_for.empty()) {
    std::string line;
    append_put_with_line(line, job, job.tube.empty() ? used : job.tube);
    check_length(line, "the job's tube, key, groups, rule and lane are too long together");
  }
}

void append_number(std::string& request, std::string_view label, std::uint64_t number) {
  std::array<char, 20> digits;
  request.append(label).append(digits.data(),
                               std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_put_with_line(std::string& request, const NewJob& job, std::string_view tube) {
  const std::string_view error = std::string_view(job.error).substr(0, max_error_size);
  append_number(request, "put-with ", job.body.size() + error.size());
  append_job_options(request, job, tube);
  if (job.buried) {
    request.append(" state=buried");
  }
  if (job.attempts != 0) {
    append_number(request, " attempts=", job.attempts);
  }
  if (!error.empty()) {
    append_number(request, " error-bytes=", error.size());
  }
  if (job.expires_in) {
    request.append(" expires-in=").append(protocol::format_seconds(*job.expires_in));
  }
  if (job.ignores_key_by) {
    request.append(" key-by=none");
  }
}

void append_job_options(std::string& request, const NewJob& job, std::string_view tube) {
  static const NewJob usual;
  request.append(" tube=").append(tube);
  if (job.priority != usual.priority) {
    append_number(request, " pri=", job.priority);
  }
  if (job.delay != usual.delay) {
    request.append(" delay=").append(protocol::format_seconds(job.delay));
  }
  if (job.ttr != usual.ttr) {
    request.append(" ttr=").append(protocol::format_seconds(job.ttr));
  }
  append_word(request, " key=", job.key);
  request.append(options_of(job.rule));
  if (!job.lane.empty()) {
    request.append(" lane=").append(protocol::percent_encoded(job.lane));
  }
  if (job.ttl) {
    request.append(" ttl=").append(protocol::format_seconds(*job.ttl));
  }
  if (job.on_duplicate) {
    request.append(" on-duplicate=").append(name_of(*job.on_duplicate));
  }
  append_word(request, " group=", job.group);
  append_word(request, " wait-for=", job.wait_for);
}

std::string options_of(const RetryRule& rule) {
  std::string options;
  static const protocol::RetryRule types;
  protocol::for_each_rule_setting(append_to(options), rule, types);
  // Every put comes through here, and most have no rule to parse.
  return options.empty() ? options : checked_settings(options, option::of_rule);
}

std::string options_of(const TubeSettings& settings, const std::vector<Setting>& unset) {
  std::string options;
  const protocol::TubeSettings types;
  protocol::for_each_setting(append_to(options), settings, types);
  for (const Setting setting : settings.lifted) {
    options += fmt::format(" {}={}", name_of(setting), protocol::lifted_word);
  }
  for (const Setting setting : unset) {
    options += fmt::format(" {}=default", name_of(setting));
  }
  return checked_settings(options, option::of_tube);
}

TubeSettings parse_settings(std::string_view options, std::vector<Setting>& unset) {
  const protocol::SettingsPatch patch = parse(options, option::of_tube).settings;
  TubeSettings settings;
  protocol::for_each_setting(
      [&](const protocol::Setting& setting, const auto& parsed, auto& value) {
        if (parsed) {
          set_in_public_form(value, *parsed);
        } else if (patch.values.lifted[setting.tag]) {
          settings.lifted.push_back(static_cast<Setting>(setting.tag));
        } else if (patch.named[setting.tag]) {
          unset.push_back(static_cast<Setting>(setting.tag));
        }
      },
      patch.values, settings);
  return settings;
}

Stats split_options(std::string_view options) {
  Stats split;
  for (auto word = protocol::take_word(options); !word.empty();
       word = protocol::take_word(options)) {
    const std::string_view name = protocol::take_until(word, '=');
    split.entries.emplace_back(name, word);
  }
  return split;
}

TubeSettings settings_in(const Stats& tube) {
  std::string options;
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    if (const std::string_view value = tube.text(setting.name); !value.empty()) {
      options += fmt::format(" {}={}", setting.name, value);
    }
  });
  std::vector<Setting> unset;
  return parse_settings(options, unset);
}

std::string feature_with_patterns(std::string_view tube, std::string_view options) {
  return protocol::is_pattern(tube) ? "configuring a pattern"
                                    : name_settings(options, Setting::weight, true);
}

std::string feature_with_schedules(std::string_view options) {
  return name_settings(options, Setting::ttl, false);
}

std::string_view feature_with_schedules(const NewJob& job) {
  if (!job.group.empty() || !job.wait_for.empty()) {
    return "a job with a group";
  }
  if (job.ttl || job.expires_in) {
    return "a job with a ttl";
  }
  return job.on_duplicate || job.ignores_key_by ? "a job with a rule for duplicates" : "";
}

}  // namespace haricot::client
