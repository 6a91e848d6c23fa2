// The workloads that show how long other clients wait while Haricot does one large thing, and how
// that changes with ten times the size.
#include <sys/socket.h>

#include <array>
#include <cmath>
#include <thread>

#include <fmt/format.h>

#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

using namespace std::chrono_literals;

// An operator's commands: the first, and a function from each reply to the next, or to "".
struct Dialogue {
  std::string opening;
  std::function<std::string(const Reply&)> respond;
};

Sample run_during(Load& load, const Server& server, const Dialogue& dialogue) {
  Connection connection = server.connect();
  connection.send(dialogue.opening + "\r\n");
  return load.run_until([&] {
    const auto reply = connection.poll();
    if (!reply) {
      return false;
    }
    const std::string command = dialogue.respond(*reply);
    if (!command.empty()) {
      connection.send(command + "\r\n");
    }
    return command.empty();
  });
}

Sample stall_during(const Server& server, const Dialogue& dialogue) {
  Load load(server);
  load.add(polite_client);
  load.put(100);
  return run_during(load, server, dialogue);
}

Sample stall_until(const Server& server, const std::function<bool()>& done) {
  Load load(server);
  load.add(polite_client);
  load.put(100);
  return load.run_until(done);
}

void put_backlog(const Server& server, std::size_t jobs, const std::function<int()>& delay) {
  const std::string body(usual_body_size, 'x');
  const auto request = [&](std::size_t /*job*/) {
    return fmt::format("put 1024 {} 600 {}\r\n{}\r\n", delay(), body.size(), body);
  };
  Connection connection = server.connect();
  connection.call("use backlog").expect("USING backlog");
  connection.repeat(jobs, request, {"INSERTED"});
}

Sample undisturbed(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  put_ready_backlog(server, trial.size);
  Load load(server);
  load.add(polite_client);
  return load.measure(trial.time);
}

Sample expiry(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  constexpr double slowest_puts_per_second = 200'000;
  const auto due =
      Clock::now() + Seconds(1 + static_cast<double>(trial.size) / slowest_puts_per_second);
  // Rounding up to whole seconds puts every deadline within the second after `due`.
  put_backlog(server, trial.size, [&] {
    const Seconds left = due - Clock::now();
    if (left < 200ms) {
      throw std::runtime_error("the puts were too slow for their delays to end together");
    }
    return static_cast<int>(std::ceil(left.count()));
  });
  std::this_thread::sleep_until(due - 100ms);
  const auto until_all_ready = [&](const Reply& stats) {
    if (Clock::now() > due + std::chrono::seconds(patience_seconds)) {
      throw std::runtime_error("some delayed jobs never became ready");
    }
    return stats.count("current-jobs-ready") == trial.size ? "" : "stats-tube backlog";
  };
  return stall_during(server, {"stats-tube backlog", until_all_ready});
}

Sample compaction(const Trial& trial) {
  const Server server = trial.start(Durability::binlog);
  put_ready_backlog(server, trial.size);
  const std::uint64_t last_segment = server.connect().call("stats").count("binlog-current-index");
  const auto until_backlog_moved = [&](const Reply& stats) {
    if (stats.count("binlog-current-index") > 10 * last_segment + 10) {
      throw std::runtime_error("the binlog grew tenfold and the backlog was not compacted");
    }
    return stats.count("binlog-oldest-index") > last_segment ? "" : "stats";
  };
  Load load(server);
  load.add({.depth = 64, .timed = false});
  load.add(polite_client);
  return run_during(load, server, {"stats", until_backlog_moved});
}

// Pages through the backlog, checking that the ids rise and that they number `jobs`.
Dialogue paging(std::size_t jobs) {
  const std::string command = "list-jobs backlog ready limit=1000";
  return {command, [=, seen = std::size_t{0}, last_id = 0ULL](const Reply& page) mutable {
            const std::string_view cursor = page.text("next");
            constexpr std::string_view entry = "- id: ";
            for (std::size_t at = page.body.find(entry); at != std::string_view::npos;
                 at = page.body.find(entry, at + 1)) {
              const auto id = std::strtoull(&page.body[at] + entry.size(), nullptr, 10);
              if (id <= std::exchange(last_id, id)) {
                throw std::runtime_error(fmt::format("list-jobs gave job {} out of order", id));
              }
              ++seen;
            }
            if (cursor.empty() && seen != jobs) {
              throw std::runtime_error(fmt::format("list-jobs gave {} jobs of {}", seen, jobs));
            }
            return cursor.empty() ? "" : fmt::format("{} after={}", command, cursor);
          }};
}

Sample listing(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  put_ready_backlog(server, trial.size);
  return stall_during(server, paging(trial.size));
}

Sample time_to_page(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  put_ready_backlog(server, trial.size);
  Connection connection = server.connect();
  const Dialogue dialogue = paging(trial.size);
  const auto began = Clock::now();
  for (std::string command = dialogue.opening; !command.empty();) {
    command = dialogue.respond(connection.call(command));
  }
  return {.elapsed = Seconds(Clock::now() - began).count()};
}

Sample stall_by_command(const Trial& trial, const std::string& command, std::string_view word) {
  const Server server = trial.start(Durability::binlog);
  put_backlog(server, trial.size, [] { return 3600; });
  const auto check = [&](const Reply& reply) {
    reply.expect(fmt::format("{} {}", word, trial.size));
    return "";
  };
  return stall_during(server, {command, check});
}

Sample kicking(const Trial& trial) {
  return stall_by_command(trial, "kick-tube backlog delayed", "KICKED");
}

Sample flushing(const Trial& trial) {
  return stall_by_command(trial, "flush-tube backlog all", "FLUSHED");
}

