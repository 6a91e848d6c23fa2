#include "server/config/variables.hpp"

#include <array>
#include <cctype>
#include <cstdlib>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "protocol/words.hpp"
#include "server/config/config_entry.hpp"

namespace haricot::server {
namespace {

/// A template leaves a variable empty when its own input is missing. For these keys, taking that
/// as "not set" would let in everyone.
constexpr std::array<std::string_view, 3> access_keys = {"allow", "tls-client-ca",
                                                         "http-token-file"};

std::string variable_name(std::string_view key) {
  std::string name = "HARICOTD_";
  for (const char c : key) {
    name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  }
  return name;
}

[[noreturn]] void refuse_variable(std::string_view key, std::string_view cause) {
  throw BadUsage(fmt::format("{}: {}", variable_name(key), with_controls_escaped(cause)));
}

/// The lines that are not blank. `docker run --env-file` keeps the quotes that a shell would drop.
std::vector<std::string> entries_of(const std::string& key) {
  const char* const value = std::getenv(variable_name(key).c_str());
  std::string text(protocol::without_byte_order_mark(value != nullptr ? value : ""));
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> entries;
  for (std::string_view rest = text; !rest.empty();) {
    const auto line = protocol::trim(protocol::take_until(rest, '\n'), protocol::white_space);
    const auto entry = protocol::trim(without_quotes(line), protocol::white_space);
    if (!entry.empty()) {
      entries.emplace_back(entry);
    }
  }
  return entries;
}

/// For a service called haricotd, Kubernetes sets HARICOTD_PORT to such as `tcp://10.0.0.7:11300`,
/// and so does a link in Docker. None of their other names is that of a key.
bool is_service_link(const Variable& variable) {
  const auto has = [&](const char* scheme) { return variable.values.front().starts_with(scheme); };
  return variable.key == "port" && (has("tcp://") || has("udp://") || has("sctp://"));
}

std::string true_or_false(const Variable& variable) {
  const std::string word = protocol::lowered(variable.values.front());
  if (word == "true" || word == "1" || word == "yes" || word == "on") {
    return "true";
  }
  if (word == "false" || word == "0" || word == "no" || word == "off") {
    return "false";
  }
  refuse_variable(variable.key, fmt::format("'{}' is not true or false", variable.values.front()));
}

std::optional<Variable> read_variable(const CLI::Option& flag) {
  const std::string& key = flag.get_single_name();
  Variable variable{key, what_it_takes(flag), entries_of(key)};
  if (variable.values.empty() && std::ranges::count(access_keys, key) > 0 &&
      std::getenv(variable_name(key).c_str()) != nullptr) {
    refuse_variable(key, "it is empty. Give a value, or do not set it");
  }
  if (variable.values.empty() || is_service_link(variable)) {
    return std::nullopt;
  }
  if (variable.takes != Takes::list && variable.values.size() > 1) {
    refuse_variable(key, "it has several lines, but takes one value");
  }
  if (variable.takes == Takes::nothing) {
    variable.values = {true_or_false(variable)};
  }
  return variable;
}

/// Elsewhere the later of the two wins, but variables have no order.
void refuse_two_sync_modes(const std::vector<Variable>& variables) {
  const auto is_sync_mode = [](const Variable& variable) {
    return variable.key == "sync-interval" ||
           (variable.key == "no-sync" && variable.values.front() == "true");
  };
  if (std::ranges::count_if(variables, is_sync_mode) > 1) {
    refuse_variable("no-sync", "it cannot go with HARICOTD_SYNC_INTERVAL. Set one of them");
  }
}

}  // namespace

std::optional<std::string> variable_for(const std::string& key) {
  const std::vector<std::string> entries = entries_of(key);
  if (entries.empty()) {
    return std::nullopt;
  }
  return fmt::to_string(fmt::join(entries, " "));
}

std::vector<Variable> read_variables(const CLI::App& flags) {
  std::vector<Variable> variables;
  for (const CLI::Option* flag : flags.get_options()) {
    if (auto variable = is_key(*flag) ? read_variable(*flag) : std::nullopt) {
      variables.push_back(std::move(*variable));
    }
  }
  refuse_two_sync_modes(variables);
  return variables;
}

void apply_variables(const std::vector<Variable>& variables, const SetKey& set) {
  for (const auto& [key, takes, values] : variables) {
    for (const std::string& value : values) {
      try {
        set(key, value);
      } catch (const CLI::ParseError& error) {
        const bool runs_on = takes == Takes::list && value.find_first_of(", ") != std::string::npos;
        refuse_variable(key, fmt::format("{}{}", cause_of(error, key),
                                         runs_on ? ". A list has one entry on each line" : ""));
      }
    }
  }
}

}  // namespace haricot::server
