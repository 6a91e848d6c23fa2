// The network between nodes, as a node sees it. Nothing here calls back. Whatever arrives is left
// in its link, and the node is given a turn. So the simulator can stand in for all of it.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace haricot::server::cluster {

/// A byte stream. Destroying it closes it, once what has been sent has left or had a moment to.
class Link {
 public:
  virtual ~Link() = default;

  /// It never blocks or refuses, also while the link is still being made.
  virtual void send(std::string bytes) = 0;
  /// The other end, for people.
  virtual std::string address() const = 0;

  /// The node takes what it has used off the front.
  std::string input;
  /// Set once nothing more will arrive, to the cause.
  std::optional<std::string> ended;
  /// The node sets it once the other end has proved that it is of this cluster. Until then the link
  /// may be closed to make room for others.
  bool is_proven = false;
};

class Network {
 public:
  /// Where other nodes reach this one: `HOST:PORT` or `tls:HOST:PORT`.
  virtual std::string own_address() const = 0;
  /// It has no deadline.
  virtual std::unique_ptr<Link> dial(const std::string& address) = 0;
  /// A link that another has dialled, or null.
  virtual std::unique_ptr<Link> accept() = 0;

 protected:
  ~Network() = default;
};

}  // namespace haricot::server::cluster
