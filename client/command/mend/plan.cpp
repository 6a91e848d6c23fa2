#include "client/command/mend/plan.hpp"

#include <array>
#include <cstdio>
#include <set>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/input.hpp"
#include "client/command/base/missing_tubes.hpp"
#include "client/selection.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

JobSelection selection_of(const Context& context) {
  const Invocation& given = context.given;
  const JobScope scope =
      given.states.size() == 1 ? client::scope_of(given.states.front()) : JobScope::not_reserved;
  return {context.tube_or_every(), scope, given.filter, given.older_than};
}

bool user_agrees(std::string question) {
  question.front() = static_cast<char>(question.front() - 'a' + 'A');
  print_to_stderr(question + "? [y/N] ");
  std::array<char, 80> typed{};
  const bool answered = std::fgets(typed.data(), typed.size(), stdin) != nullptr;
  const std::string answer = protocol::lowered(client::trimmed(answered ? typed.data() : ""));
  return answer == "y" || answer == "yes";
}

/// Nothing if the reply was lost.
std::optional<std::uint64_t> run_step(Context& context, const Plan::Step& step, Limit limit) {
  try {
    return step.run(limit);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::connection_lost && error.kind() != Error::Kind::bad_reply) {
      throw;
    }
    context.complain(explain(error));
    say(fmt::format("some or all of the jobs on {} may have been changed", step.server->address()));
    return std::nullopt;
  }
}

}  // namespace

void Plan::add_selected(std::string_view feature, const Change& change) {
  context_.for_each_share([&](Client& server, const Tubes& tubes) {
    require_newer_server(server, feature);
    warn_of_missing_tubes(context_, server, tubes);
    JobSelection selection = selection_of(context_);
    std::optional<std::uint64_t> count;
    // The count is a scan of its own, and only the question needs it.
    if (!context_.given.yes) {
      selection.mark = server.mark();
      const JobCount counted = server.count_jobs(selection);
      warn_of_unread_bodies(counted.too_large);
      count = counted.count;
    }
    add({&server, count,
         [change, selection, &server](Limit limit) { return change(server, selection, limit); }});
  });
}

void Plan::confirm(const Wording& wording) const {
  const Invocation& given = context_.given;
  std::uint64_t count = 0;
  for (const Step& step : steps_) {
    count += step.count.value_or(0);
  }
  const bool can_ask = input_is_terminal();
  if (given.yes || (count == 0 && (can_ask || context_.exit() != Exit::success))) {
    return;
  }
  const std::string what =
      fmt::format("{} {}{} {} {}{}", wording.verb,
                  given.limit && *given.limit < count ? fmt::format("{} of ", *given.limit) : "",
                  count_in_states(given, count), wording.preposition,
                  given.tubes.empty() ? "all tubes" : given.tubes.front(), wording.rest);
  if (!can_ask) {
    throw Failure(Exit::usage, "there is no terminal to ask on; add --yes to " + what);
  }
  if (!user_agrees(what)) {
    throw Failure(Exit::failure, "nothing was " + wording.participle);
  }
}

std::uint64_t Plan::run() {
  Limit left = context_.given.limit;
  std::uint64_t changed = 0;
  std::set<const Client*> lost;
  for (const Step& step : steps_) {
    if (step.count == 0U || left == 0U || lost.contains(step.server)) {
      continue;
    }
    std::optional<std::uint64_t> done = 0;
    if (!context_.attempt([&] { done = run_step(context_, step, left); }) || !done) {
      lost.insert(step.server);
    }
    changed += done.value_or(0);
    if (left) {
      // A step whose reply was lost may have used up the limit.
      *left -= std::min(*left, done.value_or(*left));
    }
  }
  has_changed_ = changed > 0;
  return changed;
}

std::string count_in_states(const Invocation& given, std::uint64_t count) {
  if (given.states.size() > 1) {
    return count_of(count, "job");
  }
  const State state = given.states.front();
  return count_of(
      count, fmt::format("{} job", state == State::buried ? "failed" : client::name_of(state)));
}

}  // namespace haricot::command
