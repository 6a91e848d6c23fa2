// What producers do: choose a tube, and put jobs.
#include "server/commands/handlers.hpp"

namespace haricot::server::handlers {

// Classic clients know only one word for a put that has gone in.
Result put(const Request& request) {
  const protocol::Command& command = request.command;
  Insertion job{{.ttr = storage::Seconds(command.ttr),
                 .status = {.priority = storage::Priority{command.pri},
                            .delay = storage::Seconds(command.delay)},
                 .body = command.body}};
  Result result = insert(request.context, &request.caller, job);
  if (auto* id = std::get_if<result::Number>(&result)) {
    id->status = Status::inserted;
  }
  return result;
}

Result put_with(const Request& request) {
  Insertion job = Insertion::of(request.options(), request.command.body, request.queue.now());
  job.image.error = request.command.error;
  Result result = insert(request.context, &request.caller, job);
  // Older clients do not know `REPLACED`, so only a put that asks to replace is told that.
  if (auto* id = std::get_if<result::Number>(&result);
      id != nullptr && id->status == Status::replaced && !job.on_duplicate) {
    id->status = Status::exists;
  }
  return result;
}

Result rerun_job(const Request& request) {
  const storage::FinishedJob* finished = request.finished();
  if (finished == nullptr || finished->body_is_lost()) {
    return finished == nullptr ? Status::not_found : Status::internal_error;
  }
  Insertion job{.image = finished->image_for_rerun(), .rerun = finished};
  return insert(request.context, &request.caller, job);
}

Result use(const Request& request) {
  if (request.context.exceeds_max_tubes(request.command.tube)) {
    return refuse(request.context, Refusal::max_tubes, request.command.tube);
  }
  request.queue.use(request.client, request.command.tube);
  request.caller.use_was_refused = false;
  return result::UsedTube{request.client.used};
}

}  // namespace haricot::server::handlers
