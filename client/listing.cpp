#include "client/listing.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"

namespace haricot::client {
namespace {

/// Far longer than a real cursor, and short enough for the request to fit on one line.
constexpr std::size_t max_cursor_size = 200;

}  // namespace

Listing listing_in(protocol::YamlDocument document, std::string_view list_key) {
  std::erase_if(document.map, [&](const auto& entry) { return entry.first == list_key; });
  Listing listing{{std::move(document.map)}, {}};
  listing.entries.reserve(document.maps.size());
  for (protocol::YamlMap& map : document.maps) {
    listing.entries.push_back({std::move(map)});
  }
  return listing;
}

std::string page_options(std::string_view after, std::uint32_t limit) {
  require(limit >= 1 && limit <= max_page_size, "a page has from 1 to 1000 entries");
  require(
      after.size() <= max_cursor_size && std::ranges::all_of(after, [](char c) { return c > ' '; }),
      "a listing goes on from the `next` of an earlier page");
  return fmt::format(" after={} limit={}", after, limit);
}

std::string next_page(Connection& connection, const Listing& page, std::string_view after) {
  std::string next(page.figures.text("next"));
  if (!next.empty() && next == after) {
    connection.reject("a page that leads back to itself");
  }
  return next;
}

}  // namespace haricot::client
