#include "client/command/base/history.hpp"

#include <fmt/format.h>

#include "client/command/base/output.hpp"
#include "client/command/base/settings.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {
namespace {

/// A pattern may give it a history although the tube has vanished. Nothing is known of a tube that
/// an access rule hides, so nothing is said of it.
bool keeps_history(Client& server, const std::string& tube, std::chrono::seconds usual) {
  try {
    return settings_of(server, tube).in_effect.history.value_or(usual).count() > 0;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::forbidden) {
      throw;
    }
    return true;
  }
}

}  // namespace

std::string why_no_history(Client& server, const std::string& tube) {
  if (!client::knows_newer_commands(client::Connection::of(server))) {
    return "";
  }
  const std::uint64_t usual = figure(server.stats(), "history");
  if (tube != every_tube) {
    return keeps_history(server, tube, std::chrono::seconds(usual))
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
