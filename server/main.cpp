#include <filesystem>

#include <boost/asio/ip/tcp.hpp>
#include <spdlog/spdlog.h>

#include "server/backup/service.hpp"
#include "server/binlog/startup.hpp"
#include "server/binlog/tools.hpp"
#include "server/cluster/net/service.hpp"
#include "server/config/cluster_flags.hpp"
#include "server/handover/predecessor.hpp"
#include "server/handover/successor.hpp"
#include "server/http/wire/server.hpp"
#include "server/net/reactor.hpp"
#include "server/process/logging.hpp"
#include "server/process/memory.hpp"
#include "server/process/process.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

using handover::Successor;

std::optional<Tls> load_tls(const TlsFiles& files, bool needed) {
  if (!needed && files.cert.empty() && files.key.empty() && files.client_ca.empty()) {
    return std::nullopt;
  }
  Tls tls(files);
  // Not starting at all would also shut out the clients that need no TLS.
  if (tls.is_out_of_date()) {
    spdlog::warn("--tls-cert: {} has expired, or is not valid yet", files.cert);
  }
  return tls;
}

void warn_if_open_to_all(const Listener& listener, const Options& options) {
  const bool has_rule_for_all = std::ranges::any_of(options.access, &AccessRule::knows_everyone);
  const auto is_open = [&](const Listener::Bound& bound) {
    return options.allow.empty() && (!bound.tls || options.tls.client_ca.empty()) &&
           !is_local(*bound.endpoint.data());
  };
  const auto queues = listener.endpoints(Service::queue);
  if (const auto open = std::ranges::find_if(queues, is_open);
      open != queues.end() && (options.access.empty() || has_rule_for_all)) {
    spdlog::warn(
        "anyone who can reach {} can read and delete jobs. Listen on 127.0.0.1, or use --allow or "
        "--tls-client-ca",
        describe(open->endpoint));
  }
  const auto apis = listener.endpoints(Service::http);
  if (const auto open = std::ranges::find_if(apis, is_open);
      open != apis.end() && has_rule_for_all && !options.http_access.token_file) {
    spdlog::warn(
        "anyone who can reach {} has the rights of the rule that matches every client. Give that "
        "rule networks, or use --http-token-file",
        describe(open->endpoint));
  }
}

void refuse_if_open_to_all(const Endpoint& endpoint, const http::Guard& guard) {
  if (!guard.has_token() && !guard.has_rules() && !is_local(*endpoint.data())) {
    throw BadUsage(fmt::format(
        "--http: without a token, anyone who can reach {} could read and delete jobs. Listen on "
        "127.0.0.1, or use --http-token-file",
        describe(endpoint)));
  }
}

/// An IP address can be judged at once. A host name or an inherited socket is judged when bound.
http::Guard load_guard(const Options& options, const AccessRules& rules) {
  http::Guard guard(options, &rules);
  if (options.http) {
    ErrorCode not_an_address;
    const auto address = asio::ip::make_address(options.http->bare_host(), not_an_address);
    if (!not_an_address) {
      refuse_if_open_to_all(asio::ip::tcp::endpoint(address, options.http->port), guard);
    }
  }
  return guard;
}

ExitCode check_config(const Options& options) {
  check_max_disk(options);
  check_cluster_options(options);
  const auto is_tls = [](const ListenAddress& address) { return address.kind.tls; };
  load_tls(options.tls, std::any_of(options.listen.begin(), options.listen.end(), is_tls) ||
                            (options.http && is_tls(*options.http)) ||
                            is_tls(options.cluster.peer));
  load_guard(options, AccessRules(options));
  cluster::load_credentials(options.cluster);
  if (options.user) {
    check_user(*options.user);
  }
  if (options.binlog && !std::filesystem::is_directory(*options.binlog)) {
    throw BadUsage(fmt::format("--binlog: there is no folder {}. Make it", *options.binlog));
  }
  fmt::print("{} is valid\n", options.config.value_or("The command line"));
  return ExitCode::success;
}

Storage open_storage(storage::Queue& queue, const Options& options, Successor* successor) {
  queue.history().set_limits({options.history, options.max_history, options.limits.max_memory});
  if (options.max_disk) {
    queue.bodies().turn_on(options.limits.max_memory);
  }
  if (successor != nullptr) {
    return successor->inherit_storage(queue, options);
  }
  return options.binlog ? open_binlog(*options.binlog, queue, options) : keep_in_memory(options);
}

/// Returns after a clean stop.
void run_server(const handover::Parts& parts, std::string description, Successor* successor) {
  if (successor != nullptr) {
    description += "; " + successor->take_over(parts);
  } else {
    parts.reactor.apply_tube_options(parts.options);
  }
  handover::Predecessor predecessor(parts);
  Reactor& reactor = parts.reactor;
  warn_if_open_to_all(parts.listener, parts.options);
  spdlog::info("haricotd {} listening on {}; {}", HARICOT_VERSION, parts.listener.addresses(),
               description);
  reactor.start();
  if (successor != nullptr) {
    successor->after_predecessor(parts.io, [&] { reactor.announce(); });
  } else {
    reactor.announce();
  }
  parts.io.run();
}

