#include "storage/job.hpp"

#include "storage/body_cache.hpp"
#include "storage/groups.hpp"

namespace haricot::storage {
namespace {

static_assert(sizeof(Job) == 48, "every waiting job pays for each byte here");
static_assert(sizeof(JobExtras) <= 128 && sizeof(Terms) <= 48 && sizeof(Tie) <= 64);
static_assert(sizeof(JobDetails) == 96, "the manual says what an attempt adds to a job");

std::uint32_t whole_seconds(Millis time) {
  return static_cast<std::uint32_t>(time / Seconds(1));
}
std::uint16_t fraction(Millis time) {
  return static_cast<std::uint16_t>(time.count() % 1000);
}

bool needs_extras(const JobImage& image) {
  return !image.key.empty() || !image.error.empty() || image.rule != nullptr ||
         !image.attempts.empty() || image.status.place != JobId{} || image.has_terms();
}

bool needs_details(const JobImage& image) {
  const JobStatus& status = image.status;
  return status.state == JobState::buried || status.state == JobState::reserved ||
         status.failure != Failure::none || status.counters != Counters() ||
         image.created != status.at - status.delay || fraction(status.delay) != 0 ||
         fraction(image.ttr) != 0 || needs_extras(image);
}

}  // namespace

Job::Owner Job::make(const JobImage& image, const Home& home, bool paged) {
  const bool is_large = image.body.size() >= shared_body_size;
  const std::size_t whole = is_large ? sizeof(SharedBody) : image.body.size();
  void* memory = ::operator new(sizeof(Job) + (paged ? sizeof(Paged) : whole));
  Owner job(new (memory) Job(image.id, home));
  if (paged) [[unlikely]] {
    new (job->tail()) Paged{static_cast<std::uint32_t>(image.body_size())};
    job->tail_size_ = first_paged;
  } else if (is_large) {
    new (job->tail()) SharedBody(image.shared_body != nullptr ? *image.shared_body
                                                              : SharedBody::copy_of(image.body));
    job->tail_size_ = shared;
  } else {
    invariant(image.size_on_disk == 0, "a queue that pages nothing was given no body");
    image.body.copy(job->tail(), whole);
    job->tail_size_ = static_cast<std::uint16_t>(image.body_is_lost ? lost : whole);
  }
  job->state_ = image.status.state;
  job->priority_ = image.status.priority;
  job->at_ = image.status.at;
  job->delay_ = whole_seconds(image.status.delay);
  job->ttr_ = whole_seconds(image.ttr);
  if (needs_details(image)) {
    JobDetails& details = job->need_details();
    details.created = image.created;
    details.ttr_millis = fraction(image.ttr);
    job->set_status(image.status);
  }
  if (needs_extras(image)) {
    const bool has_rule = image.rule != nullptr && !image.rule->empty();
    job->need_extras() = {&home,
                          std::string(image.key),
                          std::string(image.error),
                          has_rule ? std::make_unique<RetryRule>(*image.rule) : nullptr,
                          std::string(image.attempts),
                          image.status.place};
  }
  return job;
}

Job::~Job() {
  destroy_body();
  if (detailed_) {
    delete details_;
  }
}

void Job::destroy_body() {
  if (tail_size_ == shared) {
    std::destroy_at(&shared_block());
  } else if (is_paged()) {
    delete paged().cached;
  }
  tail_size_ = lost;
}

void Job::Deleter::operator()(Job* job) const {
  const std::size_t tail_size = job->tail_size_;
  job->~Job();
  if (tail_size < shared) {
    // Given the size, the allocator need not look it up.
    ::operator delete(job, sizeof(Job) + tail_size);
  } else {
    ::operator delete(job);
  }
}

const SharedBody* Job::cached_block() const {
  const CachedBody* cached = paged().cached;
  return cached != nullptr && cached->stage == CachedBody::Stage::present ? &cached->block
                                                                          : nullptr;
}

const SharedBody* Job::shared_body() const {
  if (tail_size_ == shared) {
    return &shared_block();
  }
  return is_paged() && paged().size >= shared_body_size ? cached_block() : nullptr;
}

std::size_t Job::body_size() const {
  return is_paged() ? paged().size : body().size();
}

std::string_view Job::body() const {
  if (tail_size_ < shared) {
    return {tail(), tail_size_};
  }
  if (is_paged()) {
    invariant(!body_is_on_disk(), "a body is used before it has been read");
    return cached_block()->view();
  }
  return tail_size_ == shared ? shared_block().view() : std::string_view();
}

std::size_t Job::footprint() const {
  constexpr std::size_t index_and_heap = 18;
  constexpr std::size_t key_entry = 64;
  std::size_t size = index_and_heap + (detailed_ ? sizeof(JobDetails) : 0);
  if (tail_size_ == shared) {
    size += allocated_size(sizeof(Job) + sizeof(SharedBody)) +
            SharedBody::footprint(shared_block().size);
  } else {
    size += allocated_size(sizeof(Job) + (tail_size_ < shared ? tail_size_ : sizeof(Paged)));
  }
  if (const JobExtras* more = extras()) {
    size += allocated_size(sizeof(JobExtras)) + allocated_size(more->error.size()) +
            allocated_size(more->attempts.size());
    size += more->key.empty() ? 0 : key_entry + allocated_size(more->key.size());
    if (const Terms* own = terms()) {
      size += allocated_size(sizeof(Terms)) + index_and_heap +
              allocated_size(sizeof(Tie)) * ((own->group ? 1 : 0) + (own->wait_for ? 1 : 0));
    }
    if (const RetryRule* own = rule()) {
      size += allocated_size(sizeof(RetryRule)) +
              (own->backoff ? sizeof(Millis) * own->backoff->waits.size() : 0);
    }
  }
  return size;
}

JobDetails& Job::need_details() {
  if (!detailed_) {
    details_ = new JobDetails(*this, home_, created());
    detailed_ = true;
  }
  return *details_;
}

JobExtras& Job::need_extras() {
  JobDetails& details = need_details();
  if (!details.has_extras) {
    details.extras = new JobExtras{details.home};
    details.has_extras = true;
  }
  return *details.extras;
}

void Job::set_home(const Home& home) {
  if (!detailed_) {
    home_ = &home;
  } else {
    (details_->has_extras ? details_->extras->home : details_->home) = &home;
  }
}

std::string_view Job::lane() const {
  return home().lane != nullptr ? home().lane->name : std::string_view();
}

JobStatus Job::status() const {
  JobStatus status{.state = state_, .priority = priority_, .delay = delay(), .at = at_};
  if (detailed_) {
    status.failure = details_->failure;
    status.failed_at = details_->failed_at;
    status.burial = state_ == JobState::buried ? details_->stamp : 0;
    status.counters = details_->counters;
    status.holder = ClientId{state_ == JobState::reserved ? details_->stamp : 0};
  }
  if (const JobExtras* more = extras()) [[unlikely]] {
    status.place = more->place;
    status.expires = more->terms ? more->terms->expires : TimePoint();
    status.is_waiting = is_waiting();
    status.at = is_waiting() ? more->terms->wait_for->not_before : at_;
  }
  return status;
}

void Job::set_status(const JobStatus& status) {
  state_ = status.state;
  priority_ = status.priority;
  at_ = status.at;
  delay_ = whole_seconds(status.delay);
  details_->delay_millis = fraction(status.delay);
  details_->failure = status.failure;
  details_->failed_at = status.failed_at;
  details_->counters = status.counters;
  details_->stamp = status.burial;
  if (details_->has_extras) {
    details_->extras->place = status.place;
    if (Terms* own = terms()) {
      set_terms(*own, status);
    }
  }
  if (status.state == JobState::reserved) {
    details_->stamp = number(status.holder);
    std::construct_at(&details_->reservation)->since = status.at - ttr();
  } else if (status.state == JobState::buried) {
    std::construct_at(&details_->burial_hook);
  }
}

// In its tube's heap, a job that waits is behind all whose delay will end.
void Job::set_terms(Terms& terms, const JobStatus& status) {
  terms.expires = status.expires;
  if (terms.wait_for) {
    terms.wait_for->not_before = status.is_waiting ? status.at : never;
    at_ = status.is_waiting ? never : status.at;
  }
}

JobImage Job::image() const {
  const bool is_on_disk = body_is_on_disk();
  return {.id = id_,
          .created = created(),
          .ttr = ttr(),
          .status = status(),
          .tube = tube().name,
          .key = key(),
          .lane = lane(),
          .group = group() != nullptr ? group()->name : std::string_view(),
          .wait_for = wait_for() != nullptr ? wait_for()->name : std::string_view(),
          .error = error(),
          .body = is_on_disk ? std::string_view() : body(),
          .attempts = attempts(),
          .rule = rule(),
          .shared_body = shared_body(),
          .size_on_disk = is_on_disk ? paged().size : 0,
          .body_is_lost = body_is_lost()};
}

}  // namespace haricot::storage
