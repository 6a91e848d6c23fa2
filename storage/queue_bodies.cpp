// The part of `Queue` that is for bodies that only the journal has.
#include "storage/attempts.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

/// The most jobs that are looked at for one run.
constexpr int longest_search_for_a_run = 2048;

}  // namespace

Client* Queue::awaiter_of(const Job& job) {
  Client* client = job.holder();
  return client != nullptr && client->awaited == &job && client->worker != nullptr ? client
                                                                                   : nullptr;
}

void Queue::wait_again(Client* client) {
  if (client != nullptr) {
    state_.dispatcher.offer_tubes_of(*client);
    state_.clients.wait(*client, client->wait_until);
  }
  dispatch();
}

void Queue::fetch_body(Job& job, Along along) {
  bodies().demand_visit(job, now_);
  // A look at one job may well be all, so it brings only a short run.
  const std::uint64_t longest = bodies().longest_run() / (along == Along::all_jobs ? 1 : 4);
  std::uint64_t run = 0;
  Job* other = &job;
  for (int step = 0; other != nullptr && run < longest && step < longest_search_for_a_run; ++step) {
    if (along == Along::all_jobs ||
        (&other->tube() == &job.tube() && other->state() == job.state())) {
      run += bodies().add_to_run(*other);
    }
    other = find_job_from(next(other->id()));
  }
}

void Queue::fetch_bodies(std::span<Job* const> jobs) {
  bodies().demand_visit(*jobs.front(), now_);
  for (std::uint64_t run = 0; !jobs.empty() && run < bodies().longest_run();
       jobs = jobs.subspan(1)) {
    run += bodies().add_to_run(*jobs.front());
  }
}

void Queue::take_body(Job& job) {
  bodies().finish_read(job, now_);
  if (Client* client = awaiter_of(job)) {
    client->awaited = nullptr;
    Jobs::set_reserved_at(job, now_);
    touch(job);
    client->worker->reserved(job);
  }
}

JobImage Queue::image_after_loss(const Job& job, std::string_view error) const {
  JobImage image = job.image().without_body();
  image.body_is_lost = true;
  image.error = error;
  // The journal has room for little more than a step.
  image.attempts = {};
  image.status = attempts::after_loss(job, now_);
  image.status.burial = last_stamp() + 1;
  return image;
}

void Queue::lose_body(Job& job, std::string_view error) {
  std::string text(error);
  state_.jobs.prepare_for_texts(job);
  Client* const client = awaiter_of(job);

  const JobImage image = image_after_loss(job, error);
  record(JobAdded{image}, &job);
  state_.jobs.lose_body(job);
  state_.jobs.set_error(job, std::move(text));
  state_.jobs.set_attempts(job, {});
  state_.move(job, image.status, nullptr);
  ++totals_.lost_bodies;

  wait_again(client);
}

// This queue may have the body that the other was reading. It is read all the same, since a worker
// must hear of nothing before the takeover is complete.
void Queue::resume_awaiting(Client& client, JobId id, TimePoint until) {
  Job* job = find_job(id);
  invariant(job != nullptr && job->is_paged(), "a client awaits a body that is not on disk");
  bodies().evict(*job);
  bodies().note_delivery(*job, now_);
  await_body(client, *job, until);
}

}  // namespace haricot::storage
