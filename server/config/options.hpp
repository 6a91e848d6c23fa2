// What haricotd is told by its command line, its variables and its config file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/options.hpp"
#include "server/commands/limits.hpp"
#include "server/config/access_rule.hpp"
#include "server/config/schedule_option.hpp"
#include "server/process/exit.hpp"
#include "server/process/log_format.hpp"
#include "storage/history.hpp"

namespace haricot::server {

/// `-s` is rounded up to a multiple of this.
inline constexpr std::uint32_t segment_size_unit = 4096;

struct TubeOption {
  std::string name;
  protocol::SettingsPatch settings;
  /// As they follow the name in `configure-tube`.
  std::string words;

  bool operator==(const TubeOption&) const = default;
};

/// Empty where not given.
struct TlsFiles {
  std::string cert;
  std::string key;
  std::string client_ca;

  bool operator==(const TlsFiles&) const = default;
};

struct HttpAccess {
  std::optional<std::string> token_file;
  /// Names that a `Host` header may have, besides `localhost` and IP addresses.
  std::vector<std::string> hosts;
  bool read_only = false;

  bool operator==(const HttpAccess&) const = default;
};

struct EtcdUrl {
  bool tls = false;
  /// An IPv6 address has its brackets.
  std::string host;
  std::uint16_t port = 0;

  /// Such as `http://q1:2379`.
  std::string text() const;

  bool operator==(const EtcdUrl&) const = default;
};

/// Empty where not given.
struct EtcdAccess {
  std::string ca;
  std::string cert;
  std::string key;
  std::string user;
  std::string password_file;

  bool operator==(const EtcdAccess&) const = default;
};

inline constexpr std::uint16_t default_peer_port = 11390;

struct ClusterOptions {
  /// Empty for a server that stands alone.
  std::vector<EtcdUrl> etcd;
  EtcdAccess etcd_access;
  std::string name = "haricot";
  /// Once all is read it has the host's name, unless one was given.
  std::string node;
  ListenAddress peer{{Service::peer}, "0.0.0.0", default_peer_port};
  /// `HOST:PORT`, or empty if the other nodes dial `peer` itself.
  std::string peer_advertise;
  /// Empty for the system's authorities.
  std::string peer_ca;
  /// How long a command waits while there is no leader.
  std::chrono::milliseconds timeout{10'000};

  bool enabled() const { return !etcd.empty(); }

  bool operator==(const ClusterOptions&) const = default;
};

struct Options {
  /// To read the options again with.
  std::vector<std::string> arguments;
  std::optional<std::string> config;
  /// What was taken otherwise than it was given.
  std::vector<std::string> remarks;
  /// By key, the values that the file, a variable or the command line gave. A key that another has
  /// overridden is left out, and so is `tube`.
  std::map<std::string, std::vector<std::string>> given;

  std::string address = "0.0.0.0";
  std::uint16_t port = 11300;
  /// Once all is read it has `address` and `port`, unless others were given.
  std::vector<ListenAddress> listen;
  std::optional<ListenAddress> http;
  HttpAccess http_access;
  std::optional<unsigned> socket_mode;
  std::vector<Network> allow;
  std::vector<AccessRule> access;
  /// With 0 the system's settings hold.
  std::chrono::seconds keepalive{30};
  TlsFiles tls;

  std::optional<std::string> user;
  Limits limits;
  bool verbose = false;
  LogFormat log_format = LogFormat::text;
  std::vector<TubeOption> tubes;
  std::vector<ScheduleOption> schedules;

  std::optional<std::string> binlog;
  std::uint32_t segment_size = 10U << 20;
  /// Empty under `-F`.
  std::optional<protocol::Millis> sync_interval = protocol::Millis(50);
  std::optional<std::uint64_t> max_disk;

  std::chrono::seconds history{0};
  std::uint64_t max_history = storage::default_max_history;

  ClusterOptions cluster;

  /// With any of these, no server starts.
  bool check_config = false;
  std::optional<std::string> check;
  std::vector<std::string> salvage;

  bool operator==(const Options&) const = default;
};

/// `arguments` lacks the program's name. Empty if they ask for the help or the version, which has
/// then been printed. Throws `BadUsage`.
std::optional<Options> read_options(const std::vector<std::string>& arguments);

/// Throws `BadUsage` if `--max-disk` cannot work with the other options.
void check_max_disk(const Options& options);

/// The format in which to say why `read_options` has failed.
LogFormat log_format_despite_faults(const std::vector<std::string>& arguments);

/// The long flags, sorted and without dashes, whose meaning differs between these two results of
/// `read_options`, and which a reload does not apply.
std::vector<std::string> keys_that_need_a_restart(const Options& running, const Options& fresh);

}  // namespace haricot::server
