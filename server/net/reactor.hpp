// The event loop. It drives the engine from sockets, one timer and signals, and runs its blocking
// tasks on the helper thread, and its reads on others.
#pragma once

#include <list>

#include <boost/asio/signal_set.hpp>

#include "server/engine/engine.hpp"
#include "server/net/admitter.hpp"
#include "server/net/clock_steps.hpp"
#include "server/net/configured_schedules.hpp"
#include "server/net/connection.hpp"
#include "server/net/helper_thread.hpp"
#include "server/net/input_wait.hpp"
#include "server/net/listener.hpp"
#include "server/net/services.hpp"
#include "server/process/allocator.hpp"

namespace haricot::server {

class Reactor {
 public:
  using Connections = storage::List<Connection, &Connection::hook>;
  /// By tube, the words of all its `--tube` options.
  using TubeWords = std::map<std::string, std::string>;

  /// `signals` has the `control_signals`. `tls` must be there if the listener needs it. A reload
  /// replaces `rules`.
  Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals, Engine& engine,
          Allocator& allocator, const Options& options, std::optional<Tls> tls, AccessRules& rules);
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor();

  HttpService* http = nullptr;
  /// Null on a server that stands alone. It must outlast the reactor, which ends the sessions.
  ClusterService* cluster = nullptr;
  HandoverService* handover = nullptr;

  /// Gives the tubes the settings of `--tube`. It leaves out those whose words an earlier process
  /// has `applied` already, so that a handover undoes no `configure-tube`.
  void apply_tube_options(const Options& options, const TubeWords& applied = {});
  const TubeWords& tube_words() const { return tube_words_; }
  /// Those of the config file. `start` and a reload apply them.
  ConfiguredSchedules& configured_schedules() { return schedules_; }

  /// The `io_context` then runs until a clean stop. If the disk fails that throws, and no held
  /// reply leaves.
  void start();
  /// From here on it reports to systemd, and acts on signals.
  void announce();

  // For connections

  Engine& engine() const { return engine_; }
  /// False once a stop has begun. No job may change after that.
  bool serving() const { return phase_ == Phase::serving; }
  /// Whether an HTTP connection may stay open after its response.
  bool keeps_channels() const { return serving() && !closes_channels_; }
  /// Shared by all reads.
  asio::mutable_buffer scratch() const { return {scratch_.get(), scratch_size}; }
  /// Every callback that reaches the engine runs between these two.
  void begin_event();
  void end_event();
  Hangups& hangups() { return hangups_; }
  AsioReactor& asio_reactor() const { return asio_reactor_; }
  /// A stop waits for this, since TLS has a last notice to send.
  void close(Channel& channel);

  // For the admitter

  void serve(PeerSocket socket, Service service);
  void serve(std::shared_ptr<Channel> channel, Service service);

  // For a handover

  /// Until `reopen_channels`, no TLS or HTTP client is accepted.
  void hold_channels();
  /// Closes those that are between requests, or if `by_force` all. True once none is left.
  bool close_channels(bool by_force);
  void reopen_channels();
  /// Calls `action` as soon as no blocking task is out, which may be at once. Null takes that back.
  void between_tasks(std::function<void()> action);
  /// Adds to what `systemctl status` shows.
  void report_status(std::string_view remark);

  Connections& connections() { return connections_; }
  void adopt(int descriptor, bool is_tcp, SessionImage image);

 private:
  static constexpr std::size_t scratch_size = 256 * 1024;

  /// A node's last replies come from the leader, so it takes turns also while it stops.
  bool takes_turns() const { return phase_ == Phase::serving || cluster != nullptr; }
  void post_turn();
  void run_turn();
  void start_task(BlockingTask& task);
  void start_read(BlockingTask& read);
  void await_signal();
  void act_on(int signal);
  void feed_watchdog(storage::Duration interval);
  void add(Connection& connection);
  void apply_rules(Connection& connection);
  void apply_rules_to_all();
  AccessRules read_rules(const Options& fresh) const;
  void reload();
  void begin_stop();
  void finish_stop();
  void stop_if_done();

  asio::io_context& io_;
  AsioReactor& asio_reactor_ = asio::use_service<AsioReactor>(io_);
  Listener& listener_;
  asio::signal_set& signals_;
  Engine& engine_;
  Allocator& allocator_;
  const Options& options_;
  std::optional<Tls> tls_;
  AccessRules& rules_;
  TubeWords tube_words_;
  ConfiguredSchedules schedules_{engine_};
  Admitter admitter_;
  Hangups hangups_;
  ClockSteps clock_steps_;
  std::size_t closing_channels_ = 0;
  bool closes_channels_ = false;

  std::unique_ptr<char[]> scratch_;
  Connections connections_;

  Timer watchdog_;
  Timer grace_;
  Timer timer_;
  storage::TimePoint timer_due_ = storage::never;
  bool turn_posted_ = false;

  enum class Phase : std::uint8_t { serving, awaiting_task, sending_last_replies };
  Phase phase_ = Phase::serving;

  bool task_out_ = false;
  std::function<void()> after_task_;
  /// Last, so that they are joined before anything that a task uses goes.
  std::optional<HelperThread> helper_;
  std::list<HelperThread> readers_;
};

}  // namespace haricot::server
