// Finds and reads many jobs without changing any. Haricot lists them. beanstalkd cannot, so for it
// each id is tried in turn.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

/// Gives the `stats-job` of each job of these tubes in these states, at most once. A job that
/// changes its state meanwhile may be missed.
void for_each_job(Context& context, Client& server, const Tubes& tubes,
                  const std::vector<State>& states, const std::function<void(const Stats&)>& visit);

struct WholeJob {
  Stats stats;
  std::string body;
  std::string error;
  /// The error then says where.
  bool body_is_lost = false;
};

/// Pipelined. Skips the jobs that are gone. `visit` must not call this server, because replies are
/// still due on its connection.
void read_jobs(Client& server, std::span<const JobId> ids,
               const std::function<void(WholeJob&)>& visit);

}  // namespace haricot::command
