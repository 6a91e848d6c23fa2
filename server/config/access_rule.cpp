#include "server/config/access_rule.hpp"

#include <netdb.h>
#include <pwd.h>

#include <set>
#include <utility>

#include <fmt/format.h>

namespace haricot::server {
namespace {

constexpr std::size_t max_rules = 1000;
/// A node passes them to the leader for each connection.
constexpr std::size_t max_tubes_of_a_rule = 256;
constexpr std::size_t max_rule_name = 64;

/// Empty if the host is not known.
std::vector<Network> addresses_of(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  std::vector<Network> found;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) {
    return found;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    found.push_back(Network::of(*each->ai_addr));
  }
  return found;
}

// Each of these adds one value to the rule. It is false if the value is bad.

bool set_name(const std::string& text, AccessRule& rule) {
  const bool is_first = std::exchange(rule.rights.rule, text).empty();
  return is_first && text.size() <= max_rule_name &&
         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool add_right(const std::string& text, AccessRule& rule) {
  namespace right = protocol::right;
  const auto bit = std::ranges::find(right::names, protocol::lowered(text)) - right::names.begin();
  const auto given = static_cast<protocol::RightSet>(1U << bit & right::any);
  rule.rights.may |= given == right::operate ? right::any : given;
  return given != 0;
}

bool check_tube(const std::string& text, AccessRule& /*rule*/) {
  return protocol::is_tube_or_pattern(text);
}

bool add_network(const std::string& text, AccessRule& rule) {
  const std::optional<Network> network = Network::parse(text);
  rule.networks.push_back(network.value_or(Network()));
  return network.has_value();
}

bool add_listener(const std::string& text, AccessRule& rule) {
  const std::optional<ListenAddress> given = ListenAddress::parse(text, Service::queue);
  if (!given) {
    return false;
  }
  LocalAddress& local = rule.listeners.emplace_back();
  if (given->host.starts_with(unix_prefix)) {
    local.path = given->host.substr(unix_prefix.size());
    return !local.path.empty();
  }
  const std::string host = given->bare_host();
  const bool is_any = host == "0.0.0.0" || host == "::";
  local = {{}, is_any ? std::vector<Network>() : addresses_of(host), given->port, given->kind.tls};
  return local.port != 0 && (is_any || !local.hosts.empty());
}

bool add_certificate(const std::string& text, AccessRule& rule) {
  rule.certificates.push_back(text);
  return true;
}

bool add_user(const std::string& text, AccessRule& rule) {
  std::optional<uid_t> id = protocol::parse_number<uid_t>(text);
  if (const passwd* user = id ? nullptr : getpwnam(text.c_str())) {
    id = user->pw_uid;
  }
  rule.users.push_back(id.value_or(0));
  return id.has_value();
}

bool set_token_file(const std::string& text, AccessRule& rule) {
  return std::exchange(rule.token_file, text).empty();
}

struct RuleKey {
  std::string_view name;
  bool (*add)(const std::string& text, AccessRule& rule);
  std::string_view expected;
  bool is_required = false;
};

constexpr auto rule_keys = std::to_array<RuleKey>({
    {"name", set_name, "one name of up to 64 printable ASCII characters", true},
    {"tubes", check_tube, "a tube's name, or a pattern such as shop-* or *", true},
    {"may", add_right, "put, work, inspect or operate", true},
    {"networks", add_network, "an address or a network, such as 192.0.2.0/24"},
    {"listeners", add_listener,
     "HOST:PORT, tls:HOST:PORT or unix:PATH, with a known host and a port other than 0"},
    {"certificates", add_certificate, "a name"},
    {"users", add_user, "the name or the id of a user of this machine"},
    {"token-file", set_token_file, "one path"},
});

// An empty list must not pass for a key that was left out, which would let in everyone.
void apply_entry(const ConfigEntry& entry, const RuleKey& key, AccessRule& rule) {
  if (entry.values.empty()) {
    entry.line.refuse(fmt::format("{}: the list is empty. Expected {}", entry.key, key.expected));
  }
  std::vector<std::string> texts;
  for (const ConfigValue& value : entry.values) {
    const std::string& text = texts.emplace_back(protocol::trim(value.text, protocol::white_space));
    if (text.empty() || text.find('\0') != std::string::npos || !key.add(text, rule)) {
      entry.line.refuse(
          fmt::format("{}: bad value '{}'. Expected {}", entry.key, text, key.expected));
    }
  }
  if (key.name == "tubes") {
    if (texts.size() > max_tubes_of_a_rule) {
      entry.line.refuse(
          fmt::format("tubes: a rule may have {}. Use a pattern", max_tubes_of_a_rule));
    }
    rule.rights.tubes = protocol::TubeSet(std::move(texts));
  }
}

AccessRule read_rule(const ConfigTable& table) {
  AccessRule rule{.origin = table.line.message("")};
  std::set<std::string, std::less<>> given;
  for (const ConfigEntry& entry : table.entries) {
    const auto* key = std::ranges::find(rule_keys, plain_key(entry.key), &RuleKey::name);
    if (key == rule_keys.end()) {
      entry.line.refuse(
          entry.key +
          ": a rule has only name, tubes, may, networks, listeners, certificates, users and "
          "token-file. Any other key must come before the first [[access]]");
    }
    if (!given.emplace(key->name).second) {
      entry.line.refuse(entry.key + ": give it once in a rule");
    }
    apply_entry(entry, *key, rule);
  }
  for (const RuleKey& key : rule_keys) {
    if (key.is_required && !given.contains(key.name)) {
      table.line.refuse(fmt::format("the rule has no '{}'. Expected {}", key.name, key.expected));
    }
  }
  return rule;
}

}  // namespace

std::vector<AccessRule> read_access_rules(const std::vector<ConfigTable>& tables) {
  std::vector<AccessRule> rules;
  std::set<std::string> names;
  for (const ConfigTable& table : tables) {
    if (rules.size() == max_rules) {
      table.line.refuse(fmt::format("there may be {} rules", max_rules));
    }
    if (const std::string& name = rules.emplace_back(read_rule(table)).rights.rule;
        !names.insert(name).second) {
      table.line.refuse(
          fmt::format("two rules are named '{}'. The log must tell them apart", name));
    }
  }
  return rules;
}

}  // namespace haricot::server
