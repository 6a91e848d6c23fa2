// `haricot configure`, `pause`, `resume` and `drain`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/context.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/operate/missing_tubes.hpp"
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
    text += fmt::format(" {}={}", name, value);
  });
  context.report(record_of(server, settings), text);
}

void pause(Context& context) {
  const std::string& tube = context.given.tubes.front();
  Client& server = context.servers.for_tube(tube);
  const std::uint64_t seconds = client::whole_seconds(context.given.pause);
  if (!server.pause_tube(tube, std::chrono::seconds(seconds))) {
    throw no_such_tube(server, tube);
  }
  context.report({{"server", server.address()}, {"tube", tube}, {"pause", seconds}},
                 seconds > 0 ? fmt::format("Paused {} for {}.", tube, format_duration(seconds))
                             : fmt::format("Resumed {}.", tube));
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
