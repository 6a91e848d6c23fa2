// `haricot stats`.
#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"

namespace haricot::command {
namespace {

void print_stats(Context& context, const Client& server, const Stats& stats) {
  if (context.given.json) {
    return print(to_json(record_of(server, stats)));
  }
  Table table(std::vector<Table::Column>(2));
  table.add({{"server", Style::bold}, {server.address(), Style::bold}});
  for (const auto& entry : stats.entries) {
    table.add({{entry.first}, {entry.second}});
  }
  table.finish();
}

}  // namespace

void stats(Context& context) {
  if (!context.given.tubes.empty()) {
    const std::string& tube = context.given.tubes.front();
    Client& server = context.servers.for_tube(tube);
    const std::optional<Stats> figures = server.stats_tube(tube);
    return figures ? print_stats(context, server, *figures) : throw no_such_tube(server, tube);
  }
  bool is_first = true;
  context.for_each_server([&](Client& server) {
    const Stats figures = server.stats();
    print(std::exchange(is_first, false) || context.given.json ? "" : "\n");
    print_stats(context, server, figures);
  });
}

}  // namespace haricot::command
