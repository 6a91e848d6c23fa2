#include "bench/load.hpp"

#include <sys/epoll.h>

#include <array>
#include <ctime>
#include <limits>
#include <random>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

constexpr std::size_t max_depth = 64;
constexpr std::string_view reserve_request = "reserve\r\n";
constexpr std::string_view reserved_word = "RESERVED ";

// Noise, so that a body cannot be shifted or spliced unnoticed, after a byte that gives its number.
std::string make_body(std::size_t number, std::size_t size) {
  std::minstd_rand random(number + 1);
  std::string body(size, static_cast<char>(number));
  std::generate(body.begin() + 1, body.end(), [&] { return static_cast<char>(random() >> 8); });
  return body;
}

Seconds own_cpu_time() {
  return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace

Load::Load(const Service& server, std::size_t body_size)
    : server_(server),
      epoll_(checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      body_size_(body_size) {
  for (std::size_t number = 0; number < max_depth; ++number) {
    puts_ += fmt::format("put 1024 0 600 {}\r\n{}\r\n", body_size, make_body(number, body_size));
    reserves_ += reserve_request;
  }
  put_size_ = puts_.size() / max_depth;
}

void Load::add(const Clients& clients, const std::function<void(Connection&)>& prepare) {
  // Only as many bodies are used as it takes, since large ones would crowd the generator's cache.
  body_count_ = std::max({body_count_, clients.depth, std::size_t{16}});
  for (std::size_t count = 0; count < clients.connections; ++count) {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = clients_.size()}};
    clients_.push_back({.connection = server_.connect(), .kind = clients});
    Client& client = clients_.back();
    client.connection.call("list-tube-used").expect("USING default");
    if (prepare) {
      prepare(client.connection);
    }
    checked(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, client.connection.descriptor(), &event),
            "epoll_ctl");
    if (clients.role == Role::worker) {
      ++workers_;
      start_cycle(client);
    }
  }
  Connection observer = server_.connect();
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  while (observer.call("stats").count("current-waiting") != workers_) {
    if (Clock::now() > deadline) {
      throw std::runtime_error("the server does not count the workers as waiting");
    }
  }
}

void Load::disconnect() {
  clients_.clear();
  workers_ = 0;
}

Sample Load::run_for(Seconds time) {
  const auto deadline = Clock::now() + time;
  return run_until([&] { return Clock::now() >= deadline; });
}

Sample Load::run_until(const std::function<bool()>& done) {
  return run(std::numeric_limits<std::size_t>::max(), done);
}

Sample Load::put(std::size_t jobs) {
  return run(jobs, [] { return false; });
}

Sample Load::take(std::size_t jobs, const std::function<bool()>& done) {
  return run(jobs, done);
}

Sample Load::measure(Seconds time) {
  run_for(time / 5);
  return run_for(time);
}

Sample Load::run(std::size_t puts, const std::function<bool()>& done) {
  puts_left_ = puts;
  inserted_ = deleted_ = 0;
  round_trips_ = {};
  const Seconds server_cpu = server_.cpu_time();
  const Seconds own_cpu = own_cpu_time();
  const auto began = Clock::now();

  for (Client& client : clients_) {
    if (client.step == Step::idle) {
      ++active_clients_;
      start_cycle(client);
    }
  }
  std::array<epoll_event, 128> events{};
  while (!settled()) {
    const int ready =
        ::epoll_wait(epoll_.get(), events.data(), events.size(), patience_seconds * 1000);
    if (checked(ready, "epoll_wait") == 0) {
      throw std::runtime_error("the server stopped answering, or lost a job");
    }
    for (std::size_t index = 0; index < static_cast<std::size_t>(ready); ++index) {
      serve(clients_[events[index].data.u64]);
    }
    if (puts_left_ != 0 && done()) {
      puts_left_ = 0;
    }
  }
  if (verifier_) {
    verifier_->audit();
  }

  const Seconds elapsed = Clock::now() - began;
  const auto jobs = static_cast<double>(inserted_ > 0 ? inserted_ : deleted_);
  return {.jobs_per_second = jobs / elapsed.count(),
          .cpu_per_job = (server_.cpu_time() - server_cpu).count() / jobs,
          .p99 = round_trips_.p99().count(),
          .worst = round_trips_.worst().count(),
          .generator_busy = (own_cpu_time() - own_cpu) / elapsed};
}

