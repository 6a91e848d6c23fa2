// What workers do: watch tubes, reserve jobs, and say how each attempt ended.
#include "server/commands/handlers.hpp"
#include "server/process/memory.hpp"

namespace haricot::server::handlers {
namespace {

using storage::Job;

/// So many are granted also past `--max-memory`, so that a new worker can drain the queue.
constexpr std::size_t watches_always_granted = 64;

bool has_memory_to_watch(const Request& request) {
  request.queue.begin_watching(request.client);
  const storage::Watches& watches = *request.client.watches;
  // One of them is `default`, which the client did not ask for.
  if (watches.size() <= watches_always_granted) {
    return true;
  }
  const storage::Tube* tube = request.tube();
  if (tube == nullptr) {
    return request.context.has_memory(sizeof(storage::Tube));
  }
  return watches.contains(*tube) || request.context.has_memory(sizeof(storage::Watch));
}

Result reserve_until(const Request& request, storage::TimePoint until) {
  request.context.note_worker(request.caller);
  const auto [job, hold_up] = request.queue.try_to_reserve(request.client);
  if (job != nullptr) {
    if (job->body_is_on_disk()) [[unlikely]] {
      storage::Queue::await_body(request.client, *job,
                                 request.caller.input_ended ? request.queue.now() : until);
      return Pending::waiting;
    }
    return result::Delivery{job};
  }
  if (hold_up != storage::Reserved::HoldUp::none) [[unlikely]] {
    return hold_up == storage::Reserved::HoldUp::room ? Pending::no_room_yet : Pending::unfinished;
  }
  if (request.queue.deadline_is_soon(request.client)) {
    return Status::deadline_soon;
  }
  if (until <= request.queue.now() || request.caller.input_ended) {
    return Status::timed_out;
  }
  request.queue.wait(request.client, until);
  return Pending::waiting;
}

Job* held_job(const Request& request) {
  Job* job = request.job();
  return job != nullptr && job->holder() == &request.client ? job : nullptr;
}

storage::Admission admit_error(const Request& request, const Job& job) {
  const std::string_view error = request.command.error;
  if (request.queue.awaits_room_to_note(job, error)) {
    return storage::Admission::later;
  }
  const storage::Admission admission = request.queue.admit_error(job, error);
  if (admission == storage::Admission::later ||
      (admission == storage::Admission::granted && regain_ballast() &&
       (error.size() <= job.error().size() || request.context.has_memory(error.size())))) {
    return admission;
  }
  request.context.warn(Warning::disk, "an error text was dropped for lack of room");
  return storage::Admission::refused;
}

std::optional<std::string_view> text_if(storage::Admission admission, const Request& request) {
  return admission == storage::Admission::granted ? std::optional(request.command.error)
                                                  : std::nullopt;
}

Result on_held_job(const Request& request, Status success, auto act) {
  Job* job = held_job(request);
  if (job == nullptr) {
    return Status::not_found;
  }
  act(*job);
  return success;
}

/// As `on_held_job`, but the note of the attempt may have to wait for room.
Result end_attempt(const Request& request, Status success, auto act) {
  const Job* job = held_job(request);
  return job != nullptr && request.queue.awaits_room_to_note(*job, "")
             ? Pending::no_room_yet
             : on_held_job(request, success, act);
}

}  // namespace

Result watch(const Request& request) {
  if (request.context.exceeds_max_tubes(request.command.tube)) {
    return refuse(request.context, Refusal::max_tubes, request.command.tube);
  }
  if (!has_memory_to_watch(request)) {
    return refuse(request.context, Refusal::max_memory);
  }
  request.queue.watch(request.client, request.command.tube);
  return result::Number{Status::watching, request.client.watches->size()};
}

Result ignore(const Request& request) {
  if (!request.queue.ignore(request.client, request.command.tube)) {
    return Status::not_ignored;
  }
  return result::Number{Status::watching, request.client.watches->size()};
}

Result list_watches(const Request& request) {
  request.queue.begin_watching(request.client);
  return result::WatchList{&request.client};
}

Result reserve(const Request& request) {
  return reserve_until(request, storage::never);
}

Result reserve_with_timeout(const Request& request) {
  return reserve_until(request, request.queue.now() + storage::Seconds(request.command.count));
}

Result reserve_job(const Request& request) {
  Job* job = request.job();
  if (job == nullptr || job->holder() != nullptr || job->is_expired(request.queue.now()) ||
      request.queue.suspension().restoring()) {
    return Status::not_found;
  }
  if (const std::optional<Result> obstacle = request.obstacle_to_body(*job)) {
    return *obstacle;
  }
  request.context.note_worker(request.caller);
  request.queue.reserve(request.client, *job);
  return result::Body{Status::reserved, job};
}

Result delete_job(const Request& request) {
  Job* job = request.job();
  if (job == nullptr || (job->holder() != nullptr && job->holder() != &request.client)) {
    return Status::not_found;
  }
  if (const std::optional<Pending> obstacle = request.obstacle_to_history(*job)) {
    return *obstacle;
  }
  request.queue.remove(*job);
  return Status::deleted;
}

Result release(const Request& request) {
  return end_attempt(request, Status::released, [&](Job& job) {
    request.queue.release(job, storage::Priority{request.command.pri},
                          storage::Seconds(request.command.delay));
  });
}

Result bury(const Request& request) {
  return end_attempt(request, Status::buried, [&](Job& job) {
    request.queue.bury(job, storage::Priority{request.command.pri});
  });
}

Result touch(const Request& request) {
  return on_held_job(request, Status::touched, [&](Job& job) { request.queue.touch(job); });
}

Result return_job(const Request& request) {
  return on_held_job(request, Status::returned, [&](Job& job) { request.queue.give_back(job); });
}

// The failure itself is never refused. Where its text has no room, the job keeps the old one.
Result fail(const Request& request) {
  Job* job = held_job(request);
  if (job == nullptr) {
    return Status::not_found;
  }
  const storage::Admission admission = admit_error(request, *job);
  if (admission == storage::Admission::later) {
    return Pending::no_room_yet;
  }
  const auto wait =
      request.queue.fail(*job, text_if(admission, request), request.options().settings.values.rule);
  if (!wait) {
    return Status::buried;
  }
  const auto seconds = std::chrono::ceil<storage::Seconds>(*wait).count();
  return result::Number{Status::retrying, static_cast<std::uint64_t>(seconds)};
}

Result report(const Request& request) {
  const protocol::Options& options = request.options();
  const storage::Report kind = options.retried ? storage::Report::retried : storage::Report::failed;
  const storage::JobId id{request.command.id};
  if (options.ran && request.queue.has_run_again(id, *options.ran)) {
    return Status::not_found;
  }
  Job* job = request.job();
  if (job == nullptr) {
    if (request.queue.awaits_room_to_amend(id, request.command.error)) {
      return Pending::no_room_yet;
    }
    const bool is_taken =
        request.queue.report_on_deleted(id, request.command.error, kind, options.tube);
    return is_taken ? Status::reported : Status::not_found;
  }
  if (!request.queue.takes_report(*job)) {
    return Status::not_found;
  }
  const storage::Admission admission = admit_error(request, *job);
  if (admission == storage::Admission::later) {
    return Pending::no_room_yet;
  }
  request.queue.report(*job, text_if(admission, request), kind);
  return Status::reported;
}

}  // namespace haricot::server::handlers
