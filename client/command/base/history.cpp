#include "client/command/base/history.hpp"

#include <fmt/format.h>

#include "client/command/base/output.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {

std::string why_no_history(Client& server, const std::string& tube) {
  if (!client::knows_newer_commands(client::Connection::of(server))) {
    return "";
  }
  const std::uint64_t usual = figure(server.stats(), "history");
  if (tube != every_tube) {
    const auto own = server.stats_tube(tube).value_or(Stats{}).number("history");
    return own.value_or(usual) > 0
               ? ""
               : fmt::format(
                     "history is off for {0} on {1}, so its finished jobs leave no trace; turn it "
                     "on with `haricot configure {0} history=24h`",
                     tube, server.address());
  }
  return usual > 0 ? ""
                   : fmt::format(
                         "history is off on {}, so finished jobs leave no trace unless their tube "
                         "sets it; turn it on with `haricotd --history 24h`, or `haricot configure "
                         "TUBE history=24h`",
                         server.address());
}

void warn_if_history_is_off(const Context& context, Client& server) {
  if (const std::string why = why_no_history(server, context.tube_or_every()); !why.empty()) {
    say(why);
  }
}

}  // namespace haricot::command
