#include "server/net/reactor.hpp"

#include <boost/asio/post.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/process/process.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

/// Clients never get the highest descriptors, so that the binlog can always open its files.
constexpr std::uint64_t descriptors_for_log = 24;

/// Each holds its buffers before the client has proved anything.
constexpr std::size_t max_handshakes = 1024;

/// How long a stop waits for clients to take their last replies.
constexpr storage::Seconds stop_grace{2};

}  // namespace

Reactor::Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals,
                 Engine& engine, const Options& options, std::optional<Tls> tls)
    : io_(io),
      listener_(listener),
      signals_(signals),
      engine_(engine),
      options_(options),
      tls_(std::move(tls)),
      scratch_(std::make_unique_for_overwrite<char[]>(scratch_size)),
      watchdog_(io.get_executor()),
      timer_(io.get_executor()) {
  engine_.context().admit_against(allocator_);
  if (options_.binlog) {
    helper_.emplace(1);
  }
}

Reactor::~Reactor() {
  while (!connections_.empty()) {
    connections_.front().close();
  }
}

void Reactor::run() {
  listener_.start({std::bind_front(&Reactor::admit, this), [this](const ErrorCode& error) {
                     begin_event();
                     engine_.context().warn(Warning::descriptors,
                                            "cannot accept connections: " + error.message());
                     end_event();
                   }});
  await_signal();
  engine_.store_imposed_settings();
  run_turn();
  systemd::report_ready("listening on " + listener_.addresses());
  if (const auto interval = systemd::watchdog_interval()) {
    feed_watchdog(*interval);
  }
  io_.run();
}

void Reactor::admit(Socket socket, const Endpoint& peer, ListenerKind kind) {
  begin_event();
  try {
    if (!lets_in(socket, peer, kind)) {
      ErrorCode ignored;
      socket.close(ignored);
    } else if (kind.tls) {
      greet(std::move(socket), peer, kind.service);
    } else if (kind.service == Service::queue) {
      connections_.push_back(Connection::open(*this, std::move(socket)));
    } else if (serve_http) {
      serve_http(std::make_shared<PlainChannel>(std::move(socket)));
    }
  } catch (const std::bad_alloc&) {
    refuse(Warning::memory, "out of memory: a connection was refused");
  }
  end_event();
}

bool Reactor::lets_in(Socket& socket, const Endpoint& peer, ListenerKind kind) {
  const auto has_peer = [&](const Network& network) { return network.contains(*peer.data()); };
  const std::vector<Network>& allow = options_.allow;
  const std::uint64_t descriptors = descriptor_limit();
  const std::uint64_t kept = options_.binlog ? descriptors_for_log : 1;
  if (peer.protocol().family() != AF_UNIX && !allow.empty() &&
      std::none_of(allow.begin(), allow.end(), has_peer)) {
    refuse(Warning::stranger,
           fmt::format("refused a connection from {}: no --allow has it", describe(peer)));
  } else if (static_cast<std::uint64_t>(socket.native_handle()) + kept >= descriptors) {
    refuse(Warning::descriptors,
           fmt::format("refused a connection: the limit of {} open files is reached. Raise it with "
                       "ulimit -n or LimitNOFILE",
                       descriptors));
  } else if (kind.tls && handshakes_ >= max_handshakes) {
    refuse(Warning::connections, "refused a connection: too many TLS handshakes are under way");
  } else if (kind.service == Service::queue &&
             engine_.context().counts().connections + handshakes_ >=
                 engine_.context().limits().max_connections) {
    refuse(Warning::connections, "refused a connection: --max-connections is reached");
  } else {
    return true;
  }
  return false;
}

