// `haricot drain`.
#include <fmt/format.h>

#include "client/command/base/context.hpp"
#include "client/command/operate/commands.hpp"

namespace haricot::command {

void drain(Context& context) {
  const bool on = context.given.drain;
  context.for_each_server([&](Client& server) {
    server.drain(on);
    context.report({{"server", server.address()}, {"draining", on}},
                   fmt::format("{} {} new jobs.", server.address(), on ? "refuses" : "takes"));
  });
}

}  // namespace haricot::command
