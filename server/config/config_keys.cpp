#include "server/config/config_keys.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::server {
namespace {

/// All that the file has said of one key.
struct Key {
  std::string name;
  Takes takes = Takes::text;
  ConfigLine first_line;
  std::vector<std::string> arguments = {};
  bool repeated = false;
  bool needs_rewriting = false;
};

/// The value as it would be typed after the flag.
std::string as_argument(const ConfigValue& value, Takes takes) {
  if (value.integer && takes == Takes::mode && value.text.starts_with('0')) {
    // TOML has a leading zero only in 0o660, 0x1B0 and the like. The digits of 660 are octal as is.
    return fmt::format("{:o}", *value.integer);
  }
  if (value.integer && (takes == Takes::mode || takes == Takes::number)) {
    return std::to_string(*value.integer);
  }
  const std::string text(protocol::trim(value.text, protocol::white_space));
  return takes == Takes::nothing ? CLI::detail::to_lower(text) : text;
}

void check_argument(const std::string& argument, Takes takes) {
  // An empty `allow` or `tls-client-ca` would let in everyone.
  if (argument.empty()) {
    throw CLI::ConfigError("a text is empty. Give a value, or leave the key out");
  }
  if (argument.find('\0') != std::string::npos) {
    throw CLI::ConfigError("a text cannot hold the character U+0000");
  }
  if (takes == Takes::nothing && argument != "true" && argument != "false") {
    throw CLI::ConfigError(fmt::format("'{}' is not true or false", argument));
  }
}

std::string warning_for(const Key& key) {
  std::string value = as_toml_list(key.arguments);
  if (key.takes != Takes::list) {
    const std::string& only = key.arguments.front();
    const auto number = protocol::parse_number<std::uint32_t>(only);
    const bool is_integer = key.takes == Takes::number && number && std::to_string(*number) == only;
    value = is_integer || key.takes == Takes::nothing ? only : fmt::format("{:?}", only);
  }
  return key.first_line.message(fmt::format("accepted, but write it {}as TOML: {} = {}",
                                            key.repeated ? "once, " : "", key.name, value));
}

/// The keys of one file, in the order of their first entries.
class Keys {
 public:
  Keys(const CLI::App& flags, const SetKey& set) : flags_(flags), set_(set) {}

  void apply(const ConfigEntry& entry) {
    const std::string name = plain_key(entry.key);
    const bool has_capitals = protocol::lowered(entry.key) != entry.key;
    try {
      Key& key = find_or_add(name, entry.line);
      key.needs_rewriting = key.needs_rewriting || key.repeated || has_capitals || !entry.is_toml;
      apply_values(key, entry.values);
    } catch (const CLI::ParseError& error) {
      entry.line.refuse(fmt::format("{}: {}", entry.key, cause_of(error, name)));
    }
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    for (const Key& key : keys_) {
      if (key.needs_rewriting) {
        all.push_back(warning_for(key));
      }
    }
    return all;
  }

 private:
  Key& find_or_add(const std::string& name, const ConfigLine& line) {
    if (const auto known = std::ranges::find(keys_, name, &Key::name); known != keys_.end()) {
      known->repeated = true;
      return *known;
    }
    const CLI::Option* flag = flags_.get_option_no_throw("--" + name);
    if (flag == nullptr) {
      throw CLI::ConfigError("there is no such key. The keys are the long flags of --help");
    }
    if (!flag->get_configurable()) {
      throw CLI::ConfigError("this flag is for the command line only");
    }
    return keys_.emplace_back(Key{name, what_it_takes(*flag), line});
  }

  void apply_values(Key& key, const std::vector<ConfigValue>& values) {
    if (key.takes != Takes::list && (key.repeated || values.size() != 1)) {
      throw CLI::ConfigError("give it once, with one value, in quotes if that has spaces");
    }
    for (const ConfigValue& value : values) {
      std::string argument = as_argument(value, key.takes);
      // Release 0.1.0 took `["'mail max-jobs=1'"]`. Only in a free text can such quotes be meant.
      if (key.takes != Takes::text && without_quotes(argument) != argument) {
        argument = as_argument({std::string(without_quotes(argument))}, key.takes);
        key.needs_rewriting = true;
      }
      check_argument(argument, key.takes);
      set_(key.name, argument);
      key.arguments.push_back(std::move(argument));
    }
  }

  const CLI::App& flags_;
  const SetKey& set_;
  std::vector<Key> keys_;
};

}  // namespace

std::vector<std::string> apply_config_file(const ConfigFile& file, const CLI::App& flags,
                                           const SetKey& set) {
  Keys keys(flags, set);
  for (const ConfigEntry& entry : file.entries) {
    keys.apply(entry);
  }
  std::vector<std::string> warnings = keys.warnings();
  // The fault then lies between the entries, in a comment or a line end.
  if (warnings.empty() && file.not_toml) {
    warnings.push_back(*file.not_toml);
  }
  return warnings;
}

std::optional<std::string> find_config_key(const std::string& path, const std::string& key) {
  try {
    for (const ConfigEntry& entry : read_config_file(path).entries) {
      if (plain_key(entry.key) == key && !entry.values.empty()) {
        return entry.values.front().text;
      }
    }
    return std::nullopt;
  } catch (const BadUsage&) {
    return std::nullopt;
  }
}

}  // namespace haricot::server
