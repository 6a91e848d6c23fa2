// The addresses at which one queue is served: a lone server's, or those of a cluster's nodes, as in
// `q1:11300+q2:11300`. It also remembers which node to try first.
#pragma once

#include <vector>

#include "client/address.hpp"

namespace haricot::client {

class Nodes {
 public:
  /// Throws `Error` for text that is no address or list of addresses.
  static Nodes parse(std::string_view typed);
  explicit Nodes(std::vector<Address> addresses);

  const std::vector<Address>& addresses() const { return addresses_; }
  std::size_t size() const { return addresses_.size(); }
  /// The canonical spelling.
  const std::string& text() const { return text_; }

  /// The node that worked last, or the one after the node that was lost last.
  std::size_t preferred() const { return preferred_; }
  void prefer(std::size_t node) { preferred_ = node; }
  void note_loss(std::size_t node);

  /// How often a node was found frozen or out of reach. The connections that share this object
  /// compare it, so that only one of them has to wait for such a node.
  std::uint64_t silences(std::size_t node) const { return silences_[node]; }
  void note_silence(std::size_t node) { ++silences_[node]; }

 private:
  std::vector<Address> addresses_;
  std::string text_;
  std::size_t preferred_ = 0;
  std::vector<std::uint64_t> silences_;
};

}  // namespace haricot::client
