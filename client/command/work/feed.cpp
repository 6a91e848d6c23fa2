#include "client/command/work/feed.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/output.hpp"
#include "client/connection.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

using client::Connection;

// The pause between tries to reach a server doubles from the first to the longest. So a quick
// restart is hardly noticed, and a server that stays down is not flooded.
constexpr Millis first_pause{100};
constexpr Millis longest_pause = std::chrono::seconds(5);

/// The job may have lain in the socket for longer than its TTR, while this process was frozen. The
/// touch comes last, so that it also shows that the stats are those of this reservation.
Delivery deliver(Client holder, Job job) {
  std::optional<Stats> stats = holder.stats_job(job.id);
  Delivery delivery{std::move(holder), std::move(job), stats.value_or(Stats{})};
  delivery.is_held = stats && delivery.touch();
  return delivery;
}

}  // namespace

bool Delivery::give_back() {
  return holder.is_haricot()
             ? holder.return_job(job.id)
             : holder.release(job.id, static_cast<std::uint32_t>(figure(stats, "pri")));
}

bool Delivery::touch() {
  const client::Deadline expiry = client::after(ttr());
  // A reply that is read after the new TTR has ended proves nothing, so ask once more.
  return holder.touch(job.id) && (client::Clock::now() < expiry || holder.touch(job.id));
}

Millis Delivery::ttr() const {
  return Millis(stats.number("ttr-ms").value_or(figure(stats, "ttr") * 1000));
}

std::string name_of(const Delivery& delivery, Context& context) {
  // The tube is unknown for a job that was gone when it arrived.
  const std::string tube = client::printable(delivery.stats.text("tube"));
  return fmt::format("{}{}job {}{}", tube, tube.empty() ? "" : " ", client::number(delivery.job.id),
                     context.has_several_servers() ? " on " + delivery.holder.address() : "");
}

std::optional<Delivery> Feed::take(bool make_sure) {
  std::optional<Delivery> delivery;
  if (is_down() && client::Clock::now() < next_try_) {
    return delivery;
  }
  guarded([&] {
    if (!waiting_ || make_sure) {
      Client server = spare();
      ReserveResult result = server.reserve(std::chrono::seconds(0));
      note_success(server);
      if (result) {
        delivery = deliver(std::move(server), std::move(result.job));
        return;
      }
      spares_.push_back(std::move(server));
    }
    delivery = collect();
  });
  return delivery;
}

void Feed::wait() {
  if (waiting_ || is_down()) {
    return;
  }
  guarded([&] {
    Client server = spare();
    if (!std::exchange(has_waited_, true)) {
      mention_unused_tubes(server);
    }
    Connection::of(server).require_watches();
    Connection::of(server).send("reserve\r\n");
    waiting_ = std::move(server);
  });
}

void Feed::decline() {
  guarded([&] {
    if (std::optional<Delivery> delivery = collect()) {
      delivery->give_back();
      recycle(std::move(delivery->holder));
    }
  });
}

void Feed::withdraw() {
  decline();
  waiting_.reset();
}

void Feed::recycle(Client holder) {
  if (spares_.size() < max_spares_) {
    spares_.push_back(std::move(holder));
  }
  // Try again at once. The server may be at its limit of connections, and this one is now free.
  next_try_ = client::Clock::now();
}

int Feed::descriptor() {
  return waiting_ ? Connection::of(*waiting_).descriptor() : -1;
}

client::Deadline Feed::next_deadline() {
  if (is_down()) {
    return next_try_;
  }
  return waiting_ ? Connection::of(*waiting_).next_check() : client::never;
}

void Feed::guarded(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    // Until the first success, retry only errors that a starting server can cause; the rest mean a
    // wrong setup. With --stop-when-empty nothing is retried, so that a script does not hang.
    const bool may_pass = error.kind() == Error::Kind::unreachable ||
                          error.kind() == Error::Kind::refused ||
                          error.kind() == Error::Kind::connection_lost;
    if (!has_connected_ && (!may_pass || given_.work.stop_when_empty)) {
      throw explain(error);
    }
    note_failure(error);
  }
}

void Feed::note_failure(const Error& error) {
  waiting_.reset();
  spares_.clear();
  if (std::exchange(trouble_, error.what()) != error.what()) {
    say(trouble_ + "; trying again");
  }
  pause_ = std::clamp(pause_ * 2, first_pause, longest_pause);
  // Wait a random time from half the pause to all of it, so that a server that comes back is not
  // met by all its workers at once.
  next_try_ = client::after(
      Millis(std::uniform_int_distribution(pause_.count() / 2, pause_.count())(random_)));
}

void Feed::note_success(Client& server) {
  if (is_down()) {
    say("connected to " + Connection::of(server).node().text);
  }
  trouble_.clear();
  pause_ = {};
  has_connected_ = true;
}

Client Feed::spare() {
  if (!spares_.empty()) {
    Client server = std::move(spares_.back());
    spares_.pop_back();
    return server;
  }
  Client server(server_.address(), given_.connection);
  Connection::of(server).share_nodes_of(Connection::of(server_));
  for (const std::string& tube : tubes_) {
    server.watch(tube);
  }
  if (std::ranges::find(tubes_, "default") == tubes_.end()) {
    server.ignore("default");
  }
  return server;
}

std::optional<Delivery> Feed::collect() {
  if (!waiting_ || !Connection::of(*waiting_).has_reply()) {
    return std::nullopt;
  }
  Client holder = std::move(*waiting_);
  waiting_.reset();
  Job job = Connection::of(holder).receive({client::Status::reserved}).job();
  return deliver(std::move(holder), std::move(job));
}

void Feed::mention_unused_tubes(Client& server) const {
  for (const std::string& tube : tubes_) {
    const Stats stats = server.stats_tube(tube).value_or(Stats{});
    // Count every sign of use, because `total-jobs` is reset when the server restarts. `default`
    // always has one user, which is this connection.
    std::uint64_t signs = figure(stats, "total-jobs") + figure(stats, "current-using");
    for (const State state : {State::ready, State::delayed, State::reserved, State::buried}) {
      signs += count_in(stats, state);
    }
    if (signs <= (tube == "default" ? 1 : 0)) {
      say(fmt::format("waiting on tube {}, which nobody uses yet on {}; is its name right?", tube,
                      server_.address()));
    }
  }
}

}  // namespace haricot::command
