// A worker's supply of jobs from one server or cluster.
//
// Only the connection that reserved a job can touch or end it, and a connection that waits in a
// reserve can do nothing else. So each running job has a connection of its own, and at most one
// more waits. The only way to cancel a reserve is to close its connection, and a job that the
// server had just sent would then lose an attempt. So the reserve is left waiting while the worker
// is full or paused, and any job that it brings in that time is given back.
#pragma once

#include <random>

#include "client/command/base/context.hpp"
#include "client/descriptor.hpp"

namespace haricot::command {

/// A reserved job, with the connection that holds it.
struct Delivery {
  /// Makes it ready again. Only Haricot can leave the attempt uncounted.
  bool give_back();
  /// Restarts its TTR. False if that has run out, so that the job may be another worker's by now.
  bool touch();
  Millis ttr() const;

  Client holder;
  Job job;
  Stats stats;
  /// Once false, the id is never used again: a restarted server may have given it to another job.
  bool is_held = true;
};

/// Such as "emails job 7", for the log.
std::string name_of(const Delivery& delivery, Context& context);

class Feed {
 public:
  Feed(Client& server, Tubes tubes, const Invocation& given)
      : server_(server), tubes_(std::move(tubes)), given_(given) {}

  /// Sets how many idle connections are kept for later jobs.
  void limit_spares(std::size_t count) { max_spares_ = count; }

  /// A job that is ready now, if there is one. While a reserve is waiting, only its reply is
  /// checked, unless `make_sure` asks the server as well. A job whose TTR ran out on the way here
  /// comes with `is_held` false. Throws a `Failure` if the server has never worked and waiting will
  /// not help.
  std::optional<Delivery> take(bool make_sure);

  /// Leaves a reserve waiting, if none is.
  void wait();
  /// Gives back what the waiting reserve has brought, if anything.
  void decline();
  /// Ends the waiting reserve.
  void withdraw();

  /// Takes back the connection of a job that has ended.
  void recycle(Client holder);

  /// The socket of the waiting reserve, or -1 if none waits.
  int descriptor();
  bool is_down() const { return !trouble_.empty(); }
  /// When to call `take` at the latest: to try again a server that is down, or to make sure that
  /// the node of the waiting reserve is not frozen.
  client::Deadline next_deadline();

 private:
  void guarded(const std::function<void()>& action);
  void note_failure(const Error& error);
  void note_success(Client& server);
  Client spare();
  std::optional<Delivery> collect();
  void mention_unused_tubes(Client& server) const;

  /// Never connected. The feed's connections share what it knows of a cluster's nodes.
  Client& server_;
  Tubes tubes_;
  const Invocation& given_;
  std::vector<Client> spares_;
  std::size_t max_spares_ = 1;
  std::optional<Client> waiting_;
  bool has_connected_ = false;
  bool has_waited_ = false;

  /// The last error that was printed, so that it is not repeated. Empty while all is well.
  std::string trouble_;
  Millis pause_{0};
  client::Deadline next_try_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace haricot::command
