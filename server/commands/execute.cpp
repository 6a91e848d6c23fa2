#include "server/commands/execute.hpp"

#include <fmt/format.h>

#include "server/commands/handlers.hpp"
#include "server/commands/rights.hpp"

namespace haricot::server {
namespace {

using protocol::Access;
using protocol::Verb;
using storage::JobState;

/// How many jobs a sweep takes before the other clients get their turn.
constexpr std::size_t sweep_steps_per_turn = 512;

bool has_room_for(Access access, const storage::Queue& queue) {
  switch (access) {
    case Access::remove:
      return queue.has_room(storage::Step::removal);
    case Access::reserve:
      return queue.has_room(storage::Step::reservation);
    case Access::change:
      return queue.has_room(storage::Step::other);
    default:
      return true;
  }
}

Result in_cluster(const handlers::Request& request, Result result) {
  return request.context.cluster() != nullptr ? result : protocol::Status::not_clustered;
}

Result dispatch(const handlers::Request& request) {
  using namespace handlers;
  // clang-format off
  switch (request.command.verb) {
    case Verb::put: return put(request);
    case Verb::peek: return peek(request);
    case Verb::peek_ready: return peek_first(request, JobState::ready);
    case Verb::peek_delayed: return peek_first(request, JobState::delayed);
    case Verb::peek_buried: return peek_first(request, JobState::buried);
    case Verb::reserve: return reserve(request);
    case Verb::reserve_with_timeout: return reserve_with_timeout(request);
    case Verb::delete_job: return delete_job(request);
    case Verb::release: return release(request);
    case Verb::use: return use(request);
    case Verb::watch: return watch(request);
    case Verb::ignore: return ignore(request);
    case Verb::bury: return bury(request);
    case Verb::kick: return kick(request);
    case Verb::touch: return touch(request);
    case Verb::stats: return result::ServerStats{&request.own_tubes()};
    case Verb::stats_job: return stats_job(request);
    case Verb::stats_tube: return stats_tube(request);
    case Verb::list_tubes: return result::TubeList{&request.own_tubes()};
    case Verb::list_tube_used: return result::UsedTube{request.client.used};
    case Verb::list_tubes_watched: return list_watches(request);
    case Verb::pause_tube: return pause_tube(request);
    case Verb::reserve_job: return reserve_job(request);
    case Verb::kick_job: return kick_job(request);
    case Verb::quit: return Pending::quitting;
    case Verb::configure_tube: return configure_tube(request);
    case Verb::put_with: return put_with(request);
    case Verb::fail: return fail(request);
    case Verb::return_job: return return_job(request);
    case Verb::peek_error: return peek_error(request);
    case Verb::list_jobs: return list_jobs(request);
    case Verb::kick_tube: return sweep_tube(request, storage::Sweep::Action::kick);
    case Verb::flush_tube: return sweep_tube(request, storage::Sweep::Action::flush);
    case Verb::drain: return drain(request);
    case Verb::help: return result::Help{protocol::find_command(request.command.name)};
    case Verb::mark: return result::NewMark{};
    case Verb::stats_cluster: return in_cluster(request, result::ClusterStats{});
    case Verb::stats_etcd: return in_cluster(request, result::EtcdStats{});
    case Verb::step_down: return step_down(request);
    case Verb::pause_all: return pause_all(request);
    case Verb::backup_begin:
    case Verb::backup_read:
    case Verb::backup_end:
    case Verb::restore_begin:
    case Verb::restore_write:
    case Verb::restore_end:
    case Verb::restore_abandon: return back_up_or_restore(request);
    case Verb::find_jobs:
    case Verb::count_jobs: return search(request);
    case Verb::show_job: return show_job(request);
    case Verb::peek_finished: return peek_finished(request);
    case Verb::report: return report(request);
    case Verb::edit_job: return edit_job(request);
    case Verb::move_job: return move_job(request);
    case Verb::set_job: return set_job(request);
    case Verb::rerun_job: return rerun_job(request);
    case Verb::move_jobs: return sweep_tube(request, storage::Sweep::Action::move);
    case Verb::set_jobs: return sweep_tube(request, storage::Sweep::Action::set);
    case Verb::rerun_jobs: return sweep_tube(request, storage::Sweep::Action::rerun);
    case Verb::force_release: return force_release(request);
    case Verb::force_delete: return force_delete(request);
    case Verb::list_connections: return list_connections(request);
    case Verb::close_connection: return close_connection(request);
    case Verb::show_settings: return result::Settings{request.command.tube};
    case Verb::list_patterns: return list_patterns(request);
    case Verb::list_lanes: return list_lanes(request);
    case Verb::add_schedule: return add_schedule(request);
    case Verb::show_schedule: return show_schedule(request);
    case Verb::list_schedules: return list_schedules(request);
    case Verb::peek_schedule: return peek_schedule(request);
    case Verb::remove_schedule: return remove_schedule(request);
    case Verb::pause_schedule: return pause_schedule(request, true);
    case Verb::resume_schedule: return pause_schedule(request, false);
    case Verb::run_schedule: return run_schedule(request);
    case Verb::show_group: return show_group(request);
    case Verb::list_groups: return list_groups(request);
    case Verb::list_keys: return list_keys(request);
    case Verb::keep_key: return keep_key(request);
    case Verb::free_key: return free_key(request);
  }
  // clang-format on
  return Status::unknown_command;
}

Result dispatch_or_refuse(const handlers::Request& request) {
  if (!has_room_for(protocol::row_of(request.command.verb).access, request.queue)) {
    return Pending::no_room_yet;
  }
  try {
    return dispatch(request);
  } catch (const std::bad_alloc&) {
    request.caller.search.reset();
    return refuse(request.context, Refusal::out_of_memory);
  }
}

// It is checked at each try, so a search that is under way ends when a reload takes its right away.
// One of `*` keeps the tubes that it began with.
[[gnu::noinline]] Result dispatch_by_rights(const handlers::Request& request) {
  const protocol::Command& command = request.command;
  if (const auto refusal = refusal_by_rights(command, request.context, request.caller)) {
    request.caller.search.reset();
    return *refusal;
  }
  const Permit* permit = request.context.permit_of(request.caller);
  const bool is_logged = permit != nullptr && is_operators_change(command, *permit, request.queue);
  const Result result = dispatch_or_refuse(request);
  if (is_logged) {
    log_change(command, *permit, result);
  }
  return result;
}

}  // namespace

Result execute(const protocol::Command& command, Context& context, Caller& caller) {
  const handlers::Request request{command, context, caller, context.queue(), caller.client};
  const bool is_limited = context.permit_of(caller) != nullptr || caller.use_was_refused;
  Result result = is_limited ? dispatch_by_rights(request) : dispatch_or_refuse(request);
  if (!must_retry(result)) {
    caller.drop_body();
    context.count_command(command.verb);
  }
  if (const auto* refusal = std::get_if<Refusal>(&result);
      refusal != nullptr && !is_draining(*refusal) &&
      (command.verb == Verb::put || command.verb == Verb::put_with)) {
    context.count_refused_put();
  }
  return result;
}

Result continue_sweep(Context& context, Caller& caller) {
  using storage::Sweep;
  bool has_run_out_of_memory = false;
  try {
    if (!caller.sweep->run(
            context.queue(), sweep_steps_per_turn,
            {std::bind_front(&Context::admit_to_memory, &context), context.limits().max_tubes})) {
      return Pending::sweeping;
    }
  } catch (const std::bad_alloc&) {
    context.warn(Warning::memory, "out of memory: a change to many jobs was cut short");
    has_run_out_of_memory = true;
  }
  const std::unique_ptr<Sweep> sweep = std::move(caller.sweep);
  if (const Sweep::Action action = sweep->action(); action <= Sweep::Action::flush) {
    using enum protocol::Status;
    return result::Swept{{action == Sweep::Action::kick ? kicked : flushed, sweep->count()}};
  }
  Sweep::Outcome& outcome = context.last_answer.outcome = sweep->take_outcome();
  outcome.stopped = has_run_out_of_memory ? Sweep::Obstacle::memory : outcome.stopped;
  return result::Repaired{&outcome};
}

Refusal refuse(Context& context, Refusal cause, std::string_view tube) {
  switch (cause) {
    case Refusal::draining:
    case Refusal::restoring:
      break;
    case Refusal::max_memory:
      context.warn(Warning::memory, at_max_memory);
      break;
    case Refusal::out_of_memory:
      context.warn(Warning::memory, "out of memory: a request was refused");
      break;
    case Refusal::disk_full:
      context.warn(Warning::disk,
                   "the binlog's disk is full: puts and settings are refused until there is room");
      break;
    case Refusal::max_disk:
      context.warn(
          Warning::disk,
          "--max-disk is reached: puts and settings are refused until jobs have been deleted");
      break;
    case Refusal::cluster_max_bytes:
      context.warn(Warning::disk,
                   "--cluster-max-bytes is reached: puts are refused until jobs have been deleted");
      break;
    case Refusal::max_tubes:
      context.count_refused_tube();
      context.warn(Warning::tubes,
                   fmt::format("tube {} was refused: --max-tubes is reached", tube));
      break;
    case Refusal::max_jobs:
    case Refusal::max_bytes:
      context.warn(Warning::tube_limit,
                   fmt::format("a put was refused: tube {} has its {}", tube,
                               cause == Refusal::max_jobs ? "max-jobs" : "max-bytes"));
      break;
    case Refusal::max_patterns:
      context.warn(Warning::tube_limit,
                   fmt::format("settings were refused: {} patterns have some already",
                               storage::max_patterns));
      break;
    case Refusal::max_schedules:
      context.warn(Warning::tube_limit, fmt::format("a schedule was refused: there are {} already",
                                                    storage::max_schedules));
      break;
    case Refusal::max_configured_tubes:
      context.warn(Warning::tube_limit,
                   fmt::format("settings were refused: {} tubes have some already",
                               storage::max_configured_tubes));
      break;
  }
  return cause;
}

Result not_done(Context& context, storage::Verdict verdict, Refusal limit, std::string_view name) {
  switch (verdict) {
    case storage::Verdict::over_limit:
      return refuse(context, limit, name);
    case storage::Verdict::over_max_bytes:
      return refuse(context, Refusal::max_bytes, name);
    case storage::Verdict::no_room:
      return refuse(context, context.lack_of_room());
    case storage::Verdict::later:
    case storage::Verdict::done:
      break;
  }
  return Pending::no_room_yet;
}

std::string_view name_of(Refusal refusal) {
  constexpr auto names = std::to_array<std::string_view>(
      {"draining", "max-memory", "out-of-memory", "disk-full", "max-tubes", "max-jobs",
       "max-configured-tubes", "cluster-max-bytes", "restoring", "max-disk", "max-bytes",
       "max-patterns", "max-schedules"});
  static_assert(names.size() == static_cast<std::size_t>(Refusal::max_schedules) + 1);
  const auto index = static_cast<std::size_t>(refusal);
  return index < names.size() ? names[index] : "unknown";
}

}  // namespace haricot::server
