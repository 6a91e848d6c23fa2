#include "server/cluster/net/service.hpp"

#include <openssl/rand.h>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/process/process.hpp"

namespace haricot::server::cluster {
namespace {

asio::ip::tcp::endpoint as_tcp(const Endpoint& endpoint) {
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), endpoint.data(), endpoint.size());
  return tcp;
}

bool is_loopback(const EtcdUrl& url) {
  ErrorCode is_a_name;
  const auto address = asio::ip::make_address(protocol::without_brackets(url.host), is_a_name);
  return is_a_name ? url.host == "localhost" : address.is_loopback();
}

/// What the other nodes are told to dial.
std::string advertised_address(const ClusterOptions& options, const Listener& listener) {
  const auto bound = as_tcp(listener.endpoints(Service::peer).front().endpoint);
  const std::string scheme = options.peer.kind.tls ? "tls:" : "";
  if (!options.peer_advertise.empty()) {
    return scheme + options.peer_advertise;
  }
  return fmt::format("{}{}:{}", scheme,
                     bound.address().is_unspecified() ? host_name() : options.peer.host,
                     bound.port());
}

/// Debian's /etc/hosts gives a machine's own name the address 127.0.1.1.
void warn_if_out_of_reach(const ClusterOptions& options, const Listener& listener) {
  const auto bound = listener.endpoints(Service::peer);
  if (options.peer_advertise.empty() &&
      std::ranges::all_of(bound,
                          [](const auto& each) { return is_local(*each.endpoint.data()); }) &&
      !std::ranges::all_of(options.etcd, is_loopback)) {
    spdlog::warn(
        "--peer: nodes on other machines cannot reach {}. Give an address of this machine that "
        "they can",
        describe(bound.front().endpoint));
  }
}

/// The cluster's secret is made of these.
std::uint64_t secure_random() {
  std::uint64_t bits = 0;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(&bits), sizeof(bits)) != 1) {
    throw std::runtime_error("the system gives no random numbers");
  }
  return bits;
}

}  // namespace

NodeService::NodeService(asio::io_context& io, Engine& front, const ClusterOptions& options,
                         const Listener& listener, Credentials credentials)
    : options_(options),
      credentials_(std::move(credentials)),
      transports_(io),
      etcd_(transports_, options.etcd, credentials_),
      peers_(transports_, advertised_address(options, listener), credentials_),
      node_({options.name, options.node, options.timeout, secure_random}, front, etcd_, peers_) {
  warn_if_out_of_reach(options, listener);
}

// The reactor has gone by now.
NodeService::~NodeService() {
  transports_.ask_for_turn = [] {};
}

std::string NodeService::description() const {
  std::vector<std::string> urls;
  std::ranges::transform(options_.etcd, std::back_inserter(urls), &EtcdUrl::text);
  return fmt::format("node {} of cluster {}, for its peers at {}, with its jobs in etcd at {}",
                     options_.node, options_.name, peers_.own_address(), fmt::join(urls, ","));
}

void NodeService::start(std::function<void()> ask_for_turn) {
  transports_.ask_for_turn = std::move(ask_for_turn);
}

void NodeService::accept(Socket socket, const Endpoint& from, const Tls* tls) {
  peers_.admit(std::move(socket), from, tls);
}

void NodeService::run_turn(storage::TimePoint now, storage::WallClock clock) {
  node_.run_turn(now, clock);
  transports_.flush();
}

storage::TimePoint NodeService::next_deadline() const {
  return transports_.needs_flush() ? storage::TimePoint::min() : node_.next_deadline();
}

void NodeService::begin_stop() {
  transports_.await_writes();
  node_.begin_stop();
}

bool NodeService::has_stopped() const {
  return node_.has_stopped() && !transports_.needs_flush() && !transports_.is_writing();
}

}  // namespace haricot::server::cluster
