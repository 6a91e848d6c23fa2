#include "client/command/base/settings.hpp"

#include "client/arguments.hpp"
#include "client/newer_commands.hpp"
#include "protocol/tube_settings.hpp"

namespace haricot::command {

ShownSettings settings_of(Client& server, const std::string& tube) {
  if (client::knows_patterns(client::Connection::of(server))) {
    return server.show_settings(tube);
  }
  const Stats stats = server.stats_tube(tube).value_or(Stats{});
  ShownSettings shown{client::settings_in(stats), client::settings_in(stats)};
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    if (const std::string_view value = stats.text(setting.name);
        !value.empty() && value != "default") {
      shown.sources.push_back({std::string(setting.name), std::string(value), tube});
    }
  });
  return shown;
}

std::vector<Pattern> patterns_of(Client& server) {
  std::vector<Pattern> patterns;
  if (!client::knows_patterns(client::Connection::of(server))) {
    return patterns;
  }
  PatternPage page;
  do {
    page = server.list_patterns(page.next, client::max_page_size);
    std::ranges::move(page.patterns, std::back_inserter(patterns));
  } while (!page.next.empty());
  std::ranges::sort(patterns, {}, &Pattern::name);
  return patterns;
}

}  // namespace haricot::command
