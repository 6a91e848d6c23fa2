// Opens a socket to a server.
#pragma once

#include "client/address.hpp"
#include "client/descriptor.hpp"

namespace haricot::client {

/// The socket does not block and is closed on exec. Throws an `unreachable` error.
Descriptor dial(const Address& address, std::chrono::milliseconds timeout);

}  // namespace haricot::client
