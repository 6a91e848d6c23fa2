// The errors that the library and the command tell apart more finely than `Error::Kind` does.
#pragma once

#include "haricot/error.hpp"

namespace haricot::client {

/// The server said nothing in time, as against refusing or hanging up.
class Timeout : public Error {
 public:
  using Error::Error;
};

/// A node answers, but has no leader.
class NoLeader : public Error {
 public:
  using Error::Error;
};

}  // namespace haricot::client
