#include "server/net/reactor.hpp"

#include <boost/asio/post.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/process/process.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

/// How long a stop waits for clients to take their last replies, and for a node to leave.
constexpr storage::Seconds stop_grace{2};

}  // namespace

Reactor::Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals,
                 Engine& engine, Allocator& allocator, const Options& options,
                 std::optional<Tls> tls, AccessRules& rules)
    : io_(io),
      listener_(listener),
      signals_(signals),
      engine_(engine),
      allocator_(allocator),
      options_(options),
      tls_(std::move(tls)),
      rules_(rules),
      admitter_(io, *this, options, tls_),
      hangups_(io),
      clock_steps_(io, [this] { post_turn(); }),
      scratch_(std::make_unique_for_overwrite<char[]>(scratch_size)),
      watchdog_(io.get_executor()),
      grace_(io.get_executor()),
      timer_(io.get_executor()) {
  engine_.context().admit_against(allocator_);
  if (options_.binlog) {
    helper_.emplace(io);
    engine_.time_writes_by(monotonic_now);
  }
  while (options_.max_disk && readers_.size() < max_reads_at_once) {
    readers_.emplace_back(io);
  }
}

Reactor::~Reactor() {
  while (!connections_.empty()) {
    connections_.front().close();
  }
}

void Reactor::start() {
  listener_.start({std::bind_front(&Admitter::admit, &admitter_), [this](const ErrorCode& error) {
                     begin_event();
                     engine_.context().warn(Warning::descriptors,
                                            "cannot accept connections: " + error.message());
                     end_event();
                   }});
  if (cluster != nullptr) {
    cluster->start([this] { post_turn(); });
  }
  engine_.store_imposed_settings();
  schedules_.apply(options_, cluster);
  run_turn();
}

void Reactor::announce() {
  await_signal();
  systemd::report_ready("listening on " + listener_.addresses());
  if (const auto interval = systemd::watchdog_interval()) {
    feed_watchdog(*interval);
  }
}

void Reactor::serve(PeerSocket socket, Service service) {
  if (service == Service::queue) {
    add(Connection::open(*this, std::move(socket)));
  } else {
    serve(std::make_shared<PlainChannel>(std::move(socket)), service);
  }
}

void Reactor::serve(std::shared_ptr<Channel> channel, Service service) {
  if (service == Service::queue) {
    add(Connection::open(*this, std::move(channel)));
  } else if (http != nullptr) {
    http->accept(std::move(channel));
  }
}

// One that cannot be given its permit must not go on without.
void Reactor::add(Connection& connection) {
  connections_.push_back(connection);
  try {
    if (!rules_.empty()) {
      apply_rules(connection);
    }
  } catch (const std::bad_alloc&) {
    connection.close();
    throw;
  }
}

void Reactor::apply_rules(Connection& connection) {
  if (rules_.empty()) {
    return connection.session().set_permit(nullptr);
  }
  const Identity identity = connection.identity();
  if (const auto match = rules_.find(identity)) {
    return connection.session().set_permit(&match->permit);
  }
  connection.session().shut_out();
  // A health check may have reset its connection before anyone could ask who it is.
  if (identity.peer.ss_family == AF_UNSPEC) {
    return;
  }
  engine_.context().count_refused_connection();
  engine_.context().warn(Warning::stranger,
                         fmt::format("refused a connection from {}: no access rule matches it",
                                     identity.description()));
}

void Reactor::apply_rules_to_all() {
  for (auto next = connections_.begin(); next != connections_.end();) {
    Connection& connection = *next++;
    try {
      apply_rules(connection);
    } catch (const std::bad_alloc&) {
      connection.close();
    }
  }
}

void Reactor::close(Channel& channel) {
  ++closing_channels_;
  channel.close([this] {
    --closing_channels_;
    stop_if_done();
  });
}

