#include "protocol/tube_settings.hpp"

#include <fmt/format.h>

#include "protocol/filter.hpp"
#include "protocol/sizes.hpp"
#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

template <class Enum>
std::optional<Enum> parse_either(std::string_view text, Enum one, Enum other) {
  if (is_word(text, format_value(one))) {
    return one;
  }
  return is_word(text, format_value(other)) ? std::optional(other) : std::nullopt;
}

}  // namespace

static_assert(
    [] {
      std::uint64_t taken = 0;
      bool distinct = true;
      for_each_setting([&](const Setting& setting) {
        distinct = distinct && (taken >> setting.tag & 1) == 0;
        taken |= std::uint64_t{1} << setting.tag;
      });
      return distinct;
    }(),
    "two settings have one tag");

bool KeySource::well_formed() const {
  return text == whole_body || is_json_pointer(text);
}

SettingSet TubeSettings::given() const {
  SettingSet all = lifted;
  for_each_setting(
      [&](const Setting& setting, const auto& value) {
        all[setting.tag] = all[setting.tag] || value.has_value();
      },
      *this);
  return all;
}

TubeSettings TubeSettings::over(TubeSettings inherited) const {
  TubeSettings merged = SettingsPatch{given(), *this}.applied_to(std::move(inherited));
  merged.lifted.reset();
  return merged;
}

TubeSettings SettingsPatch::applied_to(TubeSettings settings) const {
  settings.lifted = (settings.lifted & ~named) | values.lifted;
  for_each_setting(
      [&](const Setting& setting, auto& old_value, const auto& new_value) {
        if (named[setting.tag]) {
          old_value = new_value;
        }
      },
      settings, values);
  return settings;
}

void parse_value(const Setting& setting, std::string_view text,
                 std::optional<std::uint32_t>& value) {
  value = parse_number<std::uint32_t>(text);
  value = value >= setting.least && value <= setting.most ? value : std::nullopt;
}

std::string format_value(std::uint32_t value) {
  return std::to_string(value);
}

std::string expected_value(const Setting& setting, const std::optional<std::uint32_t>& /*value*/) {
  return setting.least == 0
             ? fmt::format("a whole number up to {}", setting.most)
             : fmt::format("a whole number from {} to {}", setting.least, setting.most);
}

void parse_value(const Setting& /*setting*/, std::string_view text, std::optional<Backoff>& value) {
  value = parse_backoff(text);
}

std::string format_value(const Backoff& value) {
  return format_backoff(value);
}

std::string expected_value(const Setting& /*setting*/, const std::optional<Backoff>& /*value*/) {
  return "none, linear:S, steps:S,S,... (up to 32) or exponential:BASE[:CAP], in seconds or "
         "with units, as in steps:10,1m";
}

void parse_value(const Setting& /*setting*/, std::string_view text,
                 std::optional<std::chrono::seconds>& value) {
  const std::optional<Millis> time = parse_seconds(text);
  value = time ? std::optional(std::chrono::ceil<std::chrono::seconds>(*time)) : std::nullopt;
}

std::string format_value(std::chrono::seconds value) {
  return std::to_string(value.count());
}

std::string expected_value(const Setting& /*setting*/,
                           const std::optional<std::chrono::seconds>& /*value*/) {
  return "a time such as 90, 10m, 2h or 7d, up to 4294967295 seconds";
}

void parse_value(const Setting& /*setting*/, std::string_view text, std::optional<bool>& value) {
  value = parse_switch(text);
}

std::string format_value(bool value) {
  return value ? "true" : "false";
}

std::string expected_value(const Setting& /*setting*/, const std::optional<bool>& /*value*/) {
  return "true or false";
}

void parse_value(const Setting& /*setting*/, std::string_view text, std::optional<Rate>& value) {
  value = parse_rate(text);
}

std::string format_value(Rate value) {
  return format_rate(value);
}

