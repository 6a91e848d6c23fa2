#include "server/options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "protocol/words.hpp"

namespace haricot::server {
namespace {

constexpr std::uint64_t gibibyte = 1U << 30;

constexpr const char* examples = R"(Examples:
  haricotd -l 127.0.0.1                       In memory, for this machine only
  haricotd -b /var/lib/haricot                Keep jobs on disk, synced within 50 ms
  haricotd -b /var/lib/haricot -f 0           Sync before each acknowledgement
  haricotd -l unix:/run/haricot.sock          Listen on a Unix socket
  haricotd --tube 'emails max-attempts=5 backoff=steps:10,30,60'
  haricotd --check /var/lib/haricot           Report on a binlog without changing it)";

/// Decimal only: CLI11 would read "010" as octal.
std::uint64_t whole_number(const std::string& flag, const std::string& text, std::uint64_t most) {
  const auto number = protocol::parse_number<std::uint64_t>(text);
  if (!number || *number > most) {
    throw CLI::ValidationError(flag,
                               fmt::format("'{}' is not a whole number from 0 to {}", text, most));
  }
  return *number;
}

/// Too large a size is cut rather than refused, so that a line written for beanstalkd still starts.
std::uint64_t size_in_bytes(const std::string& flag, const std::string& text) {
  const std::uint64_t size = whole_number(flag, text, INT64_MAX);
  if (size > gibibyte) {
    fmt::print(stderr, "haricotd: {} is cut to its limit of {}\n", flag, gibibyte);
  }
  return std::min(size, gibibyte);
}

TubeOption parse_tube(std::string_view text) {
  const std::string_view name = protocol::take_word(text);
  if (!protocol::is_tube_name(name)) {
    throw CLI::ValidationError(
        "--tube", fmt::format("'{}' is no tube name: use up to 200 letters, digits and -+/;.$_(), "
                              "then the options",
                              name));
  }
  protocol::ParsedOptions parsed = protocol::parse_options(text, protocol::option::of_tube);
  if (!parsed.bad_word.empty()) {
    throw CLI::ValidationError("--tube", fmt::format("bad option '{}' for tube {}: expected {}",
                                                     parsed.bad_word, name, parsed.expected));
  }
  return {std::string(name), std::move(parsed.options)};
}

void declare(CLI::App& app, Options& options) {
  // Each takes effect as it is met, so the last one wins, also between -f and -F.
  const auto add = [&](const char* names, const char* value, const char* help, auto store) {
    return app.add_option_function<std::string>(names, store, help)
        ->type_name(value)
        ->trigger_on_parse();
  };
  using Text = const std::string&;
  add("-l,--address", "ADDR", "Listen on this address, host name or unix:PATH [0.0.0.0]",
      [&](Text text) { options.address = text; });
  add("-p,--port", "PORT", "Listen on this port [11300]", [&](Text text) {
    options.port = static_cast<std::uint16_t>(whole_number("--port", text, UINT16_MAX));
  });
  add("-b,--binlog", "DIR", "Keep jobs in this folder; a beanstalkd binlog there is imported",
      [&](Text text) { options.binlog = text; });
  add("-f,--sync-interval", "MS", "Sync the binlog within MS; with 0, before each reply [50]",
      [&](Text text) {
        options.log.sync_interval =
            storage::Millis(whole_number("--sync-interval", text, UINT32_MAX));
      });
  app.add_flag_callback(
         "-F,--no-sync", [&] { options.log.sync_interval.reset(); },
         "Sync only finished binlog segments")
      ->trigger_on_parse();
  add("-s,--segment-size", "BYTES", "Size of a binlog segment, rounded up to 4096 [10485760]",
      [&](Text text) {
        constexpr std::uint64_t unit = binlog::min_segment_size;
        const std::uint64_t size = std::max(size_in_bytes("--segment-size", text), unit);
        options.log.segment_size = static_cast<std::uint32_t>((size + unit - 1) / unit * unit);
      });
  add("-z,--max-job-size", "BYTES", "Largest body of a new job, up to 1 GiB [65535]",
      [&](Text text) { options.max_job_size = size_in_bytes("--max-job-size", text); });
  add("-u,--user", "USER", "Become this user once listening",
      [&](Text text) { options.user = text; });
  add("--tube", "'NAME OPTION...'",
      "Set a tube's max-attempts, backoff, jitter, max-jobs or max-reserved; repeatable",
      [&](Text text) { options.tubes.push_back(parse_tube(text)); });
  CLI::Option* check = add("--check", "DIR", "Report on a binlog, and exit with 3 if it is damaged",
                           [&](Text text) { options.check = text; });
  app.add_option("--salvage", options.salvage, "Write the intact jobs of a binlog to a new one")
      ->type_name("DIR NEW_DIR")
      ->expected(2)
      ->option_text("DIR NEW_DIR")
      ->excludes(check);
  app.add_flag("-V,--verbose", options.verbosity, "Also log each connection");
  app.add_flag("-c,-n")->description("Accepted and ignored, as by beanstalkd");
  app.set_version_flag("-v,--version", "haricotd " HARICOT_VERSION, "Show the version");
}

}  // namespace

std::variant<Options, ExitCode> parse_command_line(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Haricot, a work queue that speaks the beanstalk protocol.", "haricotd");
  app.footer(examples);
  app.get_formatter()->column_width(28);
  declare(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::success : ExitCode::bad_usage;
  }
  return options;
}

}  // namespace haricot::server
