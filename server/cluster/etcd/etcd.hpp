// etcd as a node sees it: gRPC calls to its members. Nothing here calls back. Whatever arrives is
// left in its call, and the node is given a turn. So the simulator can stand in for all of it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

namespace haricot::server::etcd {

enum class Method : std::uint8_t { txn, watch, compact, status };

/// Destroying it cancels it, though a request that has been sent may still take effect.
class Call {
 public:
  virtual ~Call() = default;

  /// Whole messages. A watch gives any number, and the other methods one.
  std::deque<std::string> responses;
  /// Set if no more will come for any other reason than success. It is for people, and has etcd's
  /// own words if etcd gave some.
  std::optional<std::string> error;
};

class Members {
 public:
  virtual std::size_t size() const = 0;
  /// Its URL.
  virtual std::string name(std::size_t member) const = 0;
  /// It has no deadline. A connection is made, and a user logged in, when a call needs that.
  virtual std::unique_ptr<Call> call(std::size_t member, Method method,
                                     const std::string& request) = 0;

 protected:
  ~Members() = default;
};

}  // namespace haricot::server::etcd