void Reactor::apply_tube_options(const Options& options, const TubeWords& applied) {
  begin_event();
  tube_words_.clear();
  for (const TubeOption& tube : options.tubes) {
    std::string& words = tube_words_[tube.name];
    words += words.empty() ? tube.words : " " + tube.words;
  }
  for (const TubeOption& tube : options.tubes) {
    if (applied.contains(tube.name) && applied.at(tube.name) == tube_words_[tube.name]) {
      continue;
    }
    if (cluster != nullptr) {
      cluster->submit(fmt::format("configure-tube {} {}", tube.name, tube.words), {});
    } else {
      engine_.impose_settings(tube.name, tube.settings);
    }
  }
}

void Reactor::begin_event() {
  if (takes_turns()) {
    const storage::TimePoint now = monotonic_now();
    engine_.set_time(now, wall_clock(now));
  }
}

void Reactor::end_event() {
  engine_.settle();
  if (phase_ != Phase::serving) {
    stop_if_done();
    if (!takes_turns()) {
      return;
    }
  }
  const storage::Queue& queue = engine_.queue();
  allocator_.observe(queue.now(), engine_.context().memory_used());

  storage::TimePoint due =
      std::min({engine_.next_deadline(), allocator_.next_deadline(), schedules_.next_deadline()});
  // A turn that is posted will ask the cluster afterwards.
  if (cluster != nullptr && !turn_posted_) {
    due = std::min(due, cluster->next_deadline());
  }
  if (due <= queue.now()) {
    post_turn();
  } else if (due < timer_due_) {
    // A timer that has become too early is left to fire: that is cheaper than moving it.
    timer_due_ = due;
    timer_.expires_at(due);
    timer_.async_wait([this](const ErrorCode& error) {
      if (!error) {
        timer_due_ = storage::never;
        run_turn();
      }
    });
  }
}

// Posted, it runs after the other sockets that are ready, and one write covers them all.
void Reactor::post_turn() {
  if (!std::exchange(turn_posted_, true)) {
    asio::post(io_, [this] {
      turn_posted_ = false;
      run_turn();
    });
  }
}

void Reactor::run_turn() {
  if (!takes_turns()) {
    return;
  }
  begin_event();
  schedules_.retry_if_due();
  if (BlockingTask* task = engine_.run_turn()) {
    start_task(*task);
  }
  while (BlockingTask* read = engine_.next_read()) {
    start_read(*read);
  }
  if (cluster != nullptr) {
    cluster->run_turn(engine_.queue().now(), engine_.clock());
  }
  end_event();
}

void Reactor::start_task(BlockingTask& task) {
  task_out_ = true;
  helper_->start(task, [this, &task](storage::Duration took) {
    begin_event();
    task.finish(took);
    task_out_ = false;
    if (phase_ == Phase::awaiting_task) {
      finish_stop();
    } else if (after_task_) {
      std::exchange(after_task_, nullptr)();
    }
    run_turn();
  });
}

void Reactor::start_read(BlockingTask& read) {
  const auto reader = std::ranges::find_if(readers_, &HelperThread::is_idle);
  storage::invariant(reader != readers_.end(), "more reads are under way than there are threads");
  reader->start(read, [this, &read](storage::Duration took) {
    if (takes_turns()) {
      begin_event();
      read.finish(took);
      run_turn();
    }
  });
}

void Reactor::await_signal() {
  signals_.async_wait([this](const ErrorCode& error, int signal) {
    if (!error) {
      act_on(signal);
      await_signal();
    }
  });
}

void Reactor::act_on(int signal) {
  if (signal == SIGUSR1) {
    handover->note_drain();
  }
  if (signal == SIGUSR1 && cluster != nullptr) {
    cluster->submit("drain on", {});
    post_turn();
  } else if (signal == SIGUSR1) {
    engine_.context().set_draining(true);
  } else if (!serving()) {
    return;
  } else if (signal == SIGUSR2) {
    handover->begin();
  } else if (signal == SIGHUP) {
    reload();
  } else {
    handover->abandon();
    begin_stop();
  }
}

