// What producers do: choose a tube, and put jobs.
#include "server/commands/handlers.hpp"
#include "server/process/memory.hpp"

namespace haricot::server::handlers {
namespace {

Result insert(const Request& request, storage::JobImage image,
              const storage::FinishedJob* rerun = nullptr) {
  Context& context = request.context;
  context.note_producer(request.caller);
  const std::string_view tube = image.tube.empty() ? request.client.used->name : image.tube;
  // Not even a key counts, since its job may yet be discarded.
  if (request.queue.suspension().restoring()) {
    return Refusal::restoring;
  }
  // A producer that repeats a put must learn that it went in, even where a new one would not.
  if (const auto* twin = image.key.empty() ? nullptr : request.queue.find_keyed(tube, image.key)) {
    return result::Number{Status::exists, number(twin->id())};
  }
  if (request.queue.draining()) {
    return Refusal::draining;
  }
  if (const std::optional<Result> obstacle = request.obstacle_to_memory(
          storage::Job::largest_block(image.body.size()) + image.error.size(), rerun)) {
    return *obstacle;
  }
  if (!image.tube.empty() && request.context.exceeds_max_tubes(tube)) {
    return refuse(context, Refusal::max_tubes, tube);
  }
  image.shared_body = request.block_for(image.body);
  const storage::PutResult put = request.queue.put(request.client, image);
  if (put.verdict != storage::Verdict::done) {
    return request.not_done(put.verdict, Refusal::max_jobs, tube);
  }
  return result::Number{Status::inserted, number(put.id)};
}

}  // namespace

std::optional<Result> Request::obstacle_to_memory(std::size_t size,
                                                  const storage::FinishedJob* rerun) const {
  if (const auto admission =
          caller.body.bytes ? storage::Admission::granted : context.admit_to_memory(size, rerun);
      admission != storage::Admission::granted) {
    return admission == storage::Admission::later ? Result(Pending::no_memory_yet)
                                                  : refuse(context, Refusal::max_memory);
  }
  if (!regain_ballast()) {
    context.warn(Warning::memory, "out of memory: puts are refused until jobs have been deleted");
    return Refusal::out_of_memory;
  }
  return std::nullopt;
}

const storage::SharedBody* Request::block_for(std::string_view body) const {
  if (body.size() < storage::Job::shared_body_size) {
    return nullptr;
  }
  if (!caller.body.bytes) {
    caller.body = storage::SharedBody::copy_of(body);
  }
  return &caller.body;
}

Result put(const Request& request) {
  const protocol::Command& command = request.command;
  return insert(request, {.ttr = storage::Seconds(command.ttr),
                          .status = {.priority = storage::Priority{command.pri},
                                     .delay = storage::Seconds(command.delay)},
                          .body = command.body});
}

Result put_with(const Request& request) {
  using storage::JobState;
  const protocol::Options& given = request.options();
  const storage::RetryRule& rule = given.settings.values.rule;
  return insert(request, {.ttr = given.ttr,
                          .status = {.state = given.buried ? JobState::buried : JobState::ready,
                                     .priority = storage::Priority{given.pri},
                                     .delay = given.delay,
                                     .counters = {.attempts = given.attempts}},
                          .tube = given.tube,
                          .key = given.key,
                          .lane = given.lane,
                          .error = request.command.error,
                          .body = request.command.body,
                          .rule = rule.empty() ? nullptr : &rule});
}

Result rerun_job(const Request& request) {
  const storage::FinishedJob* finished = request.finished();
  if (finished == nullptr || finished->body_is_lost()) {
    return finished == nullptr ? Status::not_found : Status::internal_error;
  }
  return insert(request, finished->image_for_rerun(), finished);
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
