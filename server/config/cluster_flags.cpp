#include "server/config/cluster_flags.hpp"

#include <cstring>
#include <functional>

#include <fmt/format.h>

#include "protocol/times.hpp"
#include "protocol/words.hpp"
#include "server/config/flag_values.hpp"
#include "server/process/process.hpp"

namespace haricot::server {
namespace {

constexpr std::uint16_t default_etcd_port = 2379;
constexpr std::size_t max_name_size = 200;
constexpr std::string_view name_grammar =
    "a name of up to 200 letters, digits and -._ that begins with a letter or a digit";

std::string trimmed(const std::string& text) {
  return std::string(protocol::trim(text, protocol::white_space));
}

bool is_name(std::string_view name) {
  const auto is_plain = [](char c) { return protocol::is_letter(c) || protocol::is_digit(c); };
  return !name.empty() && name.size() <= max_name_size && is_plain(name.front()) &&
         std::ranges::all_of(
             name, [&](char c) { return is_plain(c) || c == '-' || c == '.' || c == '_'; });
}

std::string checked_name(const std::string& flag, const std::string& text) {
  std::string name = trimmed(text);
  if (!is_name(name)) {
    refuse_value(flag, text, name_grammar);
  }
  return name;
}

/// The grammar of addresses has the queue's port for a default, or none.
std::string with_port(std::string_view address, std::uint16_t port) {
  const std::size_t host = protocol::lowered(address).starts_with("tls:") ? 4 : 0;
  const bool has_port = address.find(':', host) != std::string_view::npos && address.back() != ']';
  return has_port ? std::string(address) : fmt::format("{}:{}", address, port);
}

EtcdUrl etcd_url(const std::string& typed) {
  if (const std::size_t at = typed.rfind('@'); at != std::string::npos) {
    refuse_value("--etcd", "..." + typed.substr(at),
                 "a URL without a user. Use --etcd-user and --etcd-password-file");
  }
  std::string rest = protocol::lowered(typed.substr(0, typed.find_last_not_of('/') + 1));
  if (rest.starts_with("https://")) {
    rest.replace(0, std::strlen("https://"), "tls:");
  } else if (rest.starts_with("http://")) {
    rest.erase(0, std::strlen("http://"));
  }
  rest = with_port(rest, default_etcd_port);
  const auto parsed = protocol::parse_connect_address(rest);
  const auto* address = std::get_if<protocol::Address>(&parsed);
  if (address == nullptr || address->transport == protocol::Transport::unix_socket) {
    refuse_value("--etcd", typed, "a URL such as http://q1:2379, https://[fd00::1]:2379 or q1");
  }
  return {address->transport == protocol::Transport::tls, std::string(address->host),
          address->port};
}

/// A server that was meant to be a node would else serve a queue of its own.
void refuse_cluster_flags(const Options& options) {
  for (const auto& [key, values] : options.given) {
    if (key == "node" || key.starts_with("cluster") || key.starts_with("peer") ||
        key.starts_with("etcd")) {
      throw BadUsage(
          fmt::format("--{} is for a node of a cluster. Give --etcd too, or leave it out", key));
    }
  }
}

void check_etcd_access(const ClusterOptions& cluster) {
  const EtcdAccess& access = cluster.etcd_access;
  if (access.user.empty() != access.password_file.empty()) {
    throw BadUsage("--etcd-user and --etcd-password-file go together. Give both, or neither");
  }
  const auto plain = std::ranges::find(cluster.etcd, false, &EtcdUrl::tls);
  if (plain != cluster.etcd.end() && !(access.ca + access.cert + access.key).empty()) {
    throw BadUsage(fmt::format(
        "--etcd: {} would not use --etcd-ca, --etcd-cert or --etcd-key. Begin it with https://",
        plain->text()));
  }
}

}  // namespace

std::string EtcdUrl::text() const {
  return fmt::format("{}://{}:{}", tls ? "https" : "http", host, port);
}

void add_etcd_urls(const std::string& text, std::vector<EtcdUrl>& urls) {
  const auto parts = [](char c) {
    return c == ',' || protocol::white_space.find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, parts)) {
    refuse_value("--etcd", text, "a list of URLs, such as http://q1:2379,http://q2:2379");
  }
  std::string_view rest = text;
  for (protocol::take_while(rest, parts); !rest.empty(); protocol::take_while(rest, parts)) {
    EtcdUrl url = etcd_url(std::string(protocol::take_while(rest, std::not_fn(parts))));
    if (std::ranges::find(urls, url) == urls.end()) {
      urls.push_back(std::move(url));
    }
  }
}

std::string cluster_name(const std::string& text) {
  return protocol::lowered(checked_name("--cluster", text));
}

std::string node_name(const std::string& text) {
  return checked_name("--node", text);
}

ListenAddress peer_address(const std::string& text) {
  const auto address =
      ListenAddress::parse(with_port(trimmed(text), default_peer_port), Service::peer);
  if (!address || address->host.starts_with(unix_prefix)) {
    refuse_value("--peer", text, "HOST:PORT, [IPV6]:PORT or tls:HOST:PORT");
  }
  return *address;
}

std::string advertised_peer_address(const std::string& text) {
  const std::string typed = with_port(protocol::lowered(trimmed(text)), default_peer_port);
  const auto parsed = protocol::parse_connect_address(typed);
  const auto* address = std::get_if<protocol::Address>(&parsed);
  if (address == nullptr || address->transport != protocol::Transport::tcp ||
      address->host == "0.0.0.0" || address->host == "[::]") {
    refuse_value("--peer-advertise", text,
                 "a HOST:PORT that other nodes can dial. For TLS, put tls: before --peer");
  }
  return fmt::format("{}:{}", address->host, address->port);
}

std::chrono::milliseconds cluster_timeout(const std::string& text) {
  const auto time = protocol::parse_time(text, protocol::typed_seconds);
  if (!time || *time < std::chrono::milliseconds(100) || *time > std::chrono::days(1)) {
    refuse_value("--cluster-timeout", text, "a time from 100ms to 1d, such as 10 or 1m");
  }
  return *time;
}

void complete_cluster_options(Options& options) {
  if (options.cluster.node.empty()) {
    options.cluster.node = host_name();
  }
  if (options.limits.max_job_size > max_job_size_in_cluster) {
    options.limits.max_job_size = max_job_size_in_cluster;
    options.remarks.push_back(fmt::format("--max-job-size is cut to its limit in a cluster, {}",
                                          max_job_size_in_cluster));
  }
}

void check_cluster_options(const Options& options) {
  const ClusterOptions& cluster = options.cluster;
  if (!cluster.enabled()) {
    return refuse_cluster_flags(options);
  }
  if (options.binlog) {
    throw BadUsage(
        "--binlog cannot go with --etcd, since a cluster keeps its jobs in etcd. Leave out -b or "
        "the key binlog of the config file, or make HARICOTD_BINLOG empty");
  }
  check_etcd_access(cluster);
  if (!is_name(cluster.node)) {
    throw BadUsage(
        fmt::format("the host's name, {:?}, is not {}. Give --node", cluster.node, name_grammar));
  }
}

}  // namespace haricot::server