void Reactor::feed_watchdog(storage::Duration interval) {
  systemd::feed_watchdog();
  watchdog_.expires_after(interval);
  watchdog_.async_wait([this, interval](const ErrorCode& error) {
    if (!error) {
      feed_watchdog(interval);
    }
  });
}

AccessRules Reactor::read_rules(const Options& fresh) const {
  AccessRules rules(fresh);
  for (const Listener::Bound& bound : listener_.endpoints(Service::http)) {
    if (rules.empty() && !options_.http_access.token_file && !is_local(*bound.endpoint.data())) {
      throw BadUsage(
          fmt::format("without any [[access]], anyone who can reach {} could read and "
                      "delete jobs. Keep a rule",
                      describe(bound.endpoint)));
    }
  }
  return rules;
}

// All is read and checked before any of it is put to use.
void Reactor::reload() {
  systemd::report_reloading();
  std::string status = "listening on " + listener_.addresses();
  try {
    const Options fresh = read_options(options_.arguments).value();
    const auto renewed = tls_ ? std::make_unique<Tls>(fresh.tls) : nullptr;
    if (renewed && renewed->is_out_of_date()) {
      throw BadUsage(
          fmt::format("--tls-cert: {} has expired, or is not valid yet", fresh.tls.cert));
    }
    AccessRules rules = read_rules(fresh);
    if (cluster != nullptr) {
      cluster->reload();
    }
    if (renewed) {
      tls_ = *renewed;
    }
    apply_tube_options(fresh);
    schedules_.apply(fresh, cluster);
    const bool had_rules = !std::exchange(rules_, std::move(rules)).empty();
    spdlog::info(
        "reloaded {}the settings of {} tubes{}", tls_ ? "the certificates and " : "",
        fresh.tubes.size(),
        fresh.schedules.empty() ? "" : fmt::format(", and {} schedules", fresh.schedules.size()));
    if (had_rules || !rules_.empty()) {
      apply_rules_to_all();
      rules_.empty()
          ? spdlog::warn("no access rules are left: every client may now do everything")
          : spdlog::info("{} access rules now apply, also to open connections", rules_.size());
    }
    for (const std::string& remark : fresh.remarks) {
      spdlog::warn(remark);
    }
    if (const auto keys = keys_that_need_a_restart(options_, fresh); !keys.empty()) {
      const auto notice =
          fmt::format("these changed keys need a restart: {}", fmt::join(keys, ", "));
      spdlog::warn(notice);
      status += "; " + notice;
    }
  } catch (const BadUsage& error) {
    spdlog::error("nothing was reloaded: {}", error.what());
    status += fmt::format("; the last reload failed: {}", error.what());
  }
  systemd::report_ready(status);
  run_turn();
}

void Reactor::begin_stop() {
  spdlog::info("stopping");
  systemd::report_stopping();
  phase_ = Phase::awaiting_task;
  listener_.close();
  for (Connection& connection : connections_) {
    connection.wind_up();
  }
  if (http != nullptr) {
    http->wind_up();
  }
  if (!task_out_) {
    finish_stop();
  }
}

void Reactor::finish_stop() {
  phase_ = Phase::sending_last_replies;
  if (cluster != nullptr) {
    cluster->begin_stop();
    post_turn();
  } else {
    engine_.stop();
  }
  grace_.expires_after(stop_grace);
  grace_.async_wait([this](const ErrorCode&) { io_.stop(); });
  end_event();
}

void Reactor::stop_if_done() {
  if (phase_ == Phase::sending_last_replies && connections_.empty() && closing_channels_ == 0 &&
      (http == nullptr || !http->has_connections()) &&
      (cluster == nullptr || cluster->has_stopped())) {
    io_.stop();
  }
}

}  // namespace haricot::server