/// `successor` is null unless another process is handing over to this one.
ExitCode serve(const Options& options, Successor* successor) {
  check_max_disk(options);
  check_cluster_options(options);
  // Only this thread touches it, except that a cluster's names are looked up on one of Asio's.
  asio::io_context io(options.cluster.enabled() ? BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO
                                                : BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  asio::signal_set signals(io);
  for (const int signal : control_signals) {
    signals.add(signal);
  }
  const auto inherited =
      successor != nullptr ? std::optional(successor->accept(options)) : std::nullopt;
  AccessRules rules(options);
  const http::Guard guard = load_guard(options, rules);
  // Bound before the replay, so that clients wait through it rather than being refused.
  Listener listener = inherited ? Listener(io, options, *inherited) : Listener(io, options);
  std::optional<Tls> tls = load_tls(options.tls, listener.needs_tls());
  for (const Listener::Bound& bound : listener.endpoints(Service::http)) {
    refuse_if_open_to_all(bound.endpoint, guard);
  }
  cluster::Credentials credentials = cluster::load_credentials(options.cluster);
  if (options.user) {
    become_user(*options.user);
  }

  storage::Queue queue(monotonic_now(), std::random_device()());
  const Storage kept = open_storage(queue, options, successor);

  // Workers may have to drain what was replayed, with no put to claim it first.
  regain_ballast();
  Allocator allocator(options.limits.max_memory);
  Engine engine(queue, *kept.durability, options.limits);
  BackupService backups(engine);
  if (!listener.endpoints(Service::http).empty() && !options.cluster.enabled()) {
    engine.trends().begin(queue.now());
  }
  std::unique_ptr<cluster::NodeService> node;
  if (options.cluster.enabled()) {
    node = std::make_unique<cluster::NodeService>(io, engine, options.cluster, listener,
                                                  std::move(credentials));
  }
  Reactor reactor(io, listener, signals, engine, allocator, options, std::move(tls), rules);
  reactor.cluster = node.get();
  http::Server http_server(reactor, guard);
  run_server({io, options, listener, kept, reactor, node ? &node->node() : nullptr},
             node ? node->description() : kept.description, successor);
  return ExitCode::success;
}

std::string_view remedy(const std::system_error& error) {
  if (error.code() == std::errc::no_such_file_or_directory ||
      error.code() == std::errc::not_a_directory) {
    return "Check the folder's name, and make it if it is new";
  }
  if (error.code() == std::errc::permission_denied ||
      error.code() == std::errc::read_only_file_system) {
    return "Make the folder and its files writable for the user that haricotd runs as";
  }
  return "Stopping, so that nothing is acknowledged that is not stored. Check the disk, and start "
         "again";
}

ExitCode perform(const Options& options, Successor* successor) {
  spdlog::set_level(options.verbose ? spdlog::level::debug : spdlog::level::info);
  for (const std::string& remark : options.remarks) {
    spdlog::warn(remark);
  }
  prepare_process();
  drop_ballast_when_out_of_memory();
  if (options.check_config) {
    return check_config(options);
  }
  if (options.check) {
    return check_log(*options.check, options);
  }
  if (!options.salvage.empty()) {
    return salvage_log(options.salvage[0], options.salvage[1], options);
  }
  return serve(options, successor);
}

/// The options say how to log, and that holds also for a fault in them.
std::optional<Options> read_options_and_set_up_logging(const std::vector<std::string>& arguments) {
  std::optional<Options> options;
  try {
    options = read_options(arguments);
  } catch (...) {
    set_up_logging(log_format_despite_faults(arguments));
    throw;
  }
  set_up_logging(options ? options->log_format : LogFormat::text);
  return options;
}

ExitCode run(std::span<char*> arguments) {
  std::unique_ptr<Successor> successor;
  const auto fail = [&](ExitCode code, std::string_view reason) {
    // In a handover the old process gives the reason, and the server goes on.
    if (!successor || !successor->refuse(reason)) {
      spdlog::critical("{}", reason);
    }
    return code;
  };
  try {
    successor = Successor::if_called_for();
    const auto options = read_options_and_set_up_logging({arguments.begin(), arguments.end()});
    return options ? perform(*options, successor.get()) : ExitCode::success;
  } catch (const BadUsage& error) {
    return fail(ExitCode::bad_usage, error.what());
  } catch (const binlog::Refusal& refusal) {
    return fail(ExitCode::bad_log, refusal.what());
  } catch (const cluster::Unusable& refusal) {
    return fail(ExitCode::bad_log, refusal.what());
  } catch (const std::system_error& error) {
    return fail(ExitCode::failure, fmt::format("{}. {}", error.what(), remedy(error)));
  } catch (const std::bad_alloc&) {
    return fail(ExitCode::failure, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitCode::failure, error.what());
  }
}

}  // namespace
}  // namespace haricot::server

int main(int argc, char** argv) {
  namespace server = haricot::server;
  const server::ExitCode code = server::run({argv + std::min(argc, 1), argv + argc});
  server::systemd::finish_reports();
  server::finish_logging();
  return static_cast<int>(code);
}
