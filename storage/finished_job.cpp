#include "storage/finished_job.hpp"

#include "protocol/options.hpp"
#include "storage/attempt_log.hpp"
#include "storage/history.hpp"

namespace haricot::storage {

static_assert(sizeof(FinishedJob) == 136, "the manual says what a finished job takes");
static_assert(attempt_log::max_size <= UINT16_MAX && protocol::max_lane_size <= UINT8_MAX);

FinishedJob::FinishedJob(const FinishedImage& image)
    : id_(image.job.id),
      finished_at_(image.finish.at),
      rerun_as_(image.rerun_as),
      created_(image.job.created),
      ttr_(image.job.ttr),
      keep_(static_cast<std::uint32_t>(image.finish.keep.count())),
      priority_(image.job.status.priority),
      reserves_(image.job.status.counters.reserves),
      attempt_count_(image.job.status.counters.attempts),
      body_size_(static_cast<std::uint32_t>(image.job.body_size())),
      attempts_size_(static_cast<std::uint16_t>(image.job.attempts.size())),
      lane_size_(static_cast<std::uint8_t>(image.job.lane.size())),
      outcome_(image.finish.outcome),
      failure_(image.job.status.failure),
      body_is_lost_(image.job.body_is_lost) {}

FinishedJob::Owner FinishedJob::make(const FinishedImage& image) {
  const JobImage& given = image.job;
  const bool is_large = given.body.size() >= Job::shared_body_size;
  const std::string_view small_body = is_large ? std::string_view() : given.body;
  auto* memory = static_cast<char*>(::operator new(sizeof(FinishedJob) + given.attempts.size() +
                                                   given.lane.size() + small_body.size()));
  Owner job(new (memory) FinishedJob(image));
  char* tail = memory + sizeof(FinishedJob);
  for (const std::string_view text : {given.attempts, given.lane, small_body}) {
    tail += text.copy(tail, text.size());
  }
  if (is_large || !given.key.empty() || !given.error.empty() || given.rule != nullptr) {
    job->extras_ =
        std::make_unique<Extras>(Extras{std::string(given.key), std::string(given.error),
                                        given.rule != nullptr ? *given.rule : RetryRule()});
  }
  if (is_large) {
    job->extras_->body =
        given.shared_body != nullptr ? *given.shared_body : SharedBody::copy_of(given.body);
  }
  return job;
}

void FinishedJob::Deleter::operator()(FinishedJob* job) const {
  job->~FinishedJob();
  ::operator delete(job);
}

std::string_view FinishedJob::tube() const {
  return home_->name;
}

std::string_view FinishedJob::body() const {
  return has_shared_body()
             ? extras_->body.view()
             : std::string_view(tail(), tail_size()).substr(attempts_size_ + lane_size_);
}

FinishedImage FinishedJob::image() const {
  const JobStatus status{.failure = failure_,
                         .priority = priority_,
                         .at = created_,
                         .failed_at = failure_ != Failure::none ? created_ : TimePoint(),
                         .counters = {.reserves = reserves_, .attempts = attempt_count_}};
  return {{.id = id_,
           .created = created_,
           .ttr = ttr_,
           .status = status,
           .tube = tube(),
           .key = extras_ ? extras_->key : std::string_view(),
           .lane = {tail() + attempts_size_, lane_size_},
           .error = error(),
           .body = body(),
           .attempts = attempts(),
           .rule = extras_ && !extras_->rule.empty() ? &extras_->rule : nullptr,
           .shared_body = has_shared_body() ? &extras_->body : nullptr,
           .size_on_disk = body_is_lost_ ? body_size_ : 0,
           .body_is_lost = body_is_lost_},
          {outcome_, finished_at_, keep()},
          rerun_as_};
}

JobImage FinishedJob::image_for_rerun() const {
  const JobImage old = image().job;
  return {.ttr = ttr_,
          .status = {.priority = priority_},
          .tube = old.tube,
          .key = old.key,
          .lane = old.lane,
          .body = old.body,
          .rule = old.rule,
          .rerun_of = id_};
}

std::size_t FinishedJob::footprint() const {
  constexpr std::size_t in_the_index = 10;
  std::size_t size = in_the_index + allocated_size(sizeof(FinishedJob) + tail_size());
  if (extras_) {
    size += allocated_size(sizeof(Extras)) + allocated_size(extras_->key.size()) +
            allocated_size(extras_->error.size());
    size += extras_->rule.backoff ? sizeof(Millis) * extras_->rule.backoff->waits.size() : 0;
    size += has_shared_body() ? SharedBody::footprint(body_size_) : 0;
  }
  return size;
}

}  // namespace haricot::storage
