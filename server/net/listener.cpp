#include "server/net/listener.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <fmt/format.h>

#include "server/net/keepalive.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

using Tcp = asio::ip::tcp;
using Unix = asio::local::stream_protocol;

constexpr int accepts_per_turn = 32;
constexpr std::chrono::milliseconds pause_after_error{100};

template <class Specific>
Specific endpoint_as(const Endpoint& endpoint) {
  Specific specific;
  std::memcpy(specific.data(), endpoint.data(), std::min(endpoint.size(), specific.capacity()));
  specific.resize(endpoint.size());
  return specific;
}

[[noreturn]] void cannot_listen(const std::string& where, ListenerKind kind,
                                const ErrorCode& error) {
  const char* remedy = "Check";
  if (error == asio::error::address_in_use) {
    remedy = "Stop what is listening there, or choose another address with";
  } else if (error == asio::error::access_denied) {
    remedy = "Run as a user who may, or choose another address with";
  }
  const char* flags = kind.service == Service::peer ? "--peer" : "-l, -p, --listen or --http";
  throw std::runtime_error(
      fmt::format("cannot listen on {}: {}. {} {}", where, error.message(), remedy, flags));
}

void tune_tcp(int descriptor, std::chrono::seconds keepalive) {
  enable_probes(descriptor, keepalive);
  set_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
}

/// Linux reports through `accept` what has gone wrong with the connection that was next in line.
/// That one is gone then, and the listener is sound.
bool is_about_one_client(const ErrorCode& error) {
  constexpr std::array numbers = {ECONNABORTED, EPROTO,     ENETDOWN,     ENOPROTOOPT, EHOSTDOWN,
                                  ENONET,       EOPNOTSUPP, EHOSTUNREACH, ENETUNREACH, ETIMEDOUT};
  return std::ranges::find(numbers, error.value()) != numbers.end();
}

/// Whether nobody listens on a Unix socket. Asio's `connect` would wait for room in the backlog of
/// a server that is there but accepts nothing.
bool is_stale(asio::io_context& io, const Endpoint& endpoint) {
  Socket probe(io.get_executor(), endpoint.protocol());
  probe.non_blocking(true);
  const auto size = static_cast<socklen_t>(endpoint.size());
  return ::connect(probe.native_handle(), endpoint.data(), size) != 0 && errno == ECONNREFUSED;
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

Listener::Listener(asio::io_context& io, const Options& options)
    : io_(io), socket_mode_(options.socket_mode), keepalive_(options.keepalive) {
  for (const systemd::InheritedSocket& socket : systemd::inherited_sockets()) {
    ListenerKind kind{Service::queue, socket.name == "tls"};
    if (socket.name == "http") {
      kind = options.http ? options.http->kind : ListenerKind{Service::http};
    }
    adopt({socket.descriptor, kind, true});
  }
  std::vector<ListenAddress> addresses = options.listen;
  if (options.http) {
    addresses.push_back(*options.http);
  }
  if (options.cluster.enabled()) {
    addresses.push_back(options.cluster.peer);
  }
  for (const ListenAddress& address : addresses) {
    const auto replaces = [&](const Port& port) {
      return port.inherited && port.kind == address.kind;
    };
    if (std::any_of(ports_.begin(), ports_.end(), replaces)) {
      continue;
    }
    const std::string& host = address.host;
    if (host.starts_with(unix_prefix)) {
      bind_unix(host.substr(unix_prefix.size()), address.kind);
    } else {
      bind_tcp(address.bare_host(), address.port, address.kind);
    }
  }
}

Listener::Listener(asio::io_context& io, const Options& options, const std::vector<Handle>& handles)
    : io_(io), keepalive_(options.keepalive) {
  for (const Handle& handle : handles) {
    adopt(handle);
  }
}

Listener::~Listener() {
  close();
}

void Listener::adopt(const Handle& handle) {
  Acceptor acceptor(io_.get_executor(), AnyProtocol(AF_UNSPEC, 0), handle.descriptor);
  acceptor.non_blocking(true);
  ports_.push_back(
      {std::move(acceptor), Timer(io_.get_executor()), handle.kind, handle.is_from_systemd});
}

std::vector<Listener::Handle> Listener::handles() {
  std::vector<Handle> all;
  for (Port& port : ports_) {
    all.push_back({port.acceptor.native_handle(), port.kind, port.inherited});
  }
  return all;
}

void Listener::take_over(std::vector<std::string> unix_paths) {
  unix_paths_ = std::move(unix_paths);
  for (Port& port : ports_) {
    if (!port.inherited && port.acceptor.local_endpoint().protocol().family() != AF_UNIX) {
      tune_tcp(port.acceptor.native_handle(), keepalive_);
    }
  }
}

ErrorCode Listener::bind(const Endpoint& endpoint, ListenerKind kind) {
  try {
    Acceptor acceptor(io_.get_executor(), endpoint.protocol());
    if (endpoint.protocol().family() != AF_UNIX) {
      acceptor.set_option(Acceptor::reuse_address(true));
      tune_tcp(acceptor.native_handle(), keepalive_);
    }
    if (endpoint.protocol().family() == AF_INET6) {
      acceptor.set_option(asio::ip::v6_only(false));
    }
    acceptor.bind(endpoint);
    // Until it listens nobody can connect, whatever the mode.
    if (endpoint.protocol().family() == AF_UNIX && socket_mode_ &&
        ::chmod(endpoint_as<Unix::endpoint>(endpoint).path().c_str(), *socket_mode_) != 0) {
      return {errno, boost::system::system_category()};
    }
    acceptor.listen();
    acceptor.non_blocking(true);
    ports_.push_back({std::move(acceptor), Timer(io_.get_executor()), kind});
    return {};
  } catch (const boost::system::system_error& error) {
    return error.code();
  }
}

void Listener::bind_unix(const std::string& path, ListenerKind kind) {
  const std::string where = fmt::format("{}{}", unix_prefix, path);
  if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path)) {
    throw std::runtime_error(fmt::format("cannot listen on {}: the path must be 1 to {} bytes long",
                                         where, sizeof(sockaddr_un::sun_path) - 1));
  }
  const Endpoint endpoint = Unix::endpoint(path);
  ErrorCode error = bind(endpoint, kind);
  if (error == asio::error::address_in_use) {
    if (!std::filesystem::is_socket(path)) {
      throw std::runtime_error(fmt::format(
          "cannot listen on {}: a file that is not a socket is in the way. Move it", where));
    }
    if (is_stale(io_, endpoint) && ::unlink(path.c_str()) == 0) {
      error = bind(endpoint, kind);
    }
  }
  if (error) {
    cannot_listen(where, kind, error);
  }
  unix_paths_.push_back(path);
}