void Reactor::greet(Socket socket, const Endpoint& peer, Service service) {
  tls_->greet(std::move(socket),
              [this, peer, service](const ErrorCode& error, std::shared_ptr<Channel> channel) {
                --handshakes_;
                engine_.context().resize_buffer(Tls::channel_footprint, 0);
                // A health check that only connects and closes has not been refused.
                if (phase_ != Phase::serving || error == asio::error::eof) {
                  return;
                }
                begin_event();
                try {
                  if (error) {
                    refuse(Warning::handshake, fmt::format("the TLS handshake with {} failed: {}",
                                                           describe(peer), error.message()));
                  } else if (service == Service::queue) {
                    connections_.push_back(Connection::open(*this, std::move(channel)));
                  } else if (serve_http) {
                    serve_http(std::move(channel));
                  }
                } catch (const std::bad_alloc&) {
                  refuse(Warning::memory, "out of memory: a connection was refused");
                }
                end_event();
              });
  ++handshakes_;
  engine_.context().resize_buffer(0, Tls::channel_footprint);
}

void Reactor::refuse(Warning kind, std::string_view reason) {
  engine_.context().count_refused_connection();
  engine_.context().warn(kind, reason);
}

void Reactor::apply_tube_options(const Options& options) {
  begin_event();
  for (const TubeOption& tube : options.tubes) {
    engine_.impose_settings(tube.name, tube.settings);
  }
}

void Reactor::begin_event() {
  if (phase_ == Phase::serving) {
    const storage::TimePoint now = monotonic_now();
    engine_.set_time(now, wall_clock(now));
  }
}

void Reactor::end_event() {
  engine_.settle();
  if (phase_ != Phase::serving) {
    if (phase_ == Phase::sending_last_replies && connections_.empty()) {
      io_.stop();
    }
    return;
  }
  const storage::Queue& queue = engine_.queue();
  allocator_.observe(queue.now(), engine_.context().memory_used());

  const storage::TimePoint due = std::min(engine_.next_deadline(), allocator_.next_deadline());
  if (due <= queue.now()) {
    // Posted, it runs after the other sockets that are ready, and one write covers them all.
    if (!std::exchange(turn_posted_, true)) {
      asio::post(io_, [this] {
        turn_posted_ = false;
        run_turn();
      });
    }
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

void Reactor::run_turn() {
  if (phase_ != Phase::serving) {
    return;
  }
  begin_event();
  if (BlockingTask* task = engine_.run_turn()) {
    start_task(*task);
  }
  end_event();
}

void Reactor::start_task(BlockingTask& task) {
  task_out_ = true;
  asio::post(*helper_, [this, &task] {
    const storage::TimePoint began = monotonic_now();
    std::exception_ptr failure;
    try {
      task.run();
    } catch (...) {
      failure = std::current_exception();
    }
    asio::post(io_, [this, &task, took = monotonic_now() - began, failure = std::move(failure)] {
      if (failure) {
        std::rethrow_exception(failure);
      }
      begin_event();
      task.finish(took);
      task_out_ = false;
      if (phase_ == Phase::awaiting_task) {
        finish_stop();
      }
      run_turn();
    });
  });
}

void Reactor::await_signal() {
  signals_.async_wait([this](const ErrorCode& error, int signal) {
    if (error) {
      return;
    }
    if (signal == SIGUSR1) {
      engine_.context().set_draining(true);
    } else if (phase_ == Phase::serving) {
      signal == SIGHUP ? reload() : begin_stop();
    }
    await_signal();
  });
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

// All is read and checked before any of it is put to use.
void Reactor::reload() {
  systemd::report_reloading();
  std::string status = "listening on " + listener_.addresses();
  try {
    const Options fresh = read_options(options_.arguments).value();
    if (tls_) {
      Tls renewed(fresh.tls);
      if (renewed.is_out_of_date()) {
        throw BadUsage(
            fmt::format("--tls-cert: {} has expired, or is not valid yet", fresh.tls.cert));
      }
      tls_ = std::move(renewed);
    }
    apply_tube_options(fresh);
    spdlog::info("reloaded {}the settings of {} tubes", tls_ ? "the certificates and " : "",
                 fresh.tubes.size());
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
  if (!task_out_) {
    finish_stop();
  }
}

void Reactor::finish_stop() {
  phase_ = Phase::sending_last_replies;
  engine_.stop();
  timer_.expires_after(stop_grace);
  timer_.async_wait([this](const ErrorCode&) { io_.stop(); });
  end_event();
}

}  // namespace haricot::server
