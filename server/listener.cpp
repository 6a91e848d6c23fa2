#include "server/listener.hpp"

#include <filesystem>
#include <set>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <fmt/core.h>

namespace haricot::server {
namespace {

using Tcp = asio::ip::tcp;
using Unix = asio::local::stream_protocol;

constexpr std::string_view unix_prefix = "unix:";
constexpr int accepts_per_turn = 32;
constexpr std::chrono::milliseconds pause_after_error{100};

template <class Specific>
Specific endpoint_as(const Endpoint& endpoint) {
  Specific specific;
  std::memcpy(specific.data(), endpoint.data(), std::min(endpoint.size(), specific.capacity()));
  specific.resize(endpoint.size());
  return specific;
}

[[noreturn]] void cannot_listen(const std::string& where, const ErrorCode& error) {
  const char* remedy = "Check -l and -p";
  if (error == asio::error::address_in_use) {
    remedy = "Stop what is listening there, or choose another address with -l or -p";
  } else if (error == asio::error::access_denied) {
    remedy = "Run as a user who may, or choose another address with -l or -p";
  }
  throw std::runtime_error(
      fmt::format("cannot listen on {}: {}. {}", where, error.message(), remedy));
}

}  // namespace

std::string describe(const Endpoint& endpoint) {
  if (endpoint.protocol().family() == AF_UNIX) {
    return fmt::format("{}{}", unix_prefix, endpoint_as<Unix::endpoint>(endpoint).path());
  }
  const auto tcp = endpoint_as<Tcp::endpoint>(endpoint);
  const std::string host = tcp.address().to_string();
  return fmt::format("{}:{}", tcp.address().is_v6() ? "[" + host + "]" : host, tcp.port());
}

Listener::Listener(asio::io_context& io, const std::string& address, std::uint16_t port) : io_(io) {
  if (address.starts_with(unix_prefix)) {
    bind_unix(address.substr(unix_prefix.size()));
  } else if (address.starts_with('[') && address.ends_with(']')) {
    bind_tcp(address.substr(1, address.size() - 2), port);
  } else {
    bind_tcp(address, port);
  }
}

Listener::~Listener() {
  close();
}

ErrorCode Listener::bind(const Endpoint& endpoint) {
  try {
    Acceptor acceptor(io_.get_executor(), endpoint.protocol());
    if (endpoint.protocol().family() != AF_UNIX) {
      // Accepted sockets inherit the last two.
      acceptor.set_option(Acceptor::reuse_address(true));
      acceptor.set_option(Acceptor::keep_alive(true));
      acceptor.set_option(Tcp::no_delay(true));
    }
    if (endpoint.protocol().family() == AF_INET6) {
      acceptor.set_option(asio::ip::v6_only(false));
    }
    acceptor.bind(endpoint);
    acceptor.listen();
    acceptor.non_blocking(true);
    ports_.push_back({std::move(acceptor), Timer(io_.get_executor())});
    return {};
  } catch (const boost::system::system_error& error) {
    return error.code();
  }
}

void Listener::bind_unix(const std::string& path) {
  const std::string where = fmt::format("{}{}", unix_prefix, path);
  if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path)) {
    throw std::runtime_error(fmt::format("cannot listen on {}: the path must be 1 to {} bytes long",
                                         where, sizeof(sockaddr_un::sun_path) - 1));
  }
  const Endpoint endpoint = Unix::endpoint(path);
  ErrorCode error = bind(endpoint);
  if (error == asio::error::address_in_use) {
    if (!std::filesystem::is_socket(path)) {
      throw std::runtime_error(fmt::format(
          "cannot listen on {}: a file that is not a socket is in the way. Move it", where));
    }
    // Only a socket that nobody listens on is stale.
    ErrorCode probe;
    Socket(io_.get_executor()).connect(endpoint, probe);
    if (probe == asio::error::connection_refused && ::unlink(path.c_str()) == 0) {
      error = bind(endpoint);
    }
  }
  if (error) {
    cannot_listen(where, error);
  }
  unix_path_ = path;
}

void Listener::bind_tcp(const std::string& host, std::uint16_t port) {
  ErrorCode error;
  std::set<asio::ip::address> addresses;
  for (const auto& entry : Tcp::resolver(io_).resolve(host, "0", Tcp::resolver::passive, error)) {
    addresses.insert(entry.endpoint().address());
  }
  for (const asio::ip::address& address : addresses) {
    error = bind(Tcp::endpoint(address, port));
    if (error == asio::error::address_in_use) {
      cannot_listen(describe(Tcp::endpoint(address, port)), error);
    }
    if (!error) {
      port = endpoint_as<Tcp::endpoint>(ports_.back().acceptor.local_endpoint()).port();
    }
  }
  if (ports_.empty()) {
    cannot_listen(fmt::format("{}:{}", host, port), error);
  }
}

std::string Listener::addresses() const {
  std::string text;
  for (const Port& port : ports_) {
    text += (text.empty() ? "" : " and ") + describe(port.acceptor.local_endpoint());
  }
  return text;
}

void Listener::start(Handlers handlers) {
  handlers_ = std::move(handlers);
  for (Port& port : ports_) {
    await_clients(port);
  }
}

void Listener::close() {
  for (Port& port : ports_) {
    ErrorCode ignored;
    port.acceptor.close(ignored);
  }
  if (!unix_path_.empty()) {
    ::unlink(unix_path_.c_str());
    unix_path_.clear();
  }
}

void Listener::await_clients(Port& port) {
  if (port.acceptor.is_open()) {
    port.acceptor.async_wait(Acceptor::wait_read,
                             [this, &port](const ErrorCode&) { accept_some(port); });
  }
}

void Listener::accept_some(Port& port) {
  for (int i = 0; i < accepts_per_turn && port.acceptor.is_open(); ++i) {
    Socket socket(io_.get_executor());
    ErrorCode error;
    port.acceptor.accept(socket, error);
    if (error == asio::error::would_block) {
      break;
    }
    if (!error) {
      handlers_.accepted(std::move(socket));
    } else if (error != asio::error::connection_aborted) {
      // The client stays in the backlog, so waiting for one again at once would spin.
      handlers_.failed(error);
      port.pause.expires_after(pause_after_error);
      port.pause.async_wait([this, &port](const ErrorCode&) { await_clients(port); });
      return;
    }
  }
  await_clients(port);
}

}  // namespace haricot::server
