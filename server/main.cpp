#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "binlog/posix_disk.hpp"
#include "server/log_tools.hpp"
#include "server/process.hpp"
#include "server/reactor.hpp"
#include "server/startup.hpp"

namespace haricot::server {
namespace {

void set_up_logging(const Options& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_st("haricotd"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  spdlog::set_level(options.verbosity > 0 ? spdlog::level::debug : spdlog::level::info);
}

ExitCode serve(const Options& options) {
  // Only this thread touches sockets and timers. The helper thread just posts to it.
  asio::io_context io(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO);
  asio::signal_set signals(io, SIGTERM, SIGINT, SIGUSR1);
  // Bound before the replay, so that clients wait through it rather than being refused.
  Listener listener(io, options.address, options.port);
  if (options.user) {
    become_user(*options.user);
  }

  storage::Queue queue(monotonic_now(), std::random_device()());
  std::optional<binlog::PosixDisk> disk;
  std::unique_ptr<binlog::Log> log;
  if (options.binlog) {
    disk.emplace(*options.binlog).lock();
    log = open_binlog(*disk, queue, options);
  }
  apply_tube_options(options, queue, log.get());

  Engine engine(queue, log.get(), {options.max_job_size}, options.log.segment_size);
  Reactor reactor(io, listener, signals, engine, log.get());
  spdlog::info("haricotd {} listening on {}; {}", HARICOT_VERSION, listener.addresses(),
               describe_storage(options, queue));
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

ExitCode run(const Options& options) {
  set_up_logging(options);
  prepare_process();
  tune_allocator();
  try {
    if (options.check) {
      return check_log(*options.check, options);
    }
    if (!options.salvage.empty()) {
      return salvage_log(options.salvage[0], options.salvage[1], options);
    }
    return serve(options);
  } catch (const binlog::Refusal& refusal) {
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
  using namespace haricot::server;
  const auto parsed = parse_command_line(argc, argv);
  const Options* options = std::get_if<Options>(&parsed);
  return static_cast<int>(options != nullptr ? run(*options) : *std::get_if<ExitCode>(&parsed));
}
