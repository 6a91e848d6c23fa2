// What operators do to one job, one key or one connection.
#include <spdlog/spdlog.h>

#include "server/commands/handlers.hpp"
#include "storage/twin.hpp"

namespace haricot::server::handlers {
namespace {

storage::Job* unheld_job(const Request& request) {
  storage::Job* job = request.job();
  return job != nullptr && job->holder() == nullptr ? job : nullptr;
}

}  // namespace

// A body that is no larger needs no admission, so that a full server can still be mended.
Result edit_job(const Request& request) {
  storage::Job* job = unheld_job(request);
  if (job == nullptr) {
    return Status::not_found;
  }
  const std::string_view body = request.command.body;
  if (body.size() > job->body_size() || job->body_is_on_disk()) {
    if (const auto obstacle = obstacle_to_memory(request.context, &request.caller,
                                                 storage::Job::largest_block(body.size()))) {
      return *obstacle;
    }
  }
  const storage::Verdict verdict = request.queue.edit(*job, body, block_for(request.caller, body));
  return verdict == storage::Verdict::done
             ? Status::edited
             : request.not_done(verdict, Refusal::max_jobs, job->tube().name);
}

Result move_job(const Request& request) {
  storage::Job* job = unheld_job(request);
  const std::string_view tube = request.command.tube;
  if (job == nullptr || job->tube().name == tube) {
    return job == nullptr ? Status::not_found : Status::moved;
  }
  if (const auto* twin =
          job->key().empty() ? nullptr : request.queue.find_keyed(tube, job->key())) {
    return result::Number{Status::exists, number(twin->id())};
  }
  if (request.context.exceeds_max_tubes(tube)) {
    return refuse(request.context, Refusal::max_tubes, tube);
  }
  const storage::Verdict verdict = request.queue.move(*job, tube);
  return verdict == storage::Verdict::done ? Status::moved
                                           : request.not_done(verdict, Refusal::max_jobs, tube);
}

Result set_job(const Request& request) {
  storage::Job* job = unheld_job(request);
  if (job == nullptr) {
    return Status::not_found;
  }
  request.queue.set_priority(*job, storage::Priority{request.options().pri});
  return Status::updated;
}

Result force_release(const Request& request) {
  storage::Job* job = request.job();
  if (job == nullptr || job->holder() == nullptr) {
    return Status::not_found;
  }
  request.queue.force_release(*job);
  return Status::released;
}

Result force_delete(const Request& request) {
  storage::Job* job = request.job();
  if (job == nullptr) {
    return Status::not_found;
  }
  if (const std::optional<Pending> obstacle = request.obstacle_to_history(*job)) {
    return *obstacle;
  }
  request.queue.force_remove(*job);
  return Status::deleted;
}

Result keep_key(const Request& request) {
  const protocol::Options& options = request.options();
  const std::string_view tube = request.command.tube;
  if (request.queue.suspension().restoring()) {
    return Refusal::restoring;
  }
  const storage::Twin twin = twin_of(request.queue, {.tube = tube, .key = options.key}, nullptr,
                                     protocol::OnDuplicate::ignore);
  if (twin.id != storage::JobId{}) {
    return result::Number{Status::exists, number(twin.id)};
  }
  if (const auto obstacle =
          obstacle_to_memory(request.context, nullptr, sizeof(storage::KeptKey))) {
    return *obstacle;
  }
  const storage::PutResult kept = request.queue.keep_key(tube, options.key, options.ttl.value());
  return kept.verdict == storage::Verdict::done
             ? result::Number{Status::inserted, number(kept.id)}
             : request.not_done(kept.verdict, Refusal::max_jobs, tube);
}

Result free_key(const Request& request) {
  const auto* kept = request.queue.kept_keys().find(request.command.tube, request.options().key);
  if (kept == nullptr) {
    return Status::not_found;
  }
  request.queue.free_key(kept->id);
  return Status::deleted;
}

Result close_connection(const Request& request) {
  const storage::Clients::All& clients = request.queue.clients();
  const auto client =
      std::ranges::find(clients, storage::ClientId{request.command.id}, &storage::Client::id);
  if (client == clients.end() || client->worker == nullptr || !client->worker->hang_up()) {
    return Status::not_found;
  }
  spdlog::info("closing the connection from {}, as an operator has asked",
               client->worker->address());
  return Status::closed;
}

}  // namespace haricot::server::handlers
