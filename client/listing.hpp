// Reads the replies that are a few figures and then a list, often one page of a longer one.
#pragma once

#include "client/connection.hpp"

namespace haricot::client {

struct Listing {
  Stats figures;
  std::vector<Stats> entries;
};

/// `list_key` opens the list, and is left out of the figures.
Listing listing_in(protocol::YamlDocument document, std::string_view list_key);

/// ` after=... limit=...`, checked.
std::string page_options(std::string_view after, std::uint32_t limit);

/// The cursor of the next page. It rejects one that would make a caller's loop endless.
std::string next_page(Connection& connection, const Listing& page, std::string_view after);

}  // namespace haricot::client