// Workers are never idle: they have finished when every job is gone.
bool Load::settled() const {
  return active_clients_ == 0 && (workers_ == 0 || deleted_ >= inserted_);
}

void Load::serve(Client& client) {
  client.connection.receive();
  while (const auto reply = client.connection.take()) {
    check(client, *reply);
    if (++client.answered == client.batch) {
      advance(client);
    }
  }
}

void Load::check(Client& client, const Reply& reply) {
  switch (client.step) {
    case Step::putting: {
      const std::uint64_t id = reply.number_after("INSERTED ");
      if (verifier_) {
        verifier_->inserted(id, client.first_body + client.answered);
      }
      ++inserted_;
      break;
    }
    case Step::reserving: {
      const std::uint64_t id = reply.number_after(reserved_word);
      const std::size_t number = reply.body.empty() ? 0 : static_cast<std::uint8_t>(reply.body[0]);
      if (number >= body_count_ || reply.body != body(number)) {
        throw std::runtime_error(fmt::format("job {} came with a damaged body", id));
      }
      if (verifier_) {
        verifier_->delivered(id, number);
      }
      const std::string_view numbers = reply.line.substr(reserved_word.size());
      client.deletes.append("delete ").append(numbers.substr(0, numbers.rfind(' '))).append("\r\n");
      break;
    }
    case Step::deleting:
      reply.expect("DELETED");
      ++deleted_;
      break;
    case Step::idle:
      throw std::runtime_error(fmt::format("the server sent '{:.80}' unasked", reply.line));
  }
}

void Load::advance(Client& client) {
  // A worker's reserve lasts until somebody puts, which says nothing of the server.
  const bool blocked = client.kind.role == Role::worker && client.step == Step::reserving;
  if (client.kind.timed && !blocked) {
    round_trips_.add(Clock::now() - client.sent);
  }
  if (client.step == Step::reserving) {
    send(client, Step::deleting, client.deletes);
    client.deletes.clear();
  } else if (client.step == Step::putting && client.kind.role == Role::cycler) {
    send_reserves(client);
  } else {
    start_cycle(client);
  }
}

void Load::start_cycle(Client& client) {
  if (client.kind.role == Role::worker) {
    client.batch = client.kind.depth;
    send_reserves(client);
  } else if (puts_left_ != 0 && client.kind.role == Role::taker) {
    client.batch = std::min(client.kind.depth, puts_left_);
    puts_left_ -= client.batch;
    send_reserves(client);
  } else if (puts_left_ != 0) {
    send_puts(client, std::min(client.kind.depth, puts_left_));
  } else {
    client.step = Step::idle;
    --active_clients_;
  }
}

void Load::send_puts(Client& client, std::size_t count) {
  client.batch = count;
  client.first_body = next_body_ + count <= body_count_ ? next_body_ : 0;
  next_body_ = client.first_body + count;
  puts_left_ -= count;
  for (std::size_t index = client.first_body; priorities_ && index < next_body_; ++index) {
    fmt::format_to(&puts_[index * put_size_], "put {}", 1000 + (*priorities_)() % 9000);
  }
  send(client, Step::putting, {&puts_[client.first_body * put_size_], count * put_size_});
}

void Load::send_reserves(Client& client) {
  send(client, Step::reserving, {reserves_.data(), client.batch * reserve_request.size()});
}

void Load::send(Client& client, Step step, std::string_view requests) {
  client.step = step;
  client.answered = 0;
  client.sent = Clock::now();
  client.connection.send(requests);
}

std::string_view Load::body(std::size_t number) const {
  return {&puts_[(number + 1) * put_size_ - 2 - body_size_], body_size_};
}

}  // namespace haricot::bench
