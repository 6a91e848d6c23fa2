#include <filesystem>

#include <boost/asio/ip/tcp.hpp>
#include <spdlog/spdlog.h>

#include "server/binlog/startup.hpp"
#include "server/binlog/tools.hpp"
#include "server/cluster/net/service.hpp"
#include "server/config/cluster_flags.hpp"
#include "server/http/wire/server.hpp"
#include "server/net/reactor.hpp"
#include "server/process/logging.hpp"
#include "server/process/memory.hpp"
#include "server/process/process.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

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
  for (const Listener::Bound& bound : listener.endpoints(Service::queue)) {
    const bool guarded = !options.allow.empty() || (bound.tls && !options.tls.client_ca.empty());
    if (!guarded && !is_local(*bound.endpoint.data())) {
      spdlog::warn(
          "anyone who can reach {} can read and delete jobs. Listen on 127.0.0.1, or use --allow "
          "or --tls-client-ca",
          describe(bound.endpoint));
      return;
    }
  }
}

void refuse_if_open_to_all(const Endpoint& endpoint, const http::Guard& guard) {
  if (!guard.has_token() && !is_local(*endpoint.data())) {
    throw BadUsage(fmt::format(
        "--http: without a token, anyone who can reach {} could read and delete jobs. Listen on "
        "127.0.0.1, or use --http-token-file",
        describe(endpoint)));
  }
}

/// An IP address can be judged at once. A host name or an inherited socket is judged when bound.
http::Guard load_guard(const Options& options) {
  http::Guard guard(options);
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
  check_cluster_options(options);
  const auto is_tls = [](const ListenAddress& address) { return address.kind.tls; };
  load_tls(options.tls, std::any_of(options.listen.begin(), options.listen.end(), is_tls) ||
                            (options.http && is_tls(*options.http)) ||
                            is_tls(options.cluster.peer));
  load_guard(options);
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

ExitCode serve(const Options& options) {
  check_cluster_options(options);
  // Only this thread touches sockets and timers. The helper thread just posts to it.
  asio::io_context io(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO);
  asio::signal_set signals(io, SIGTERM, SIGINT, SIGUSR1);
  signals.add(SIGHUP);
  const http::Guard guard = load_guard(options);
  // Bound before the replay, so that clients wait through it rather than being refused.
  Listener listener(io, options);
  std::optional<Tls> tls = load_tls(options.tls, listener.needs_tls());
  for (const Listener::Bound& bound : listener.endpoints(Service::http)) {
    refuse_if_open_to_all(bound.endpoint, guard);
  }
  cluster::Credentials credentials = cluster::load_credentials(options.cluster);
  if (options.user) {
    become_user(*options.user);
  }

  storage::Queue queue(monotonic_now(), std::random_device()());
  const Storage kept =
      options.binlog
          ? open_binlog(*options.binlog, queue, options)
          : Storage{std::make_unique<MemoryDurability>(options.segment_size),
                    "no binlog: jobs are in memory only, and are lost when the server stops"};

  // Workers may have to drain what was replayed, with no put to claim it first.
  regain_ballast();
  Allocator allocator(options.limits.max_memory);
  Engine engine(queue, *kept.durability, options.limits);
  std::unique_ptr<cluster::NodeService> node;
  if (options.cluster.enabled()) {
    node = std::make_unique<cluster::NodeService>(io, engine, options.cluster, listener,
                                                  std::move(credentials));
  }
  Reactor reactor(io, listener, signals, engine, allocator, options, std::move(tls));
  reactor.cluster = node.get();
  reactor.apply_tube_options(options);
  http::Server http_server(reactor, guard);
  warn_if_open_to_all(listener, options);
  spdlog::info("haricotd {} listening on {}; {}", HARICOT_VERSION, listener.addresses(),
               node ? node->description() : kept.description);
  reactor.run();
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

ExitCode perform(const Options& options) {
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
  return serve(options);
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
  try {
    const auto options = read_options_and_set_up_logging({arguments.begin(), arguments.end()});
    return options ? perform(*options) : ExitCode::success;
  } catch (const BadUsage& error) {
    spdlog::critical("{}", error.what());
    return ExitCode::bad_usage;
  } catch (const binlog::Refusal& refusal) {
    spdlog::critical("{}", refusal.what());
    return ExitCode::bad_log;
  } catch (const cluster::Unusable& refusal) {
    spdlog::critical("{}", refusal.what());
    return ExitCode::bad_log;
  } catch (const std::system_error& error) {
    spdlog::critical("{}. {}", error.what(), remedy(error));
  } catch (const std::bad_alloc&) {
    spdlog::critical("out of memory");
  } catch (const std::exception& error) {
    spdlog::critical("{}", error.what());
  }
  return ExitCode::failure;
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
