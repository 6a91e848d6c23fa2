// The command's exit codes, and the exception that ends it with one.
#pragma once

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace haricot::command {

enum class Exit : std::uint8_t {
  success = 0,
  /// Not found, refused or declined.
  failure = 1,
  /// Bad arguments or input.
  usage = 2,
  /// A server is unreachable, was lost, or is no queue; a cluster has no leader.
  server = 3,
  needs_haricot = 4,
  /// A job may or may not have been put.
  unknown = 5,
};

class Failure : public std::runtime_error {
 public:
  Failure(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}

  Exit exit() const { return exit_; }

 private:
  Exit exit_;
};

/// Passes on the result of a system call, unless it is an error.
template <class Result>
Result or_fail(Result result, std::string_view action) {
  if (result < 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Failure(Exit::failure, "cannot " + std::string(action) + ": " + cause);
  }
  return result;
}

}  // namespace haricot::command