std::string expected_value(const Setting& /*setting*/, const std::optional<Rate>& /*value*/) {
  return "a count from 1 to 1000000000 and a time up to 365d, as in 10/s or 100/5m";
}

void parse_value(const Setting& /*setting*/, std::string_view text,
                 std::optional<JsonPointer>& value) {
  const std::string pointer = percent_decoded(text).value_or("");
  value = is_json_pointer(pointer) ? std::optional(JsonPointer{pointer}) : std::nullopt;
}

std::string format_value(const JsonPointer& value) {
  return percent_encoded(value.text);
}

std::string expected_value(const Setting& /*setting*/,
                           const std::optional<JsonPointer>& /*value*/) {
  return "a JSON Pointer of up to 256 bytes, such as /tenant_id";
}

void parse_value(const Setting& /*setting*/, std::string_view text,
                 std::optional<std::uint64_t>& value) {
  value = parse_size(text);
}

std::string format_value(std::uint64_t value) {
  return std::to_string(value);
}

std::string expected_value(const Setting& /*setting*/,
                           const std::optional<std::uint64_t>& /*value*/) {
  return "a size such as 65536, 512K, 64M or 2G";
}

void parse_value(const Setting& /*setting*/, std::string_view text, std::optional<Millis>& value) {
  value = parse_seconds(text);
}

std::string format_value(Millis value) {
  return format_seconds(value);
}

std::string expected_value(const Setting& /*setting*/, const std::optional<Millis>& /*value*/) {
  return "a time such as 90, 500ms, 10m, 2h or 7d, up to 4294967295 seconds";
}

void parse_value(const Setting& /*setting*/, std::string_view text,
                 std::optional<KeySource>& value) {
  const std::string source = is_word(text, KeySource::whole_body)
                                 ? std::string(KeySource::whole_body)
                                 : percent_decoded(text).value_or("");
  value = KeySource{source}.well_formed() ? std::optional(KeySource{source}) : std::nullopt;
}

std::string format_value(const KeySource& value) {
  return percent_encoded(value.text);
}

std::string expected_value(const Setting& /*setting*/, const std::optional<KeySource>& /*value*/) {
  return "body, or a JSON Pointer of up to 256 bytes, such as /uuid";
}

void parse_value(const Setting& /*setting*/, std::string_view text,
                 std::optional<OnExpiry>& value) {
  value = parse_either(text, OnExpiry::remove, OnExpiry::bury);
}

std::string format_value(OnExpiry value) {
  return value == OnExpiry::bury ? "bury" : "delete";
}

std::string expected_value(const Setting& /*setting*/, const std::optional<OnExpiry>& /*value*/) {
  return "delete or bury";
}

void parse_value(const Setting& /*setting*/, std::string_view text,
                 std::optional<OnDuplicate>& value) {
  value = parse_either(text, OnDuplicate::ignore, OnDuplicate::replace);
}

std::string format_value(OnDuplicate value) {
  return value == OnDuplicate::replace ? "replace" : "ignore";
}

std::string expected_value(const Setting& /*setting*/,
                           const std::optional<OnDuplicate>& /*value*/) {
  return "ignore or replace";
}

std::string format_rule(const RetryRule& rule) {
  return format_settings({rule});
}

std::string format_settings(const TubeSettings& settings) {
  std::string text;
  for_each_setting(
      [&](const Setting& setting, const auto& value) {
        if (value || settings.lifted[setting.tag]) {
          text += fmt::format(" {}={}", setting.name, value ? format_value(*value) : lifted_word);
        }
      },
      settings);
  return text.erase(0, 1);
}

std::string list_setting_names() {
  std::string names;
  for_each_setting([&](const Setting& setting) { names += fmt::format(", {}", setting.name); });
  return names.replace(names.rfind(','), 1, " or").substr(2);
}

std::string json_name(const Setting& setting) {
  std::string name(setting.name);
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace haricot::protocol
