// `haricot pause` and `haricot resume`, for one tube or for all.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"

namespace haricot::command {
namespace {

void pause_one_tube(Context& context, std::uint64_t seconds) {
  const std::string& tube = context.given.tubes.front();
  Client& server = context.servers.for_tube(tube);
  if (!server.pause_tube(tube, std::chrono::seconds(seconds))) {
    throw no_such_tube(server, tube);
  }
  context.report({{"server", server.address()}, {"tube", tube}, {"pause", seconds}},
                 seconds > 0 ? fmt::format("Paused {} for {}.", tube, format_duration(seconds))
                             : fmt::format("Resumed {}.", tube));
  if (seconds == 0) {
    std::ranges::for_each(holdups(server, server.stats()), say);
  }
}

/// A deploy waits for the jobs that are still running, so this counts them.
void pause_server(const Context& context, Client& server, std::uint64_t seconds) {
  server.pause_all(std::chrono::seconds(seconds));
  const std::uint64_t reserved = count_in(server.stats(), State::reserved);
  context.report({{"server", server.address()}, {"pause_all", seconds}, {"reserved", reserved}},
                 fmt::format("Paused all tubes of {} {}. Workers still hold {}.", server.address(),
                             length_of_pause(seconds, seconds), count_of(reserved, "job")));
}

void resume_server(const Context& context, Client& server) {
  server.pause_all({});
  context.report({{"server", server.address()}, {"pause_all", std::uint64_t{0}}},
                 fmt::format("Ended the pause of all tubes of {}.", server.address()));
  Tubes tubes = server.list_tubes();
  std::ranges::sort(tubes);
  for (const std::string& tube : tubes) {
    if (const std::uint64_t left = pause_left(server.stats_tube(tube).value_or(Stats{}))) {
      context.report({{"server", server.address()}, {"tube", tube}, {"pause", left}},
                     fmt::format("{0} stays paused for {1}, or until `haricot resume {0}`.", tube,
                                 format_duration(left)));
    }
  }
}

}  // namespace

void pause(Context& context) {
  const std::uint64_t seconds = client::whole_seconds(context.given.pause);
  if (!context.given.all) {
    return pause_one_tube(context, seconds);
  }
  context.for_each_server([&](Client& server) {
    seconds > 0 ? pause_server(context, server, seconds) : resume_server(context, server);
  });
}

}  // namespace haricot::command