Sample large_put(const Trial& trial) {
  const Server server(trial.machine, trial.program, Durability::binlog, {"-z", "1073741824"});
  Connection connection = server.connect();
  connection.call("use backlog").expect("USING backlog");
  const std::string body(trial.size << 20, 'x');
  const std::string request = fmt::format("put 0 0 60 {}\r\n{}\r\n", body.size(), body);
  return stall_until(server, [&, rest = std::string_view(request)]() mutable {
    constexpr std::size_t piece = 256 << 10;
    const ssize_t sent =
        ::send(connection.descriptor(), rest.data(), std::min(rest.size(), piece), MSG_DONTWAIT);
    rest.remove_prefix(sent < 0 && errno == EAGAIN
                           ? 0
                           : static_cast<std::size_t>(checked(sent, "cannot send a body")));
    const auto reply = connection.poll();
    return reply && reply->number_after("INSERTED ") > 0;
  });
}

// Every other job goes, so that no two free blocks are neighbours.
Sample freeing(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  const std::string body(12'000, 'x');
  const auto request = [&](std::size_t /*job*/) {
    return fmt::format(
        "use kept\r\nput 0 0 60 {0}\r\n{1}\r\nuse backlog\r\nput 0 0 60 {0}\r\n{1}\r\n",
        body.size(), body);
  };
  Connection connection = server.connect();
  connection.repeat(trial.size, request, {"USING", "INSERTED", "USING", "INSERTED"});
  const double full = server.resident_bytes();
  connection.send("flush-tube backlog all\r\n");
  // Reading the server's resident size takes a while, so it is not done while the client runs.
  const auto end = Clock::now() + 3s;
  const Sample sample = stall_until(server, [&] { return Clock::now() > end; });
  connection.await().expect(fmt::format("FLUSHED {}", trial.size));
  if (server.resident_bytes() > 0.7 * full) {
    throw std::runtime_error("the memory of the flushed jobs did not go back to the system");
  }
  return sample;
}

// A GET over HTTP/1.0, whose response ends with the connection. It keeps only the last bytes.
class Fetch {
 public:
  Fetch(Port port, const std::string& target) : connection_(port) {
    connection_.send(fmt::format("GET {} HTTP/1.0\r\n\r\n", target));
  }

  // Reads what has arrived, without waiting. True at the end.
  bool poll() {
    std::array<char, 64 << 10> bytes;
    const ssize_t size = ::recv(connection_.descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) {
      return false;
    }
    tail_.append(bytes.data(), static_cast<std::size_t>(checked(size, "cannot read a response")));
    tail_.erase(0, tail_.size() - std::min<std::size_t>(tail_.size(), 1024));
    return size == 0;
  }

  // What follows the last `label`, which must be near the end.
  std::string after(std::string_view label) const {
    const std::size_t at = tail_.rfind(label);
    if (at == std::string::npos) {
      throw std::runtime_error(fmt::format("no {} in a response that ends: {}", label, tail_));
    }
    return tail_.substr(at + label.size());
  }

 private:
  Connection connection_;
  std::string tail_;
};

Server start_with_http(const Trial& trial, Port port) {
  const std::string address = fmt::format("127.0.0.1:{}", port);
  return {trial.machine, trial.program, Durability::memory, {"--http", address}};
}

Sample scraping(const Trial& trial) {
  const Port port = free_port();
  const Server server = start_with_http(trial, port);
  make_tubes_with_delayed_jobs(server, trial.size);
  Fetch fetch(port, "/metrics");
  const Sample sample = stall_until(server, [&] { return fetch.poll(); });
  fetch.after("haricot_tube_paused{tube=\"tube-");
  return sample;
}

Sample browsing(const Trial& trial) {
  const Port port = free_port();
  const Server server = start_with_http(trial, port);
  put_ready_backlog(server, trial.size);
  const std::string target = "/api/v1/tubes/backlog/jobs?state=ready&limit=1000&after=";
  std::optional<Fetch> fetch(std::in_place, port, target);
  const Sample sample = stall_until(server, [&] {
    if (!fetch->poll()) {
      return false;
    }
    const std::string next = fetch->after("\"next\":");
    if (next.starts_with("null")) {
      return true;
    }
    fetch.emplace(port, target + std::to_string(std::stoull(next.substr(1))));
    return false;
  });
  if (std::stoull(fetch->after("\"id\":")) != trial.size) {
    throw std::runtime_error("the pages ended before the last job");
  }
  return sample;
}

constexpr std::array stall_table{
    growth("stall-none", "{} jobs left alone (the machine's noise)", stall, undisturbed, 100'000),
    growth("stall-expiry", "{} delays ending in one second", stall, expiry, 100'000),
    growth("stall-compaction", "-b, compacting {} jobs", stall, compaction, 100'000),
    growth("stall-list", "Listing {} jobs", stall, listing, 100'000),
    growth("stall-kick", "-b, kicking {} jobs", stall, kicking, 100'000),
    growth("stall-flush", "-b, flushing {} jobs", stall, flushing, 100'000),
    growth("stall-body", "-b, putting a job of {} MiB", stall, large_put, 25),
    growth("stall-free", "Freeing {} jobs of 12 kB among others", stall, freeing, 10'000),
    growth("stall-scrape", "Scraping {} tubes", stall, scraping, 5'000),
    growth("stall-browse", "Browsing {} jobs over HTTP", stall, browsing, 100'000),
    growth("paging", "Paging through {} jobs", total_time, time_to_page, 100'000),
};

}  // namespace

void put_ready_backlog(const Server& server, std::size_t jobs) {
  put_backlog(server, jobs, [] { return 0; });
}

std::span<const Workload> stall_workloads() {
  return stall_table;
}

}  // namespace haricot::bench
