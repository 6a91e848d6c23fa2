// The event loop. It drives the engine from sockets, one timer and signals, and runs its blocking
// tasks on the helper thread.
#pragma once

#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/engine/engine.hpp"
#include "server/net/connection.hpp"
#include "server/net/listener.hpp"
#include "server/net/tls.hpp"
#include "server/process/allocator.hpp"

namespace haricot::server {

class Reactor {
 public:
  /// `signals` has SIGTERM, SIGINT, SIGHUP and SIGUSR1. `tls` must be there if
  /// the listener needs it.
  Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals, Engine& engine,
          const Options& options, std::optional<Tls> tls);
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor();

  /// Gets each connection to an HTTP listener, once it has been let in.
  std::function<void(std::shared_ptr<Channel>)> serve_http;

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

 private:
  static constexpr std::size_t scratch_size = 256 * 1024;

  void admit(Socket socket, const Endpoint& peer, ListenerKind kind);
  /// False if it is refused.
  bool lets_in(Socket& socket, const Endpoint& peer, ListenerKind kind);
  void greet(Socket socket, const Endpoint& peer, Service service);
  void refuse(Warning kind, std::string_view reason);
  void run_turn();
  void start_task(BlockingTask& task);
  void await_signal();
  void feed_watchdog(storage::Duration interval);
  void reload();
  void begin_stop();
  void finish_stop();

  asio::io_context& io_;
  Listener& listener_;
  asio::signal_set& signals_;
  Engine& engine_;
  const Options& options_;
  std::optional<Tls> tls_;
  std::size_t handshakes_ = 0;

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
