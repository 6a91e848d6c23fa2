// The `Error` for a server that said nothing in time, as against one that refused or hung up.
#pragma once

#include "haricot/error.hpp"

namespace haricot::client {

class Timeout : public Error {
 public:
  using Error::Error;
};

}  // namespace haricot::client
