// The one failure of a cluster that waiting will not mend.
#pragma once

#include <stdexcept>

namespace haricot::server::cluster {

/// What etcd holds must be neither served nor written to: it is foreign, newer, damaged, or older
/// than what this node has seen. The text says which, and what to do.
class Unusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace haricot::server::cluster
