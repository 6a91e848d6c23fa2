// How haricotd ends.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace haricot::server {

enum class ExitCode : std::uint8_t {
  success = 0,
  failure = 1,
  bad_usage = 2,
  /// The binlog, or a cluster's log in etcd, is damaged or must not be served for another reason. A
  /// restart will not help.
  bad_log = 3,
};

/// A flag, or a file that one names, is wrong. The text says which, and what would be right.
class BadUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace haricot::server
