// `Client`'s calls for the groups that jobs belong to and wait for.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/listing.hpp"
#include "client/newer_commands.hpp"

namespace haricot {

std::optional<ShownGroup> Client::show_group(std::string_view group, std::uint32_t max_jobs) {
  client::require(max_jobs >= 1 && max_jobs <= client::max_page_size,
                  "a group is shown with 1 to 1000 jobs");
  const client::Reply reply = client::ask_newer(
      *connection_, "a group",
      fmt::format("show-group {} limit={}", client::checked_group(group), max_jobs),
      {client::Status::ok, client::Status::not_found});
  if (reply.status == client::Status::not_found) {
    return std::nullopt;
  }
  client::Listing listing = client::listing_in(connection_->document(reply), "jobs");
  return ShownGroup{std::move(listing.figures), std::move(listing.entries)};
}

GroupPage Client::list_groups(std::string_view after, std::uint32_t limit) {
  const client::Reply reply =
      client::ask_newer(*connection_, "listing groups",
                        "list-groups" + client::page_options(after, limit), {client::Status::ok});
  client::Listing page = client::listing_in(connection_->document(reply), "groups");
  std::string next = client::next_page(*connection_, page, after);
  return {std::move(page.entries), std::move(next)};
}

}  // namespace haricot
