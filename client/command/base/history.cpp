#include "client/command/base/history.hpp"

#include <fmt/format.h>

#include "client/command/base/output.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {

std::string why_no_history(Client& server, const std::string& tube) {
  if (!client::knows_newer_commands(client::Connection::of(server))) {
    return "";
  }
  // `stats` has this key only while the server or one of its tubes keeps a history.
  const std::optional<std::uint64_t> usual = server.stats().number("history");
  if (tube != every_tube) {
    const auto own = server.stats_tube(tube).value_or(Stats{}).number("history");
    return own.value_or(usual.value_or(0)) > 0
               ? ""
               : fmt::format(
                     "history is off for {0} on {1}, so its finished jobs leave no trace; turn it "
                     "on with `haricot configure {0} history=24h`",
                     tube, server.address());
  }
  return usual > 0U ? ""
                    : fmt::format(
                          "history is off on {}{}, so finished jobs leave no trace; turn it on "
                          "with `haricotd --history 24h`, or `haricot configure TUBE history=24h`",
                          server.address(), usual ? " except where a tube sets it" : "");
}

void warn_if_history_is_off(const Context& context, Client& server) {
  if (const std::string why = why_no_history(server, context.tube_or_every()); !why.empty()) {
    say(why);
  }
}

}  // namespace haricot::command
