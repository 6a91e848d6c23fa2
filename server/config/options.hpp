// The command line of haricotd, and the config file that it may name.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "binlog/write/log.hpp"
#include "protocol/options.hpp"
#include "server/commands/limits.hpp"
#include "server/config/address.hpp"

namespace haricot::server {

enum class ExitCode : std::uint8_t {
  success = 0,
  failure = 1,
  bad_usage = 2,
  /// The binlog is damaged, or must not be served for another reason. A restart will not help.
  bad_log = 3,
};

/// A flag, or a file that one names, is wrong. The text says which, and what would be right.
class BadUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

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
  TlsFiles tls;

  std::optional<std::string> user;
  Limits limits;
  bool verbose = false;
  std::vector<TubeOption> tubes;

  std::optional<std::string> binlog;
  binlog::LogSettings log;

  /// With any of these, no server starts.
  bool check_config = false;
  std::optional<std::string> check;
  std::vector<std::string> salvage;
};

/// `arguments` lacks the program's name. Empty if they ask for the help or the version, which has
/// then been printed. Throws `BadUsage`.
std::optional<Options> read_options(const std::vector<std::string>& arguments);

}  // namespace haricot::server
