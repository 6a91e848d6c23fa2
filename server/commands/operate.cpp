// What operators do: change many jobs at once, pause and configure tubes, drain the server, and
// back it up.
#include "server/commands/handlers.hpp"

namespace haricot::server::handlers {
namespace {

using storage::JobState;
using storage::Mark;
using storage::Sweep;

Result begin_sweep(const Request& request, const Sweep::Plan& plan, const Mark& mark) {
  request.caller.sweep = std::make_unique<Sweep>(plan, mark);
  return continue_sweep(request.context, request.caller);
}

std::optional<Result> obstacle_to_sweep(const Request& request, Sweep::Action action) {
  const storage::Queue& queue = request.queue;
  if (action <= Sweep::Action::flush && request.command.tube != protocol::all_tubes &&
      request.tube() == nullptr) {
    return Status::not_found;
  }
  if (const std::string& to = request.options().to;
      action == Sweep::Action::move && request.context.exceeds_max_tubes(to)) {
    return refuse(request.context, Refusal::max_tubes, to);
  }
  if (action == Sweep::Action::rerun && (queue.draining() || queue.suspension().restoring())) {
    return queue.draining() ? Refusal::draining : Refusal::restoring;
  }
  return std::nullopt;
}

/// See `Sweep::Plan::scope`.
std::string scope_of(const Request& request, Sweep::Action action) {
  const protocol::Options& options = request.options();
  std::string scope = std::string(request.command.tube) + format_filter(options.filter);
  if (action == Sweep::Action::move) {
    scope += " to=" + options.to;
  } else if (action == Sweep::Action::set) {
    scope += " pri=" + std::to_string(options.pri);
  } else if (action == Sweep::Action::rerun && options.filter.outcome.empty()) {
    scope += " outcome=failed";
  }
  if (request.command.tube == protocol::all_tubes && !request.own_tubes().is_all()) {
    scope += " within=" + request.own_tubes().text();
  }
  return scope;
}

/// Whether a setting would be set that is not, or a backoff would have more steps.
bool takes_more_memory(const storage::TubeSettings& before, const storage::TubeSettings& after) {
  const auto steps = [](const storage::RetryRule& rule) {
    return rule.backoff ? rule.backoff->waits.size() : 0;
  };
  return (after.given() & ~before.given()).any() || steps(after.rule) > steps(before.rule);
}

bool has_memory_for_settings(const Request& request) {
  // An operator must be able to rein in the tube that has filled the memory.
  constexpr std::size_t always_configurable = 1000;
  const storage::Tube* tube = request.tube();
  const storage::Tubes& tubes = request.queue.tubes();
  const bool may_have_jobs =
      tube != nullptr ? tube->census.jobs > 0 : protocol::is_pattern(request.command.tube);
  return (may_have_jobs && tubes.configured() + tubes.patterns().size() < always_configurable) ||
         request.context.has_memory(sizeof(storage::Tube));
}

Result stored(const Request& request, storage::Verdict verdict, Status success) {
  const std::string_view name = request.command.tube;
  const Refusal limit =
      protocol::is_pattern(name) ? Refusal::max_patterns : Refusal::max_configured_tubes;
  return verdict == storage::Verdict::done ? success : request.not_done(verdict, limit, name);
}

}  // namespace

Result kick(const Request& request) {
  const storage::Tube& tube = *request.client.used;
  const bool can_kick_buried = tube.census.in(JobState::buried) > tube.census.lost;
  const JobState state = can_kick_buried ? JobState::buried : JobState::delayed;
  return begin_sweep(request, {Sweep::Action::kick, tube.name, {state}, request.command.count},
                     Mark::of(request.queue));
}

Result kick_job(const Request& request) {
  storage::Job* job = request.job();
  if (job == nullptr || job->body_is_lost() ||
      (job->state() != JobState::buried && job->state() != JobState::delayed)) {
    return Status::not_found;
  }
  request.queue.kick(*job);
  return Status::kicked;
}

Result sweep_tube(const Request& request, Sweep::Action action) {
  const protocol::Options& options = request.options();
  const std::optional<Mark> mark = request.mark();
  if (!mark) {
    return Status::unknown_mark;
  }
  if (const std::optional<Result> obstacle = obstacle_to_sweep(request, action)) {
    return *obstacle;
  }
  const bool is_rerun = action == Sweep::Action::rerun;
  return begin_sweep(request,
                     {action, scope_of(request, action),
                      states_of(is_rerun ? protocol::Choice::finished : request.command.choice),
                      options.limit.value_or(UINT64_MAX), options.older_than},
                     *mark);
}

Result pause_tube(const Request& request) {
  if (request.tube() == nullptr && !request.command.may_make_tube) {
    return Status::not_found;
  }
  if (request.context.exceeds_max_tubes(request.command.tube)) {
    return refuse(request.context, Refusal::max_tubes, request.command.tube);
  }
  const storage::Seconds length(request.command.delay);
  // The pause would keep an empty tube after its last client has gone.
  const storage::Tube* tube = request.tube();
  const bool keeps_tube = tube == nullptr || (tube->census.jobs == 0 && tube->plain());
  if (length > storage::Seconds(0) && keeps_tube &&
      !request.context.has_memory(sizeof(storage::Tube))) {
    return refuse(request.context, Refusal::max_memory);
  }
  return stored(request, request.queue.pause(request.command.tube, length), Status::paused);
}

Result pause_all(const Request& request) {
  storage::Queue& queue = request.queue;
  const storage::Seconds length(request.command.delay);
  const storage::Pause pause = storage::Pause::from(queue.now(), length);
  return stored(request, queue.suspend({pause, queue.suspension().restore}), Status::paused);
}

Result configure_tube(const Request& request) {
  const std::string_view name = request.command.tube;
  if (request.context.exceeds_max_tubes(name)) {
    return refuse(request.context, Refusal::max_tubes, name);
  }
  const storage::TubeSettings& before = *request.queue.tubes().stored(name).settings;
  const storage::TubeSettings settings = request.options().settings.applied_to(before);
  if (takes_more_memory(before, settings) && !has_memory_for_settings(request)) {
    return refuse(request.context, Refusal::max_memory);
  }
  return stored(request, request.queue.configure(name, settings), Status::configured);
}

Result drain(const Request& request) {
  request.context.set_draining(request.command.choice == protocol::Choice::on);
  return request.queue.draining() ? Status::draining : Status::accepting;
}

Result step_down(const Request& request) {
  Cluster* cluster = request.context.cluster();
  if (cluster == nullptr) {
    return Status::not_clustered;
  }
  return cluster->step_down() ? Status::stepped_down : Status::no_successor;
}

Result back_up_or_restore(const Request& request) {
  Backups* backups = request.context.backups();
  return backups != nullptr ? backups->run(request.command) : Status::unknown_command;
}

}  // namespace haricot::server::handlers
