// The command line of haricotd, and the config file that it may name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/options.hpp"
#include "server/commands/limits.hpp"
#include "server/config/address.hpp"
#include "server/process/exit.hpp"

namespace haricot::server {

/// `-s` is rounded up to a multiple of this.
inline constexpr std::uint32_t segment_size_unit = 4096;

struct TubeOption {
  std::string name;
  protocol::SettingsPatch settings;
};

/// Empty where not given.
struct TlsFiles {
  std::string cert;
  std::string key;
  std::string client_ca;
};

struct HttpAccess {
  std::optional<std::string> token_file;
  /// Names that a `Host` header may have, besides `localhost` and IP addresses.
  std::vector<std::string> hosts;
  bool read_only = false;
};

struct Options {
  /// To read the options again with.
  std::vector<std::string> arguments;
  std::optional<std::string> config;
  /// What was taken otherwise than it was given.
  std::vector<std::string> remarks;

  std::string address = "0.0.0.0";
  std::uint16_t port = 11300;
  /// Once all is read it has `address` and `port`, unless others were given.
  std::vector<ListenAddress> listen;
  std::optional<ListenAddress> http;
  HttpAccess http_access;
  std::optional<unsigned> socket_mode;
  std::vector<Network> allow;
  /// With 0 the system's settings hold.
  std::chrono::seconds keepalive{30};
  TlsFiles tls;

  std::optional<std::string> user;
  Limits limits;
  bool verbose = false;
  std::vector<TubeOption> tubes;

  std::optional<std::string> binlog;
  std::uint32_t segment_size = 10U << 20;
  /// Empty under `-F`.
  std::optional<protocol::Millis> sync_interval = protocol::Millis(50);

  /// With any of these, no server starts.
  bool check_config = false;
  std::optional<std::string> check;
  std::vector<std::string> salvage;
};

/// `arguments` lacks the program's name. Empty if they ask for the help or the version, which has
/// then been printed. Throws `BadUsage`.
std::optional<Options> read_options(const std::vector<std::string>& arguments);

}  // namespace haricot::server
