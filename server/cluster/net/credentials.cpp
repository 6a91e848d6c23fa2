#include "server/cluster/net/credentials.hpp"

#include <cstring>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/process/key_files.hpp"

namespace haricot::server::cluster {
namespace {

constexpr std::size_t max_password_file = 1024;

/// Spaces may be part of a password, so only a byte order mark and line ends are dropped.
std::string read_password(const std::string& path) {
  const std::optional<std::string> content = key_files::read(path);
  if (!content) {
    throw BadUsage(
        fmt::format("--etcd-password-file: cannot read {}: {}", path, std::strerror(errno)));
  }
  const std::string_view password =
      protocol::trim(protocol::without_byte_order_mark(*content), "\r\n");
  if (password.empty() || content->size() > max_password_file ||
      password.find_first_of(std::string_view("\0\n", 2)) != std::string_view::npos) {
    throw BadUsage(fmt::format(
        "--etcd-password-file: {} must hold one line of up to {} bytes, and not as UTF-16", path,
        max_password_file));
  }
  return std::string(password);
}

}  // namespace

Credentials load_credentials(const ClusterOptions& options) {
  const EtcdAccess& access = options.etcd_access;
  Credentials credentials{.user = access.user};
  if (std::ranges::any_of(options.etcd, &EtcdUrl::tls)) {
    credentials.etcd_tls = TlsClient({.flags = "--etcd",
                                      .ca = access.ca,
                                      .cert = access.cert,
                                      .key = access.key,
                                      .http2 = true});
  }
  if (!access.user.empty()) {
    credentials.password = read_password(access.password_file);
  }
  if (!options.peer_ca.empty()) {
    credentials.peer_tls = TlsClient({.flags = "--peer", .ca = options.peer_ca});
  }
  return credentials;
}

}  // namespace haricot::server::cluster
