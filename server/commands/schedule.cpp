// What operators do with schedules.
#include "server/commands/handlers.hpp"
#include "server/commands/scheduler.hpp"
#include "server/commands/timing.hpp"

namespace haricot::server::handlers {
namespace {

Result on_schedule(const Request& request, auto act) {
  const storage::Schedule* schedule = request.queue.schedules().find(request.command.name);
  return schedule != nullptr ? Result(act(*schedule)) : Status::not_found;
}

}  // namespace

Result add_schedule(const Request& request) {
  protocol::Options options = request.options();
  options.tube = options.tube.empty() ? request.client.used->name : options.tube;
  return define_schedule(request.context, request.command.name, std::move(options),
                         request.command.body);
}

Result show_schedule(const Request& request) {
  return on_schedule(request,
                     [](const auto& schedule) { return result::ScheduleShown{&schedule}; });
}

Result peek_schedule(const Request& request) {
  return on_schedule(request, [](const auto& schedule) { return result::ScheduleBody{&schedule}; });
}

Result list_schedules(const Request& request) {
  if (request.page_size() == 0) {
    return Status::bad_format;
  }
  return result::ScheduleList{&request.own_tubes(), &request.options().cursor, request.page_size()};
}

Result remove_schedule(const Request& request) {
  const bool only_from_config = request.command.options && request.options().is_from_config;
  return on_schedule(request, [&](const storage::Schedule& schedule) -> Result {
    if (only_from_config && !Timing(schedule.timing).options().is_from_config) {
      return Status::not_found;
    }
    const storage::Verdict verdict =
        request.queue.store(storage::ScheduleChanged{request.command.name});
    return verdict == storage::Verdict::done ? Result(Status::deleted) : Pending::no_room_yet;
  });
}

Result pause_schedule(const Request& request, bool pauses) {
  return on_schedule(request, [&](const storage::Schedule& schedule) {
    if (storage::ScheduleProgress progress = schedule.progress; progress.is_paused != pauses) {
      const storage::WallTime from = std::max(request.context.wall_time(), progress.last);
      progress.next = Timing(schedule.timing).next_after(from).value_or(from);
      progress.is_paused = pauses;
      request.queue.advance_schedule({schedule.name, progress});
    }
    return pauses ? Status::paused : Status::resumed;
  });
}

Result run_schedule(const Request& request) {
  return on_schedule(request, [&](const storage::Schedule& schedule) {
    return put_scheduled(request.context, schedule, {schedule.name, schedule.progress});
  });
}

}  // namespace haricot::server::handlers