void Listener::bind_tcp(const std::string& host, std::uint16_t port, ListenerKind kind) {
  const std::size_t before = ports_.size();
  ErrorCode error;
  std::set<asio::ip::address> addresses;
  for (const auto& entry : Tcp::resolver(io_).resolve(host, "0", Tcp::resolver::passive, error)) {
    addresses.insert(entry.endpoint().address());
  }
  for (const asio::ip::address& address : addresses) {
    error = bind(Tcp::endpoint(address, port), kind);
    if (error == asio::error::address_in_use) {
      cannot_listen(describe(Tcp::endpoint(address, port)), kind, error);
    }
    if (!error) {
      port = endpoint_as<Tcp::endpoint>(ports_.back().acceptor.local_endpoint()).port();
    }
  }
  if (ports_.size() == before) {
    cannot_listen(fmt::format("{}:{}", host, port), kind, error);
  }
}

std::vector<Listener::Bound> Listener::endpoints(Service service) const {
  std::vector<Bound> found;
  for (const Port& port : ports_) {
    if (port.kind.service == service) {
      found.push_back({port.acceptor.local_endpoint(), port.kind.tls});
    }
  }
  return found;
}

std::string Listener::addresses() const {
  std::string text;
  for (const Bound& bound : endpoints(Service::queue)) {
    text += fmt::format(" and {}{}", bound.tls ? "tls:" : "", describe(bound.endpoint));
  }
  for (const Bound& bound : endpoints(Service::http)) {
    text += fmt::format(" and {}://{}", bound.tls ? "https" : "http", describe(bound.endpoint));
  }
  return text.substr(std::string_view(" and ").size());
}

bool Listener::needs_tls() const {
  return std::any_of(ports_.begin(), ports_.end(), [](const Port& port) { return port.kind.tls; });
}

void Listener::start(Handlers handlers) {
  handlers_ = std::move(handlers);
  for (Port& port : ports_) {
    // Without this, Asio answers an aborted connection by blocking until the next one comes.
    port.acceptor.set_option(Acceptor::enable_connection_aborted(true));
    await_clients(port);
  }
}

void Listener::close() {
  for (Port& port : ports_) {
    if (port.kind.service != Service::peer) {
      ErrorCode ignored;
      port.acceptor.close(ignored);
    }
  }
  for (const std::string& path : std::exchange(unix_paths_, {})) {
    ::unlink(path.c_str());
  }
}

void Listener::hold_channels(bool hold) {
  holds_channels_ = hold;
  for (Port& port : ports_) {
    if (!hold && std::exchange(port.is_held, false)) {
      await_clients(port);
    }
  }
}

void Listener::await_clients(Port& port) {
  if (port.acceptor.is_open()) {
    port.acceptor.async_wait(Acceptor::wait_read,
                             [this, &port](const ErrorCode&) { accept_some(port); });
  }
}

void Listener::accept_some(Port& port) {
  if (holds_channels_ && port.kind != ListenerKind() && port.kind.service != Service::peer) {
    port.is_held = true;
    return;
  }
  for (int i = 0; i < accepts_per_turn && port.acceptor.is_open(); ++i) {
    Socket socket(io_.get_executor());
    Endpoint peer;
    ErrorCode error;
    port.acceptor.accept(socket, peer, error);
    if (error == asio::error::would_block) {
      break;
    }
    if (!error) {
      // A socket takes these from its listener, but only if that had them when the client came.
      if (port.inherited && peer.protocol().family() != AF_UNIX) {
        tune_tcp(socket.native_handle(), keepalive_);
      }
      handlers_.accepted(std::move(socket), peer, port.kind);
    } else if (!is_about_one_client(error)) {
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
