// The Asio types of the server. One socket type serves TCP and Unix streams, and names its
// executor, which halves the cost of a callback.
#pragma once

#include <chrono>
#include <string>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>

namespace haricot::server {

namespace asio = boost::asio;

using Executor = asio::io_context::executor_type;
using AnyProtocol = asio::generic::stream_protocol;
using Endpoint = AnyProtocol::endpoint;
using Socket = asio::basic_stream_socket<AnyProtocol, Executor>;
using Acceptor = asio::basic_socket_acceptor<AnyProtocol, Executor>;
using Timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, Executor>;
using ErrorCode = boost::system::error_code;

/// "1.2.3.4:5", "[::1]:5" or "unix:PATH".
std::string describe(const Endpoint& endpoint);

/// For options that Asio has no name for. A socket that refuses one works without it.
inline void set_socket_option(int descriptor, int level, int name, int value) {
  ::setsockopt(descriptor, level, name, &value, sizeof(value));
}

}  // namespace haricot::server
