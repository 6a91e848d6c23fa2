#include "server/config/access_rules.hpp"

#include <netinet/in.h>
#include <sys/un.h>

#include <filesystem>

#include <fmt/format.h>

namespace haricot::server {
namespace {

const sockaddr& as_any(const sockaddr_storage& address) {
  return reinterpret_cast<const sockaddr&>(address);
}

/// A list that is empty was not given, and asks nothing.
bool is_met(const auto& list, auto fits) {
  return list.empty() || std::ranges::any_of(list, fits);
}

bool has_reached(const LocalAddress& listener, const Identity& client) {
  if (client.local.ss_family == AF_UNIX) {
    using std::filesystem::path;
    const path bound = reinterpret_cast<const sockaddr_un&>(client.local).sun_path;
    return !listener.path.empty() &&
           bound.lexically_normal() == path(listener.path).lexically_normal();
  }
  // IPv4 and IPv6 have the port in the same place.
  const std::uint16_t port = ntohs(reinterpret_cast<const sockaddr_in&>(client.local).sin_port);
  return listener.path.empty() && listener.port == port &&
         (!listener.needs_tls || client.certificate) &&
         is_met(listener.hosts,
                [&](const Network& it) { return it.contains(as_any(client.local)); });
}

bool is_certified_as(const std::string& name, const Identity& client) {
  return client.certificate &&
         (std::ranges::count(client.certificate->exact, name) > 0 ||
          std::ranges::count(client.certificate->hosts, protocol::lowered(name)) > 0);
}

bool knows(const AccessRule& rule, const Identity& client) {
  return is_met(rule.networks, [&](const auto& it) { return it.contains(as_any(client.peer)); }) &&
         is_met(rule.listeners, [&](const auto& it) { return has_reached(it, client); }) &&
         is_met(rule.certificates, [&](const auto& it) { return is_certified_as(it, client); }) &&
         is_met(rule.users, [&](uid_t it) { return client.user == it; });
}

}  // namespace

std::string Identity::description() const {
  if (user) {
    return fmt::format("{} (user {})", address, *user);
  }
  if (certificate && !(certificate->exact.empty() && certificate->hosts.empty())) {
    const auto& names = certificate->exact.empty() ? certificate->hosts : certificate->exact;
    return fmt::format("{} ({:?})", address, names.front());
  }
  return address;
}

AccessRules::AccessRules(const Options& options) {
  for (const AccessRule& rule : options.access) {
    if (!rule.certificates.empty() && options.tls.client_ca.empty()) {
      throw BadUsage(rule.origin +
                     "certificates: no client is asked for one without tls-client-ca. Set that");
    }
    Loaded& loaded = rules_.emplace_back(Loaded{rule, std::make_shared<Rights>(rule.rights)});
    try {
      loaded.token = rule.token_file.empty()
                         ? std::nullopt
                         : std::optional(Token::read(rule.token_file, "token-file"));
    } catch (const BadUsage& fault) {
      throw BadUsage(rule.origin + fault.what());
    }
  }
}

std::optional<AccessRules::Match> AccessRules::find(const Identity& client) const {
  for (const Loaded& each : rules_) {
    if (knows(each.rule, client) && (!each.token || each.token == client.token)) {
      return Match{{each.rights, client.description()}, each.token.has_value()};
    }
  }
  return std::nullopt;
}

}  // namespace haricot::server
