// A channel through TLS, for either end of a connection.
#pragma once

#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream_base.hpp>

#include "server/net/tls.hpp"

namespace haricot::server {

/// `prepare` may adjust the session before the handshake. It returns what is told of the outcome,
/// and the session lasts until then. For the result, see `Tls::greet`.
std::shared_ptr<Channel> shake_hands(PeerSocket socket, asio::ssl::context& context,
                                     asio::ssl::stream_base::handshake_type side,
                                     const std::function<Tls::Greeted(SSL*)>& prepare);

}  // namespace haricot::server
