#include "server/net/admitter.hpp"

#include <fmt/format.h>

#include "server/net/reactor.hpp"
#include "server/process/process.hpp"

namespace haricot::server {
namespace {

/// Clients never get the highest descriptors, so that the binlog can always open its files.
constexpr std::uint64_t descriptors_for_log = 24;
constexpr std::uint64_t descriptors_for_reads = 2 * max_reads_at_once;
/// Nor can they keep a node from etcd and from the other nodes.
constexpr std::uint64_t descriptors_for_cluster = 128;

/// Each holds its buffers before the client has proved anything.
constexpr std::size_t max_handshakes = 1024;

constexpr std::string_view no_memory_to_admit = "out of memory: a connection was refused";

}  // namespace

Admitter::Admitter(asio::io_context& io, Reactor& reactor, const Options& options,
                   const std::optional<Tls>& tls)
    : reactor_(reactor), options_(options), tls_(tls), keepalive_(io, options.keepalive) {}

void Admitter::admit(Socket socket, const Endpoint& peer, ListenerKind kind) {
  reactor_.begin_event();
  try {
    if (kind.service == Service::peer) {
      // `--allow` and the limits are for clients. The cluster has a guard and a bound of its own.
      reactor_.cluster->accept(std::move(socket), peer, kind.tls ? &*tls_ : nullptr);
    } else if (lets_in(socket, peer, kind)) {
      const bool is_tcp = peer.protocol().family() != AF_UNIX;
      PeerSocket admitted(std::move(socket), is_tcp ? &keepalive_ : nullptr);
      if (kind.tls) {
        greet(std::move(admitted), peer, kind.service);
      } else {
        reactor_.serve(std::move(admitted), kind.service);
      }
    }
  } catch (const std::bad_alloc&) {
    refuse(Warning::memory, no_memory_to_admit);
  }
  reactor_.end_event();
}

PeerSocket Admitter::adopt(Socket socket, bool is_tcp) {
  return {std::move(socket), is_tcp ? &keepalive_ : nullptr};
}

bool Admitter::lets_in(Socket& socket, const Endpoint& peer, ListenerKind kind) {
  const auto has_peer = [&](const Network& network) { return network.contains(*peer.data()); };
  const std::vector<Network>& allow = options_.allow;
  const std::uint64_t descriptors = descriptor_limit();
  const std::uint64_t kept =
      options_.cluster.enabled() ? descriptors_for_cluster
      : options_.binlog ? descriptors_for_log + (options_.max_disk ? descriptors_for_reads : 0)
                        : 1;
  if (peer.protocol().family() != AF_UNIX && !allow.empty() &&
      std::none_of(allow.begin(), allow.end(), has_peer)) {
    refuse(Warning::stranger,
           fmt::format("refused a connection from {}: no --allow has it", describe(peer)));
  } else if (static_cast<std::uint64_t>(socket.native_handle()) + kept >= descriptors) {
    refuse(Warning::descriptors,
           fmt::format("refused a connection: the limit of {} open files is reached. Raise it with "
                       "ulimit -n or LimitNOFILE",
                       descriptors));
  } else if (kind.tls && handshakes_ >= max_handshakes) {
    refuse(Warning::connections, "refused a connection: too many TLS handshakes are under way");
  } else if (kind.service == Service::queue &&
             context().counts().connections + handshakes_ >= context().limits().max_connections) {
    refuse(Warning::connections, "refused a connection: --max-connections is reached");
  } else {
    return true;
  }
  return false;
}

void Admitter::greet(PeerSocket socket, const Endpoint& peer, Service service) {
  tls_->greet(std::move(socket), service, std::bind_front(&Admitter::greeted, this, peer, service));
  ++handshakes_;
  context().resize_buffer(0, Tls::channel_footprint);
}

void Admitter::greeted(const Endpoint& peer, Service service, const ErrorCode& error,
                       const std::shared_ptr<Channel>& channel) {
  --handshakes_;
  context().resize_buffer(Tls::channel_footprint, 0);
  reactor_.begin_event();
  try {
    if (!error) {
      reactor_.serving() ? reactor_.serve(channel, service) : reactor_.close(*channel);
    } else if (error != asio::error::eof && reactor_.serving()) {
      // A health check that only connects and closes has not been refused.
      refuse(Warning::handshake,
             fmt::format("the TLS handshake with {} failed: {}", describe(peer), error.message()));
    }
  } catch (const std::bad_alloc&) {
    refuse(Warning::memory, no_memory_to_admit);
  }
  reactor_.end_event();
}

void Admitter::refuse(Warning kind, std::string_view reason) {
  context().count_refused_connection();
  context().warn(kind, reason);
}

Context& Admitter::context() const {
  return reactor_.engine().context();
}

}  // namespace haricot::server
