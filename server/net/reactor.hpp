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

/// Whatever makes this server a node of a cluster.
class ClusterService {
 public:
  /// `ask_for_turn` may then be called whenever something has arrived.
  virtual void start(std::function<void()> ask_for_turn) = 0;
  /// A connection to the peer port. `tls` is null if that is plain.
  virtual void accept(Socket socket, const Endpoint& from, const Tls* tls) = 0;
  virtual void run_turn(storage::TimePoint now, storage::WallClock clock) = 0;
  virtual storage::TimePoint next_deadline() const = 0;
  /// Has the leader run a command for the operator.
  virtual void submit(std::string line) = 0;
  /// Reads its certificates and password again. If it throws `BadUsage`, the old ones stay.
  virtual void reload() = 0;
  /// After the connections have been wound up. It needs turns until it `has_stopped`.
  virtual void begin_stop() = 0;
  virtual bool has_stopped() const = 0;

 protected:
  ~ClusterService() = default;
};

class Reactor {
 public:
  /// `signals` has SIGTERM, SIGINT, SIGHUP and SIGUSR1. `tls` must be there if
  /// the listener needs it.
  Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals, Engine& engine,
          Allocator& allocator, const Options& options, std::optional<Tls> tls);
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor();

  HttpService* http = nullptr;
  /// Null on a server that stands alone. It must outlast the reactor, which ends the sessions.
  ClusterService* cluster = nullptr;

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

  /// A node's last replies come from the leader, so it takes turns also while it stops.
  bool takes_turns() const { return phase_ == Phase::serving || cluster != nullptr; }
  void post_turn();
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
  Allocator& allocator_;
  const Options& options_;
  std::optional<Tls> tls_;
  Admitter admitter_;
  Hangups hangups_;
  std::size_t closing_channels_ = 0;

  std::unique_ptr<char[]> scratch_;
  storage::List<Connection, &Connection::hook> connections_;

  Timer watchdog_;
  Timer grace_;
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
