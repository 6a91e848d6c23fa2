// `haricot keys`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/listings.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"

namespace haricot::command {

void list_keys(Context& context) {
  const Invocation& given = context.given;
  Table table({{"SERVER"}, {"TUBE"}, {"JOB", true}, {"LEFT", true}, {"KEY"}},
              !context.has_several_servers());
  std::uint64_t wanted = given.limit.value_or(UINT64_MAX);
  const auto list = [&](Client& server) {
    for_each_kept_key(server, context.tube_or_every(), [&](const KeptKey& kept) {
      if (wanted == 0) {
        return false;
      }
      const std::uint64_t id = client::number(kept.id);
      const auto left = static_cast<std::uint64_t>(kept.time_left.count());
      if (given.json) {
        print(to_json({{"server", server.address()},
                       {"id", id},
                       {"tube", kept.tube},
                       {"key", kept.key},
                       {"time_left_ms", left}}));
      } else {
        table.add({{server.address()},
                   {kept.tube},
                   {std::to_string(id)},
                   {format_duration(left / 1000)},
                   {kept.key}});
      }
      return --wanted > 0;
    });
  };
  if (given.tubes.empty()) {
    for_each_server_with_schedules(context, "listing kept keys", list);
  } else {
    list(context.servers.for_tube(given.tubes.front()));
  }
  if (!table.finish() && !given.json && context.exit() == Exit::success) {
    print("No kept keys.\n");
  }
}

void free_key(Context& context) {
  const std::string& tube = context.given.tubes.front();
  const std::string& key = context.given.key;
  Client& server = context.servers.for_tube(tube);
  if (!server.free_key(tube, key)) {
    throw Failure(
        Exit::failure,
        fmt::format("the tube {0} keeps no key '{1}'; `haricot keys {0}` lists those that "
                    "it keeps. A live job's key cannot be freed",
                    tube, key));
  }
  context.report({{"server", server.address()}, {"tube", tube}, {"key", key}, {"freed", true}},
                 fmt::format("The key '{}' is free in {}.", key, tube));
}

}  // namespace haricot::command
