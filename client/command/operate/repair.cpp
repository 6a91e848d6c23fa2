// `haricot delete`, `retry` and `flush`.
#include <array>
#include <cstdio>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "client/connection.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

using JobCall = bool (Client::*)(JobId);

/// `why_not` completes "job 7 is ready, ...".
void change_jobs(Context& context, JobCall call, const char* key, const char* done,
                 const char* why_not) {
  for (const JobId id : context.given.ids) {
    const std::optional<FoundJob> job = context.find_job(id);
    const std::uint64_t number = client::number(id);
    if (job && (job->server.*call)(id)) {
      context.report({{"server", job->server.address()}, {"id", number}, {key, true}},
                     fmt::format("Job {} {}.", number, done));
    } else if (job) {
      const std::optional<Stats> now = job->server.stats_job(id);
      context.complain(Exit::failure,
                       now ? fmt::format("job {} is {}, {}", number, now->text("state"), why_not)
                           : fmt::format("there is no job {}", number));
    }
  }
}

/// Applies `call` to the first job in `state`, up to `most` times. beanstalkd needs this: it has no
/// flush, and its `kick` takes the delayed jobs when there are no buried ones.
std::uint64_t change_each_first(Client& server, const std::string& tube, State state, JobCall call,
                                std::uint64_t most) {
  Progress progress("jobs done");
  std::uint64_t changed = 0;
  for (std::uint64_t turn = 0; turn < most; ++turn) {
    server.use(tube);
    const std::optional<Job> first = server.peek(state);
    if (!first) {
      break;
    }
    changed += (server.*call)(first->id) ? 1 : 0;
    progress.advance();
  }
  return changed;
}

std::uint64_t count_now(Client& server, const std::string& tube, State state) {
  return count_in(server.stats_tube(tube).value_or(Stats{}), state);
}

/// The jobs of one tube in one state that a flush is about to delete.
struct FlushTarget {
  Client* server;
  std::string tube;
  State state;
  std::uint64_t count = 0;
  /// Filled only for --older-than on beanstalkd, where each job is deleted by its id.
  std::vector<JobId> ids;
};

bool is_old_enough(const Stats& job, Millis age) {
  const std::uint64_t failed_at = job.text("state") == "buried" ? figure(job, "failed-at") : 0;
  const std::uint64_t now = std::max(unix_now(), failed_at);
  return std::chrono::seconds(failed_at > 0 ? now - failed_at : figure(job, "age")) >= age;
}

FlushTarget find_target(Context& context, Client& server, const std::string& tube, State state) {
  FlushTarget target{&server, tube, state, count_now(server, tube, state)};
  const Millis age = context.given.older_than;
  // Haricot selects the old jobs itself, so they are counted only for the question to the user.
  if (age.count() == 0 || (context.given.yes && server.is_haricot())) {
    return target;
  }
  if (state == State::buried) {
    client::Connection::of(server).require_haricot("knowing when a job failed");
  }
  target.count = 0;
  for_each_job(context, server, {tube}, {state}, [&](const Stats& job) {
    if (is_old_enough(job, age)) {
      ++target.count;
      if (!server.is_haricot()) {
        target.ids.push_back(id_of(job));
      }
    }
  });
  return target;
}

/// `since_count` is how long the user took to answer. It is added to the age, so that Haricot keeps
/// the jobs that came after the count.
std::uint64_t flush_target(const FlushTarget& target, Millis age, Millis since_count) {
  Client& server = *target.server;
  if (server.is_haricot()) {
    return server.flush_tube(target.tube, target.state, age + since_count).value_or(0);
  }
  if (age.count() == 0) {
    return change_each_first(server, target.tube, target.state, &Client::delete_job, target.count);
  }
  return static_cast<std::uint64_t>(std::ranges::count_if(target.ids, [&](JobId id) {
    const std::optional<Stats> job = server.stats_job(id);
    return job && job->text("state") == client::name_of(target.state) && server.delete_job(id);
  }));
}

std::string noun_for(const std::vector<State>& states) {
  if (states.size() > 1) {
    return "job";
  }
  return fmt::format("{} job",
                     states.front() == State::buried ? "failed" : client::name_of(states.front()));
}

void confirm(const Context& context, std::uint64_t count) {
  const Tubes& tubes = context.given.tubes;
  const std::string what =
      fmt::format("{} from {}", count_of(count, noun_for(context.given.states)),
                  tubes.empty() ? "all tubes" : tubes.front());
  if (::isatty(STDIN_FILENO) != 1) {
    throw Failure(Exit::usage,
                  fmt::format("there is no terminal to ask on; add --yes to delete {}", what));
  }
  std::fputs(fmt::format("Delete {}? [y/N] ", what).c_str(), stderr);
  std::array<char, 80> typed{};
  const bool answered = std::fgets(typed.data(), typed.size(), stdin) != nullptr;
  const std::string answer = client::lowered(client::trimmed(answered ? typed.data() : ""));
  if (answer != "y" && answer != "yes") {
    throw Failure(Exit::failure, "nothing was deleted");
  }
}

}  // namespace

void delete_jobs(Context& context) {
  change_jobs(context, &Client::delete_job, "deleted", "is deleted",
              "so only its worker can delete it; stop the worker, or wait for it");
}

void retry(Context& context) {
  if (!context.given.all) {
    return change_jobs(context, &Client::kick_job, "retried", "is ready",
                       "and only failed and delayed jobs can be retried");
  }
  std::uint64_t retried = 0;
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    for (const std::string& tube : tubes) {
      retried += server.is_haricot()
                     ? server.kick_tube(tube, State::buried).value_or(0)
                     : change_each_first(server, tube, State::buried, &Client::kick_job,
                                         count_now(server, tube, State::buried));
    }
  });
  if (retried > 0 || context.exit() == Exit::success) {
    context.report({{"retried", retried}},
                   fmt::format("Made {} ready.", count_of(retried, "failed job")));
  }
}

void flush(Context& context) {
  std::vector<FlushTarget> plan;
  std::uint64_t count = 0;
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    for (const std::string& tube : tubes) {
      for (const State state : context.given.states) {
        if (FlushTarget target = find_target(context, server, tube, state); target.count > 0) {
          count += target.count;
          plan.push_back(std::move(target));
        }
      }
    }
  });
  const client::Deadline counted = client::Clock::now();
  const bool asks = !context.given.yes && (count > 0 || ::isatty(STDIN_FILENO) != 1);
  if (asks && (count > 0 || context.exit() == Exit::success)) {
    confirm(context, count);
  }
  std::uint64_t deleted = 0;
  context.for_each_server([&](Client& server) {
    for (const FlushTarget& target : plan) {
      const auto since = std::chrono::floor<Millis>(client::Clock::now() - counted);
      if (target.server == &server) {
        deleted += flush_target(target, context.given.older_than, asks ? since : Millis(0));
      }
    }
  });
  if (deleted > 0 || context.exit() == Exit::success) {
    context.report({{"deleted", deleted}},
                   fmt::format("Deleted {}.", count_of(deleted, noun_for(context.given.states))));
  }
}

}  // namespace haricot::command
