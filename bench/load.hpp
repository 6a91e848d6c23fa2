// The load generator: clients that put, reserve and delete jobs from one epoll loop, checking every
// reply and body. It allocates nothing per job, and spends one send on each batch of commands.
#pragma once

#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "bench/connection.hpp"
#include "bench/histogram.hpp"
#include "bench/sample.hpp"
#include "bench/server.hpp"
#include "bench/verifier.hpp"

namespace haricot::bench {

inline constexpr std::size_t usual_body_size = 100;

enum class Role {
  // Puts, reserves, deletes. It reserves only as many jobs as it has put, so it never blocks.
  cycler,
  producer,
  // Reserves, which blocks while there is no job, and deletes.
  worker,
  // Reserves and deletes the jobs that `take` asks for, which must all be there.
  taker,
};

struct Clients {
  Role role = Role::cycler;
  std::size_t connections = 1;
  // How many commands, all of one kind, go out together. At most 64.
  std::size_t depth = 1;
  // Whether their round trips count toward the p99 and the worst.
  bool timed = true;
};

inline constexpr Clients polite_client{.connections = 1, .depth = 1};

class Load {
 public:
  explicit Load(const Service& server, std::size_t body_size = usual_body_size);

  // Connects clients, and lets `prepare` talk on each connection first. Workers are blocked in
  // reserve when this returns.
  void add(const Clients& clients, const std::function<void(Connection&)>& prepare = {});
  // From here on, each job is put at a random one of 9,000 priorities.
  void scatter_priorities() { priorities_.emplace(); }
  // For the floor, which gives every job the same id. Replies and bodies are still checked.
  void skip_id_checks() { verifier_.reset(); }
  // Closes every connection. The jobs left in the server are still checked if reserved later.
  void disconnect();

  // Each of these lets the jobs under way finish before it returns, and counts them.
  Sample run_for(Seconds time);
  Sample run_until(const std::function<bool()>& done);
  Sample put(std::size_t jobs);
  // For takers alone. It stops early once `done` says so.
  Sample take(std::size_t jobs, const std::function<bool()>& done = [] { return false; });

  // Runs for a fifth of `time`, to warm caches and allocators, and then measures for `time`.
  Sample measure(Seconds time);

 private:
  enum class Step { idle, putting, reserving, deleting };

  struct Client {
    Connection connection;
    Clients kind;
    Step step = Step::idle;
    std::size_t batch = 0;
    std::size_t answered = 0;
    std::size_t first_body = 0;
    std::string deletes;
    Clock::time_point sent;
  };

  Sample run(std::size_t puts, const std::function<bool()>& done);
  bool settled() const;
  void serve(Client& client);
  void check(Client& client, const Reply& reply);
  void advance(Client& client);
  void start_cycle(Client& client);
  void send_puts(Client& client, std::size_t count);
  void send_reserves(Client& client);
  static void send(Client& client, Step step, std::string_view requests);
  std::string_view body(std::size_t number) const;

  const Service& server_;
  Descriptor epoll_;
  std::vector<Client> clients_;
  std::optional<Verifier> verifier_{std::in_place};
  Histogram round_trips_;

  std::size_t body_size_;
  std::size_t put_size_ = 0;
  std::string puts_;
  std::string reserves_;
  std::optional<std::minstd_rand> priorities_;
  std::size_t body_count_ = 0;
  std::size_t next_body_ = 0;

  // Or jobs to take.
  std::size_t puts_left_ = 0;
  std::size_t active_clients_ = 0;
  std::size_t workers_ = 0;
  std::size_t inserted_ = 0;
  std::size_t deleted_ = 0;
};

}  // namespace haricot::bench
