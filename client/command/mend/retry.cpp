// `haricot retry --all`.
#include <fmt/format.h>

#include "client/command/base/history.hpp"
#include "client/command/base/missing_tubes.hpp"
#include "client/command/mend/commands.hpp"
#include "client/command/mend/each_first.hpp"
#include "client/command/mend/leftovers.hpp"
#include "client/command/mend/plan.hpp"

namespace haricot::command {
namespace {

/// With the commands that every server has.
std::uint64_t kick_whole_tube(Client& server, const std::string& tube, Limit limit) {
  if (server.is_haricot()) {
    return server.kick_tube(tube, State::buried, limit).value_or(0);
  }
  const std::uint64_t most =
      std::min(count_now(server, tube, State::buried), limit.value_or(UINT64_MAX));
  return change_each_first(server, tube, State::buried, &Client::kick_job, most);
}

class Retries {
 public:
  explicit Retries(Context& context) : context_(context) {}

  void run() {
    context_.for_each_share([&](Client& server, const Tubes& tubes) { plan_share(server, tubes); });
    const std::uint64_t kicked = plan_.run() - rerun_;
    if (!plan_.has_result() && leftovers_.empty()) {
      return;
    }
    const std::string text = fmt::format("Made {} ready", count_of(kicked, "failed job"));
    if (!context_.given.history) {
      return context_.report({{"retried", kicked}}, text + ".");
    }
    context_.report(leftovers_.after({{"retried", kicked}, {"rerun", rerun_}}),
                    fmt::format("{}, and put {} again.", text, count_of(rerun_, "finished job")));
  }

 private:
  void plan_share(Client& server, const Tubes& tubes) {
    const Invocation& given = context_.given;
    warn_of_missing_tubes(context_, server, tubes);
    if (!given.history && given.filter == JobFilter{}) {
      for (const std::string& tube : tubes) {
        plan_.add(
            {&server, {}, [&, tube](Limit most) { return kick_whole_tube(server, tube, most); }});
      }
      return;
    }
    require_newer_server(server, given.history ? "history" : "a filter");
    // Without a mark, a kicked job that fails again at once would also be put again from the
    // history.
    JobSelection jobs{context_.tube_or_every(), JobScope::buried, given.filter, {}, server.mark()};
    plan_.add({&server, {}, [&, jobs](Limit most) { return server.kick_jobs(jobs, most); }});
    if (given.history) {
      jobs.scope = JobScope::finished;
      plan_.add({&server, {}, [&, jobs](Limit most) { return rerun(server, jobs, most); }});
    }
  }

  std::uint64_t rerun(Client& server, const JobSelection& jobs, Limit most) {
    const BulkResult result = server.rerun_jobs(jobs, most);
    if (result.count == 0) {
      warn_if_history_is_off(context_, server);
    }
    rerun_ += result.count;
    return leftovers_.note(server, result);
  }

  Context& context_;
  Plan plan_{context_};
  Leftovers leftovers_{context_, "was not put again", "its tube"};
  std::uint64_t rerun_ = 0;
};

}  // namespace

void retry_all(Context& context) {
  Retries(context).run();
}

}  // namespace haricot::command
