#include "server/http/settings_script.hpp"

#include <fmt/ranges.h>

#include "protocol/tube_settings.hpp"
#include "protocol/words.hpp"

namespace haricot::server::http {
namespace {

/// How the dashboard treats one type of setting.
struct SettingInput {
  /// `number`, `text`, `switch` or `choice`.
  std::string_view kind;
  /// What an empty field of the form shows.
  std::string placeholder;
  std::vector<std::string_view> choices = {};
};

SettingInput input_for(const protocol::Setting& setting,
                       const std::optional<std::uint32_t>& /*value*/) {
  return {"number", std::string(setting.if_unset)};
}

SettingInput input_for(const protocol::Setting& /*setting*/,
                       const std::optional<protocol::Backoff>& /*value*/) {
  return {"text", protocol::format_backoff({})};
}

/// A time, a size, a rate, a pointer or the source of keys.
SettingInput input_for(const protocol::Setting& setting, const auto& /*value*/) {
  return {"text", std::string(setting.if_unset)};
}

SettingInput input_for(const protocol::Setting& setting, const std::optional<bool>& /*value*/) {
  return {"switch", std::string(setting.if_unset)};
}

template <class Enum>
  requires std::is_enum_v<Enum>
SettingInput input_for(const protocol::Setting& setting, const std::optional<Enum>& /*value*/) {
  SettingInput input{"choice", std::string(setting.if_unset)};
  for (std::string_view words = setting.placeholder; !words.empty();) {
    input.choices.push_back(protocol::take_until(words, '|'));
  }
  return input;
}

std::string write_settings_script() {
  std::string script = "export const SETTINGS = [\n";
  const protocol::TubeSettings types;
  protocol::for_each_setting(
      [&](const protocol::Setting& setting, const auto& value) {
        const SettingInput input = input_for(setting, value);
        // `{:?}` quotes a text and escapes it with backslashes, as a JavaScript string needs.
        script += fmt::format(
            "  {{ key: {:?}, label: {:?}, help: {:?}, ifUnset: {:?}, unit: {:?},\n"
            "    placeholder: {:?}, kind: {:?}, choices: {}, zeroIsUnset: {} }},\n",
            protocol::json_name(setting), setting.label, setting.help, setting.if_unset,
            setting.unit, input.placeholder, input.kind, input.choices, setting.zero_is_unset);
      },
      types);
  return script + "];\n";
}

}  // namespace

const Asset& settings_script() {
  static const std::string bytes = write_settings_script();
  static const Asset asset{"settings.js", "text/javascript; charset=utf-8", bytes};
  return asset;
}

}  // namespace haricot::server::http
