// The command line of haricotd.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "binlog/log.hpp"
#include "protocol/options.hpp"

namespace haricot::server {

enum class ExitCode : std::uint8_t {
  success = 0,
  failure = 1,
  bad_usage = 2,
  /// The binlog is damaged, or must not be served for another reason. A restart will not help.
  bad_log = 3,
};

struct TubeOption {
  std::string name;
  protocol::Options settings;
};

struct Options {
  std::string address = "0.0.0.0";
  std::uint16_t port = 11300;
  std::optional<std::string> user;
  std::size_t max_job_size = 65535;
  std::size_t verbosity = 0;
  std::vector<TubeOption> tubes;

  std::optional<std::string> binlog;
  binlog::LogSettings log;

  /// With either of these, no server starts.
  std::optional<std::string> check;
  std::vector<std::string> salvage;
};

/// An exit code means that help, the version or an error has been printed.
std::variant<Options, ExitCode> parse_command_line(int argc, const char* const* argv);

}  // namespace haricot::server
