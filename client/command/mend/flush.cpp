// `haricot flush`. With a filter or a limit, the server selects the jobs. Without, it uses what
// each server has, down to beanstalkd.
#include <map>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/input.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/missing_tubes.hpp"
#include "client/command/mend/commands.hpp"
#include "client/command/mend/each_first.hpp"
#include "client/command/mend/plan.hpp"
#include "client/connection.hpp"

namespace haricot::command {
namespace {

bool is_old_enough(const Stats& job, Millis age) {
  const std::uint64_t failed_at = job.text("state") == "buried" ? figure(job, "failed-at") : 0;
  const std::uint64_t now = std::max(unix_now(), failed_at);
  return std::chrono::seconds(failed_at > 0 ? now - failed_at : figure(job, "age")) >= age;
}

/// Nothing from beanstalkd, or from a Haricot that is too old to have marks.
std::optional<Mark> mark_of(Client& server) {
  try {
    return server.mark();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::unsupported) {
      throw;
    }
    return std::nullopt;
  }
}

/// One `flush-tube`. The mark must be from before this count.
Plan::Step by_sweep(Context& context, Client& server, const std::string& tube,
                    const std::optional<Mark>& mark) {
  const Invocation& given = context.given;
  Millis age = given.older_than;
  std::uint64_t count = 0;
  // The server selects the old jobs itself, so they are listed only for the question to the user.
  if (age.count() > 0 && !given.yes) {
    // A listing has whole seconds, and the server must not take jobs that it left out.
    age = std::chrono::ceil<std::chrono::seconds>(age);
    for_each_job(context, server, {tube}, given.states,
                 [&](const Stats& job) { count += is_old_enough(job, age) ? 1 : 0; });
  } else {
    const Stats stats = server.stats_tube(tube).value_or(Stats{});
    for (const State state : given.states) {
      count += count_in(stats, state);
    }
  }
  const auto state = given.states.size() == 1 ? std::optional(given.states.front()) : std::nullopt;
  const auto run = [=, &server](Limit /*none*/) {
    return mark ? server.flush_tube_at(*mark, tube, state, age).value_or(0)
                : server.flush_tube(tube, state, age).value_or(0);
  };
  return {&server, count, run};
}

/// It grows whenever a job leaves its state, except by the end of a delay.
std::uint64_t moves_of(const Stats& job) {
  return figure(job, "reserves") + figure(job, "kicks");
}

bool delete_if_it_stayed(Client& server, JobId id, std::uint64_t moves,
                         const std::vector<State>& states) {
  const std::optional<Stats> job = server.stats_job(id);
  return job && moves_of(*job) == moves &&
         std::ranges::count(states, client::find_state(job->text("state"))) > 0 &&
         server.delete_job(id);
}

/// For a server without marks: notes each job now, and looks at it again before deleting it.
Plan::Step by_id(Context& context, Client& server, const Tubes& tubes) {
  const Invocation& given = context.given;
  if (given.older_than.count() > 0 && std::ranges::count(given.states, State::buried) > 0) {
    client::Connection::of(server).require_haricot("knowing when a job failed");
  }
  std::map<JobId, std::uint64_t> moves;
  for_each_job(context, server, tubes, given.states, [&](const Stats& job) {
    if (is_old_enough(job, given.older_than)) {
      moves[id_of(job)] = moves_of(job);
    }
  });
  const std::uint64_t count = moves.size();
  auto run = [&server, &given, moves = std::move(moves)](Limit /*none*/) {
    Progress progress("jobs done");
    std::uint64_t deleted = 0;
    for (const auto& job : moves) {
      deleted += delete_if_it_stayed(server, job.first, job.second, given.states) ? 1 : 0;
      progress.advance();
    }
    return deleted;
  };
  return {&server, count, std::move(run)};
}

/// For beanstalkd when nobody is asked. It needs no search for ids.
Plan::Step from_the_front(Client& server, const std::string& tube, State state) {
  const std::uint64_t count = count_now(server, tube, state);
  const auto run = [=, &server](Limit /*none*/) {
    return change_each_first(server, tube, state, &Client::delete_job, count);
  };
  return {&server, count, run};
}

void plan_flush(Context& context, Client& server, const Tubes& tubes, Plan& plan) {
  const Invocation& given = context.given;
  const std::optional<Mark> mark = mark_of(server);
  const bool will_ask = !given.yes && input_is_terminal();
  if (!mark && (will_ask || (given.older_than.count() > 0 && !server.is_haricot()))) {
    plan.add(by_id(context, server, tubes));
    return;
  }
  for (const std::string& tube : tubes) {
    if (server.is_haricot()) {
      plan.add(by_sweep(context, server, tube, mark));
      continue;
    }
    for (const State state : given.states) {
      plan.add(from_the_front(server, tube, state));
    }
  }
}

}  // namespace

void flush(Context& context) {
  const Invocation& given = context.given;
  Plan plan(context);
  if (given.filter != JobFilter{} || given.limit) {
    plan.add_selected("a filter or a limit", &Client::flush_jobs);
  } else {
    context.for_each_share([&](Client& server, const Tubes& tubes) {
      warn_of_missing_tubes(context, server, tubes);
      plan_flush(context, server, tubes, plan);
    });
  }
  plan.confirm({"delete", "deleted"});
  const std::uint64_t deleted = plan.run();
  if (plan.has_result()) {
    context.report({{"deleted", deleted}},
                   fmt::format("Deleted {}.", count_in_states(given, deleted)));
  }
}

}  // namespace haricot::command
