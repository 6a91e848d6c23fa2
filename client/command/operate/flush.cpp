// `haricot flush`. It counts, asks, and then deletes no job that came after the count.
#include <array>
#include <cstdio>
#include <map>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/operate/missing_tubes.hpp"
#include "client/command/operate/repair.hpp"
#include "client/connection.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

/// Some jobs of one server that have been counted, and the way to delete them.
struct Deletion {
  Client* server;
  std::uint64_t count = 0;
  /// Returns how many it deleted.
  std::function<std::uint64_t()> run;
};

bool has_terminal() {
  return ::isatty(STDIN_FILENO) == 1;
}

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
Deletion by_sweep(Context& context, Client& server, const std::string& tube,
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
  const auto run = [=, &server] {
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
Deletion by_id(Context& context, Client& server, const Tubes& tubes) {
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
  auto run = [&server, &given, moves = std::move(moves)] {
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
Deletion from_the_front(Client& server, const std::string& tube, State state) {
  const std::uint64_t count = count_in(server.stats_tube(tube).value_or(Stats{}), state);
  const auto run = [=, &server] {
    return change_each_first(server, tube, state, &Client::delete_job, count);
  };
  return {&server, count, run};
}

void plan_share(Context& context, Client& server, const Tubes& tubes, std::vector<Deletion>& plan) {
  const Invocation& given = context.given;
  const std::optional<Mark> mark = mark_of(server);
  const bool will_ask = !given.yes && has_terminal();
  if (!mark && (will_ask || (given.older_than.count() > 0 && !server.is_haricot()))) {
    plan.push_back(by_id(context, server, tubes));
    return;
  }
  for (const std::string& tube : tubes) {
    if (server.is_haricot()) {
      plan.push_back(by_sweep(context, server, tube, mark));
      continue;
    }
    for (const State state : given.states) {
      plan.push_back(from_the_front(server, tube, state));
    }
  }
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
  if (!has_terminal()) {
    throw Failure(Exit::usage,
                  fmt::format("there is no terminal to ask on; add --yes to delete {}", what));
  }
  std::fputs(fmt::format("Delete {}? [y/N] ", what).c_str(), stderr);
  std::array<char, 80> typed{};
  const bool answered = std::fgets(typed.data(), typed.size(), stdin) != nullptr;
  const std::string answer = protocol::lowered(client::trimmed(answered ? typed.data() : ""));
  if (answer != "y" && answer != "yes") {
    throw Failure(Exit::failure, "nothing was deleted");
  }
}

}  // namespace

void flush(Context& context) {
  std::vector<Deletion> plan;
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    warn_of_missing_tubes(context, server, tubes);
    plan_share(context, server, tubes, plan);
  });
  std::uint64_t count = 0;
  for (const Deletion& deletion : plan) {
    count += deletion.count;
  }
  if (!context.given.yes && (count > 0 || (!has_terminal() && context.exit() == Exit::success))) {
    confirm(context, count);
  }
  std::uint64_t deleted = 0;
  context.for_each_server([&](Client& server) {
    for (const Deletion& deletion : plan) {
      deleted += deletion.server == &server && deletion.count > 0 ? deletion.run() : 0;
    }
  });
  if (deleted > 0 || context.exit() == Exit::success) {
    context.report({{"deleted", deleted}},
                   fmt::format("Deleted {}.", count_of(deleted, noun_for(context.given.states))));
  }
}

}  // namespace haricot::command
