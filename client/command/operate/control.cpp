// `haricot configure` and `haricot drain`.
#include <fmt/format.h>

#include "client/command/base/context.hpp"
#include "client/command/base/missing_tubes.hpp"
#include "client/command/operate/commands.hpp"
#include "client/connection.hpp"
#include "protocol/tube_settings.hpp"

namespace haricot::command {

void configure(Context& context) {
  const Invocation& given = context.given;
  const std::string& tube = given.tubes.front();
  Client& server = context.servers.for_tube(tube);
  client::Connection::of(server).require_haricot("configuring a tube");
  if (given.settings != TubeSettings{} || !given.unset.empty()) {
    server.configure_tube(tube, given.settings, given.unset);
  } else {
    warn_of_missing_tubes(context, server, {tube});
  }
  const Stats stats = server.stats_tube(tube).value_or(Stats{});
  Stats settings{{{"tube", tube}}};
  std::string text = tube + ":";
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    const std::string_view name = setting.name;
    // `stats-tube` leaves out some settings while they are unset.
    const std::string_view value = stats.text(name).empty() ? "default" : stats.text(name);
    settings.entries.emplace_back(name, value);
    // Scripts compare this line, so later settings are in it only while they are set.
    text += setting.always_reported || value != "default" ? fmt::format(" {}={}", name, value) : "";
  });
  context.report(record_of(server, settings), text);
}

void drain(Context& context) {
  const bool on = context.given.drain;
  context.for_each_server([&](Client& server) {
    server.drain(on);
    context.report({{"server", server.address()}, {"draining", on}},
                   fmt::format("{} {} new jobs.", server.address(), on ? "refuses" : "takes"));
  });
}

}  // namespace haricot::command
