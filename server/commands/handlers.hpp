// A handler for each command, in a file for each kind of user. `execute` has checked for rights
// and for room.
#pragma once

#include "server/commands/insert.hpp"

namespace haricot::server::handlers {

using protocol::Status;

/// What a handler is given.
struct Request {
  const protocol::Command& command;
  Context& context;
  Caller& caller;
  storage::Queue& queue;
  storage::Client& client;

  const protocol::Options& options() const { return *command.options; }
  const protocol::TubeSet& own_tubes() const { return tubes_of(context.permit_of(caller)); }
  /// These are null if the command names none that exists.
  storage::Job* job() const { return queue.find_job(storage::JobId{command.id}); }
  const storage::Tube* tube() const { return queue.find_tube(command.tube); }
  storage::FinishedJob* finished() const {
    return queue.history().find(storage::JobId{command.id});
  }

  /// What keeps a reply from having this job's body now, if anything does.
  std::optional<Result> obstacle_to_body(storage::Job& of) const {
    if (of.body_is_on_disk()) {
      queue.fetch_body(of, storage::Queue::Along::same_tube_and_state);
      return Pending::no_body_yet;
    }
    return of.body_is_lost() ? std::optional<Result>(Status::internal_error) : std::nullopt;
  }

  /// Why the job must wait to be removed, if the history is to have it.
  std::optional<Pending> obstacle_to_history(storage::Job& of) const {
    if (of.body_is_on_disk() && queue.history_wants_body(of)) [[unlikely]] {
      queue.fetch_bodies(std::array{&of});
      return Pending::no_body_yet;
    }
    return queue.awaits_room_to_finish(of) ? std::optional(Pending::no_room_yet) : std::nullopt;
  }

  /// The moment that `mark=` names, or without that the present. Nothing for an unknown mark.
  std::optional<storage::Mark> mark() const {
    return options().mark ? context.marks().read(*options().mark) : storage::Mark::of(queue);
  }

  /// 0 if `limit=` is out of range.
  std::uint32_t page_size() const {
    const std::uint64_t limit = options().limit.value_or(default_page_size);
    return limit <= max_page_size ? static_cast<std::uint32_t>(limit) : 0;
  }

  Result not_done(storage::Verdict verdict, Refusal limit, std::string_view name) const {
    return server::not_done(context, verdict, limit, name);
  }
};

// produce.cpp
Result put(const Request& request);
Result put_with(const Request& request);
Result rerun_job(const Request& request);
Result use(const Request& request);

// work.cpp
Result watch(const Request& request);
Result ignore(const Request& request);
Result list_watches(const Request& request);
Result reserve(const Request& request);
Result reserve_with_timeout(const Request& request);
Result reserve_job(const Request& request);
Result delete_job(const Request& request);
Result release(const Request& request);
Result bury(const Request& request);
Result touch(const Request& request);
Result return_job(const Request& request);
Result fail(const Request& request);
Result report(const Request& request);

// inspect.cpp
Result peek(const Request& request);
Result peek_first(const Request& request, storage::JobState state);
Result peek_error(const Request& request);
Result stats_job(const Request& request);
Result stats_tube(const Request& request);
Result list_jobs(const Request& request);
Result search(const Request& request);
Result show_job(const Request& request);
Result peek_finished(const Request& request);
Result list_connections(const Request& request);
Result list_patterns(const Request& request);
Result list_lanes(const Request& request);
Result show_group(const Request& request);
Result list_groups(const Request& request);
Result list_keys(const Request& request);

// operate.cpp
Result kick(const Request& request);
Result kick_job(const Request& request);
Result sweep_tube(const Request& request, storage::Sweep::Action action);
Result pause_tube(const Request& request);
Result pause_all(const Request& request);
Result configure_tube(const Request& request);
Result drain(const Request& request);
Result step_down(const Request& request);
Result back_up_or_restore(const Request& request);

// repair.cpp
Result edit_job(const Request& request);
Result move_job(const Request& request);
Result set_job(const Request& request);
Result force_release(const Request& request);
Result force_delete(const Request& request);
Result close_connection(const Request& request);
Result keep_key(const Request& request);
Result free_key(const Request& request);

// schedule.cpp
Result add_schedule(const Request& request);
Result show_schedule(const Request& request);
Result list_schedules(const Request& request);
Result peek_schedule(const Request& request);
Result remove_schedule(const Request& request);
Result pause_schedule(const Request& request, bool pauses);
Result run_schedule(const Request& request);

}  // namespace haricot::server::handlers
