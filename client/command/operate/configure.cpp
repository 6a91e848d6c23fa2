// `haricot configure` and `haricot patterns`.
#include <map>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/context.hpp"
#include "client/command/base/missing_tubes.hpp"
#include "client/command/base/settings.hpp"
#include "client/command/operate/commands.hpp"
#include "client/newer_commands.hpp"
#include "client/text.hpp"
#include "protocol/tube_settings.hpp"

namespace haricot::command {
namespace {

using Sources = std::vector<SettingSource>;

std::string_view value_in(const Sources& sources, std::string_view name) {
  const auto found = std::ranges::find(sources, name, &SettingSource::name);
  return found != sources.end() ? std::string_view(found->value) : "default";
}

bool is_lifted(const SettingSource& source) {
  return source.value == protocol::lifted_word && source.name != client::name_of(Setting::backoff);
}

bool is_from_pattern(const SettingSource& source) {
  return protocol::is_pattern(source.from);
}

std::string line_of_settings(const Sources& sources) {
  std::string text;
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    // Scripts compare this line, so later settings are in it only while they are set.
    const std::string_view value = value_in(sources, setting.name);
    if (setting.always_reported || value != "default") {
      text += fmt::format(" {}={}", setting.name, value);
    }
  });
  return text;
}

/// A line for the name's own settings, and one for each pattern from the longest down. Nothing if
/// all are its own.
void print_sources(const std::string& name, const Sources& sources) {
  std::map<std::pair<bool, std::size_t>, std::string, std::greater<>> lines;
  for (const SettingSource& source : sources) {
    std::string& line = lines[{source.from == name, source.from.size()}];
    line += line.empty() ? fmt::format("  from {}:", source.from) : "";
    line += fmt::format(" {}={}", source.name, source.value);
  }
  if (std::ranges::count(sources, name, &SettingSource::from) < std::ssize(sources)) {
    for (const auto& line : lines) {
      print(client::printable(line.second) + '\n');
    }
  }
}

Record record_of_settings(const Client& server, const std::string& name, const Sources& sources) {
  Stats settings{{{protocol::is_pattern(name) ? "pattern" : "tube", name}}};
  Record from;
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    const auto found = std::ranges::find(sources, setting.name, &SettingSource::name);
    const bool is_given = found != sources.end();
    settings.entries.emplace_back(setting.name,
                                  is_given && !is_lifted(*found) ? found->value : "default");
    if (is_given) {
      from.push_back({protocol::json_name(setting), found->from});
    }
  });
  Record record = record_of(server, settings);
  if (std::ranges::any_of(sources, is_from_pattern) || std::ranges::any_of(sources, is_lifted)) {
    record.push_back({"from", std::move(from)});
  }
  return record;
}

void configure_on(Context& context, Client& server) {
  const Invocation& given = context.given;
  const std::string& name = given.tubes.front();
  const bool is_pattern = protocol::is_pattern(name);
  const bool changes = given.settings != TubeSettings{} || !given.unset.empty();
  client::Connection::of(server).require_haricot("configuring a tube");
  if (is_pattern) {
    client::require_patterns(client::Connection::of(server), "configuring a pattern");
  }
  if (changes) {
    server.configure_tube(name, given.settings, given.unset);
  }
  const Sources sources = settings_of(server, name).sources;
  if (!changes && !is_pattern) {
    warn_of_missing_tubes(context, server, {name});
  }
  const bool names_server = is_pattern && context.has_several_servers();
  context.report(record_of_settings(server, name, sources),
                 fmt::format("{}{}:{}", name, names_server ? " on " + server.address() : "",
                             line_of_settings(sources)));
  if (!given.json) {
    print_sources(name, sources);
  }
}

/// Only its own settings, with `none` for one that it lifts.
Record record_of_pattern(const Client& server, const Pattern& pattern) {
  Stats settings = client::split_options(client::options_of(pattern.settings, {}));
  settings.entries.emplace(settings.entries.begin(), "pattern", pattern.name);
  return record_of(server, settings);
}

/// For each pattern, its options on each server that has it.
using PatternCopies = std::map<std::string, std::vector<std::string>>;

void warn_of_differences(const PatternCopies& copies, std::ptrdiff_t servers) {
  for (const auto& [name, options] : copies) {
    if (std::ranges::count(options, options.front()) != servers) {
      say(fmt::format("the pattern {} is not the same on all servers; configure it again", name));
    }
  }
}

}  // namespace

void configure(Context& context) {
  const std::string& name = context.given.tubes.front();
  if (!protocol::is_pattern(name)) {
    return configure_on(context, context.servers.for_tube(name));
  }
  context.for_each_server([&](Client& server) { configure_on(context, server); });
}

void patterns(Context& context) {
  Table table({{"SERVER"}, {"PATTERN"}, {"SETTINGS"}}, !context.has_several_servers());
  PatternCopies copies;
  std::ptrdiff_t answered = 0;
  context.for_each_server([&](Client& server) {
    client::require_patterns(client::Connection::of(server), "listing patterns");
    for (const Pattern& pattern : patterns_of(server)) {
      const std::string options(client::trimmed(client::options_of(pattern.settings, {})));
      copies[pattern.name].push_back(options);
      context.given.json ? print(to_json(record_of_pattern(server, pattern)))
                         : table.add({{server.address()}, {pattern.name}, {options}});
    }
    ++answered;
  });
  if (!table.finish() && !context.given.json && context.exit() == Exit::success) {
    print("No patterns.\n");
  }
  warn_of_differences(copies, answered);
}

}  // namespace haricot::command
