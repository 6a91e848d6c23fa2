#include "client/command/cli/typed_values.hpp"

#include "client/arguments.hpp"
#include "protocol/tube_settings.hpp"
#include "protocol/words.hpp"

namespace haricot::command {

void reject(std::string_view typed, std::string_view expected) {
  throw Failure(Exit::usage, fmt::format("{} is not {}", client::quoted(typed), expected));
}

Millis to_time(Text typed) {
  const auto time = protocol::parse_time(typed, protocol::typed_seconds);
  if (!time) {
    reject(typed, "a time such as 90, 0.5, 5m or 48h, up to 4294967295 seconds");
  }
  return *time;
}

std::vector<State> to_states(Text typed, bool with_reserved) {
  const std::string name = to_word(typed);
  if (name == "all") {
    return with_reserved ? std::vector{State::reserved, State::ready, State::delayed, State::buried}
                         : std::vector{State::delayed, State::ready, State::buried};
  }
  const auto state = client::find_state(name);
  if (!state || (state == State::reserved && !with_reserved)) {
    reject(typed,
           fmt::format("ready, delayed, {}failed or all", with_reserved ? "reserved, " : ""));
  }
  return {*state};
}

std::string to_word(Text typed) {
  return protocol::lowered(client::trimmed(typed));
}

std::string to_setting(std::string_view typed) {
  std::string option(client::trimmed(typed));
  const protocol::TubeSettings types;
  protocol::for_each_setting(
      [&]<class Value>(const protocol::Setting& setting, const std::optional<Value>& /*type*/) {
        const std::string key = fmt::format("{}=", setting.name);
        if (std::same_as<Value, protocol::Backoff> &&
            protocol::is_word(typed.substr(0, key.size()), key)) {
          option = key + backoff_in_seconds(typed.substr(key.size()));
        }
      },
      types);
  return option;
}

}  // namespace haricot::command
