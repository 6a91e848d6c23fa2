// The event loop. It drives the engine from sockets, one timer and signals, and runs its blocking
// tasks on the helper thread.
#pragma once

#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/engine/engine.hpp"
#include "server/net/admitter.hpp"
#include "server/net/connection.hpp"
#include "server/net/listener.hpp"
#include "server/net/tls.hpp"
#include "server/process/allocator.hpp"

namespace haricot::server {

/// Whatever serves the connections to HTTP listeners.
class HttpService {
 public:
  virtual void accept(std::shared_ptr<Channel> channel) = 0;
  /// A stop has begun. Each connection is to close once it has sent what it owes.
  virtual void wind_up() = 0;
  virtual bool has_connections() const = 0;

 protected:
  ~HttpService() = default;
};

class Reactor {
 public:
  /// `signals` has SIGTERM, SIGINT, SIGHUP and SIGUSR1. `tls` must be there if
  /// the listener needs it.
  Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals, Engine& engine,
          const Options& options, std::optional<Tls> tls);
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor();

  HttpService* http = nullptr;

  /// Gives the tubes the settings of `--tube`.
  void apply_tube_options(const Options& options);

  /// Returns after a clean stop. If the disk fails it throws, and no held reply leaves.
  void run();

  // For connections

  Engine& engine() const { return engine_; }
  /// False once a stop has begun. No job may change after that.
  bool serving() const { return phase_ == Phase::serving; }
  /// Shared by all reads.
  asio::mutable_buffer scratch() const { return {scratch_.get(), scratch_size}; }
  /// Every callback that reaches the engine runs between these two.
  void begin_event();
  void end_event();
  Hangups& hangups() { return hangups_; }
  /// A stop waits for this, since TLS has a last notice to send.
  void close(Channel& channel);

  // For the admitter

  void serve(PeerSocket socket, Service service);
  void serve(std::shared_ptr<Channel> channel, Service service);

 private:
  static constexpr std::size_t scratch_size = 256 * 1024;

  void run_turn();
  void start_task(BlockingTask& task);
  void await_signal();
  void feed_watchdog(storage::Duration interval);
  void reload();
  void begin_stop();
  void finish_stop();
  void stop_if_done();

  asio::io_context& io_;
  Listener& listener_;
  asio::signal_set& signals_;
  Engine& engine_;
  const Options& options_;
  std::optional<Tls> tls_;
  Admitter admitter_;
  Hangups hangups_;
  std::size_t closing_channels_ = 0;

  std::unique_ptr<char[]> scratch_;
  storage::List<Connection, &Connection::hook> connections_;
  Allocator allocator_{options_.limits.max_memory};

  Timer watchdog_;
  Timer timer_;
  storage::TimePoint timer_due_ = storage::never;
  bool turn_posted_ = false;

  enum class Phase : std::uint8_t { serving, awaiting_task, sending_last_replies };
  Phase phase_ = Phase::serving;

  bool task_out_ = false;
  /// Last, so that it is joined before anything that a task uses goes.
  std::optional<asio::thread_pool> helper_;
};

}  // namespace haricot::server
