#include "client/command/base/listings.hpp"

#include "client/arguments.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {

bool has_schedules(Client& server) {
  return client::knows_schedules(client::Connection::of(server));
}

void require_schedules_somewhere(Context& context, std::string_view feature) {
  if (std::ranges::none_of(context.servers.all(), has_schedules)) {
    client::require_schedules(client::Connection::of(context.servers.all().front()), feature);
  }
}

void for_each_server_with_schedules(Context& context, std::string_view feature,
                                    const std::function<void(Client&)>& action) {
  std::size_t older = 0;
  context.for_each_server([&](Client& server) {
    if (has_schedules(server)) {
      action(server);
    } else {
      ++older;
    }
  });
  if (older == context.servers.all().size()) {
    require_schedules_somewhere(context, feature);
  }
}

void for_each_schedule(Client& server, const std::function<void(const ShownSchedule&)>& visit) {
  SchedulePage page;
  do {
    page = server.list_schedules(page.next, client::max_page_size);
    std::ranges::for_each(page.schedules, visit);
  } while (!page.next.empty());
}

void for_each_group(Client& server, const std::function<void(const Stats&)>& visit) {
  GroupPage page;
  do {
    page = server.list_groups(page.next, client::max_page_size);
    std::ranges::for_each(page.groups, visit);
  } while (!page.next.empty());
}

void for_each_kept_key(Client& server, std::string_view tube,
                       const std::function<bool(const KeptKey&)>& visit) {
  KeyPage page;
  do {
    page = server.list_keys(tube, page.next, client::max_page_size);
  } while (std::ranges::all_of(page.keys, visit) && !page.next.empty());
}

}  // namespace haricot::command
