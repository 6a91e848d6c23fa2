// Asks the kernel and TLS who is at the other end of a connection.
#pragma once

#include "server/config/access_rules.hpp"
#include "server/net/channel.hpp"

namespace haricot::server {

Identity identity_of(PeerSocket& socket);
Identity identity_of(Channel& channel);

}  // namespace haricot::server
