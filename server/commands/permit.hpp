// What an access rule gives a client. On a server without rules, no client has a permit.
#pragma once

#include <memory>

#include "protocol/rights.hpp"
#include "protocol/tube_set.hpp"

namespace haricot::server {

/// All clients of one rule share these.
struct Rights {
  /// The rule's name.
  std::string rule;
  protocol::RightSet may = 0;
  protocol::TubeSet tubes;

  bool operator==(const Rights&) const = default;
};

struct Permit {
  /// Never null.
  std::shared_ptr<const Rights> rights;
  /// For the log: the client's address, and what else it is known by.
  std::string holder;

  /// For a client that no rule matches any more, until its connection has been closed.
  static Permit for_nothing();

  bool allows(protocol::RightSet any_of, std::string_view tube) const {
    return (rights->may & any_of) != 0 && rights->tubes.contains(tube);
  }
};

/// The tubes that exist for a client, which may have no permit.
const protocol::TubeSet& tubes_of(const Permit* permit);

/// A permit as a node tells it to the leader. A field's number never changes.
struct PermitImage {
  std::string rule;
  protocol::RightSet may = 0;
  std::vector<std::string> tubes;
  std::string holder;

  static std::optional<PermitImage> of(const Permit* permit);
  Permit permit() const;

  static void fields(auto& self, auto field) {
    field(1, self.rule);
    field(2, self.may);
    field(3, self.tubes);
    field(4, self.holder);
  }
};

std::vector<std::string_view> names_of(protocol::RightSet rights);

}  // namespace haricot::server
