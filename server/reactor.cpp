#include "server/reactor.hpp"

#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

#include "server/process.hpp"

namespace haricot::server {
namespace {

/// Clients never get the highest descriptors, so that the binlog can always open its files.
constexpr std::uint64_t descriptors_for_log = 24;

/// How long a stop waits for clients to take their last replies.
constexpr storage::Seconds stop_grace{2};

}  // namespace

Reactor::Reactor(asio::io_context& io, Listener& listener, asio::signal_set& signals,
                 Engine& engine, binlog::Log* log)
    : io_(io),
      listener_(listener),
      signals_(signals),
      engine_(engine),
      log_(log),
      scratch_(std::make_unique_for_overwrite<char[]>(scratch_size)),
      timer_(io.get_executor()) {
  if (log_ != nullptr) {
    helper_.emplace(1);
  }
}

Reactor::~Reactor() {
  while (!connections_.empty()) {
    connections_.front().close();
  }
}

void Reactor::run() {
  listener_.start({[this](Socket socket) { admit(std::move(socket)); },
                   [this](const ErrorCode& error) {
                     begin_event();
                     engine_.warn(Warning::descriptors,
                                  "cannot accept connections: " + error.message());
                     end_event();
                   }});
  await_signal();
  run_turn();
  io_.run();
}

void Reactor::admit(Socket socket) {
  begin_event();
  const std::uint64_t limit = descriptor_limit();
  const std::uint64_t kept = log_ != nullptr ? descriptors_for_log : 1;
  try {
    if (static_cast<std::uint64_t>(socket.native_handle()) + kept < limit) {
      connections_.push_back(Connection::open(*this, std::move(socket)));
    } else {
      engine_.warn(Warning::descriptors,
                   fmt::format("refused a connection: the limit of {} open files is reached. Raise "
                               "it with ulimit -n or LimitNOFILE",
                               limit));
    }
  } catch (const std::bad_alloc&) {
    engine_.warn(Warning::memory, "out of memory: a connection was refused");
  }
  end_event();
}

storage::TimePoint Reactor::read_clocks() {
  const storage::TimePoint now = monotonic_now();
  engine_.clock = wall_clock(now);
  return now;
}

void Reactor::begin_event() {
  if (phase_ == Phase::serving) {
    engine_.set_time(read_clocks());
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
  trimmer_.observe(queue.now(), queue.census().bytes + 128 * queue.census().jobs +
                                    1024 * (engine_.counts.connections + queue.tube_count()));

  const storage::TimePoint due = std::min(engine_.next_deadline(), trimmer_.next_deadline());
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
  if (auto chore = engine_.run_turn(read_clocks())) {
    start_chore(std::move(*chore));
  }
  end_event();
}

void Reactor::start_chore(binlog::Chore chore) {
  asio::post(*helper_, [this, &running = chore_.emplace(std::move(chore))] {
    std::exception_ptr failure;
    try {
      log_->run(running);
    } catch (...) {
      failure = std::current_exception();
    }
    asio::post(io_, [this, &running, failure = std::move(failure)] {
      if (failure) {
        std::rethrow_exception(failure);
      }
      begin_event();
      log_->finish(running);
      chore_.reset();
      if (phase_ == Phase::awaiting_chore) {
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
      engine_.set_draining(true);
    } else if (phase_ == Phase::serving) {
      begin_stop();
    }
    await_signal();
  });
}

void Reactor::begin_stop() {
  spdlog::info("stopping");
  phase_ = Phase::awaiting_chore;
  listener_.close();
  for (Connection& connection : connections_) {
    connection.wind_up();
  }
  if (!chore_) {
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
