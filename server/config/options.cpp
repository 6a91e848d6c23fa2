#include "server/config/options.hpp"

#include <filesystem>
#include <set>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/config/cluster_flags.hpp"
#include "server/config/config_keys.hpp"
#include "server/config/flags.hpp"
#include "server/config/variables.hpp"
#include "server/process/process.hpp"

namespace haricot::server {
namespace {

using Text = const std::string&;
using KeySet = std::set<std::string>;

/// A container's list of arguments often has a flag and its value as one, such as `-z 524280`.
std::vector<std::string> with_values_apart(const std::vector<std::string>& arguments) {
  std::vector<std::string> apart;
  for (Text argument : arguments) {
    std::string_view value = argument;
    const std::string_view flag =
        protocol::take_while(value, [](char c) { return c == '-' || protocol::is_letter(c); });
    const bool is_flag = flag.starts_with("--") || (flag.starts_with('-') && flag.size() == 2);
    if (is_flag && value.starts_with(' ')) {
      protocol::skip_blanks(value);
      apart.emplace_back(flag);
      apart.emplace_back(value);
    } else {
      apart.push_back(argument);
    }
  }
  return apart;
}

/// The flags, bound to the options that they set.
class Flags {
 public:
  explicit Flags(Options& options) { declare_flags(app_, options); }

  const CLI::App& table() const { return app_; }

  /// False if it has printed the help or the version.
  bool read_command_line(const std::vector<std::string>& arguments) {
    try {
      const std::vector<std::string> apart = with_values_apart(arguments);
      app_.parse(std::vector(apart.rbegin(), apart.rend()));
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return false;
    } catch (const CLI::ParseError& error) {
      throw BadUsage(fmt::format("{}. See --help", error.what()));
    }
    return true;
  }

  /// See `SetKey`.
  void set(Text key, Text value) {
    const std::string flag = "--" + key;
    if (what_it_takes(*app_.get_option(flag)) != Takes::nothing) {
      app_.parse(std::vector{value, flag});
    } else if (CLI::detail::to_flag_value(value) > 0) {
      app_.parse(std::vector{flag});
    }
  }

 private:
  CLI::App app_{"Haricot, a work queue that speaks the beanstalk protocol.", "haricotd"};
};

/// Whether a weaker source has no say in `key`, where a stronger one gives these keys. The settings
/// of tubes add up instead.
bool is_replaced(Text key, const KeySet& stronger) {
  if (key == "listen" && (stronger.contains("address") || stronger.contains("port"))) {
    return true;
  }
  return key != "tube" && stronger.contains(key);
}

/// Applies the config file and then the variables: all that is weaker than the command line.
void apply_file_and_variables(const Options& typed, Options& options) {
  Flags flags(options);
  // A value that is replaced must still be a good one.
  Options discarded;
  Flags checks(discarded);
  const auto set_below = [&](const KeySet& stronger) -> SetKey {
    return [&](Text key, Text value) {
      (is_replaced(key, stronger) ? checks : flags).set(key, value);
    };
  };

  KeySet typed_keys;
  for (const auto& [key, values] : typed.given) {
    typed_keys.insert(key);
  }
  const std::vector<Variable> variables = read_variables(flags.table());
  KeySet above_file = typed_keys;
  for (const Variable& variable : variables) {
    above_file.insert(variable.key);
  }

  options.config = typed.config ? typed.config : variable_for("config");
  if (options.config) {
    const std::string path = *options.config;
    const ConfigFile file = read_config_file(path);
    options.access = read_access_rules(file.access);
    options.schedules = read_schedules(file.schedules);
    const auto warnings = apply_config_file(file, flags.table(), set_below(above_file));
    options.remarks.insert(options.remarks.end(), warnings.begin(), warnings.end());
  }
  apply_variables(variables, set_below(typed_keys));
}

/// The last value of `--KEY`, or else that of its variable, whatever else the command line has.
std::optional<std::string> find_value(Text key, const std::vector<std::string>& arguments) {
  std::optional<std::string> value = variable_for(key);
  const std::string flag = "--" + key;
  std::string previous;
  for (Text argument : with_values_apart(arguments)) {
    if (std::exchange(previous, argument) == flag) {
      value = argument;
    } else if (argument.starts_with(flag + '=')) {
      value = argument.substr(flag.size() + 1);
    }
  }
  return value;
}

/// The defaults with only this key of `options` applied. Comparing these finds no change from `2G`
/// to `2048M`, and needs no list of the flags.
Options effect_of(Text key, const Options& options) {
  Options effect;
  if (const auto found = options.given.find(key); found != options.given.end()) {
    Flags flags(effect);
    for (Text value : found->second) {
      flags.set(key, value);
    }
  }
  effect.given.clear();
  effect.remarks.clear();
  return effect;
}

}  // namespace

std::optional<Options> read_options(const std::vector<std::string>& arguments) {
  // The command line is read twice: to learn what it replaces, and to have the last word.
  Options typed;
  if (!Flags(typed).read_command_line(arguments)) {
    return std::nullopt;
  }
  Options options{.arguments = arguments};
  options.limits.max_memory = memory_ceiling() / 4 * 3;
  apply_file_and_variables(typed, options);
  Flags(options).read_command_line(arguments);
  check_schedule_bodies(options.schedules, options.limits.max_job_size);
  if (options.listen.empty()) {
    options.listen.push_back({{}, options.address, options.port});
  } else {
    options.given.erase("address");
    options.given.erase("port");
  }
  if (options.cluster.enabled()) {
    complete_cluster_options(options);
  }
  return options;
}

void check_max_disk(const Options& options) {
  // Of a small limit, the log keeps more than half to work in. A third is always left for a job.
  constexpr std::uint64_t least_times_job_size = 3;
  if (!options.max_disk) {
    return;
  }
  if (options.cluster.enabled()) {
    throw BadUsage(
        "--max-disk cannot go with --etcd, since a cluster keeps all its jobs in memory and in "
        "etcd. Leave it out; --cluster-max-bytes is the limit there");
  }
  if (!options.binlog) {
    throw BadUsage("--max-disk keeps bodies in the binlog, so it needs -b. Name a folder");
  }
  if (const std::uint64_t least = least_times_job_size * options.limits.max_job_size;
      *options.max_disk < least) {
    throw BadUsage(fmt::format(
        "--max-disk is too small to hold a job of --max-job-size. Give at least {}M, or lower that",
        (least + (1U << 20) - 1) >> 20));
  }
}

LogFormat log_format_despite_faults(const std::vector<std::string>& arguments) {
  std::optional<std::string> name = find_value("log-format", arguments);
  const std::optional<std::string> config = find_value("config", arguments);
  // A pipe cannot be read a second time.
  if (std::error_code error; !name && config && std::filesystem::is_regular_file(*config, error)) {
    name = find_config_key(*config, "log-format");
  }
  return parse_log_format(name.value_or("")).value_or(LogFormat::text);
}

std::vector<std::string> keys_that_need_a_restart(const Options& running, const Options& fresh) {
  std::set<std::string> keys;
  for (const Options* options : {&running, &fresh}) {
    for (const auto& [key, values] : options->given) {
      keys.insert(key);
    }
  }
  // A server that uses TLS cannot have started without a certificate.
  if (!running.tls.cert.empty()) {
    for (const char* reloaded : {"tls-cert", "tls-key", "tls-client-ca"}) {
      keys.erase(reloaded);
    }
  }
  std::erase_if(keys, [&](Text key) { return effect_of(key, running) == effect_of(key, fresh); });
  return {keys.begin(), keys.end()};
}

}  // namespace haricot::server
