// The part of `Queue` that keeps what has happened: attempts, reports and finished jobs. None of it
// is worth refusing a worker's command, so it does without when the memory or the disk is full.
#include <boost/container/static_vector.hpp>

#include "storage/attempts.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

Millis in_millis(Duration time) {
  return std::chrono::duration_cast<Millis>(time);
}

Outcome outcome_of(JobRemoved::Reason reason, Report report) {
  switch (reason) {
    case JobRemoved::Reason::deleted:
      return Outcome::deleted;
    case JobRemoved::Reason::flushed:
      return Outcome::flushed;
    case JobRemoved::Reason::expired:
      return Outcome::expired;
    case JobRemoved::Reason::discarded:
      return Outcome::discarded;
    case JobRemoved::Reason::done:
      break;
  }
  if (report == Report::none) {
    return Outcome::done;
  }
  return report == Report::retried ? Outcome::retried : Outcome::failed;
}

/// Of the attempt that was under way.
Ending ending_by(Outcome outcome) {
  switch (outcome) {
    case Outcome::done:
      return Ending::done;
    case Outcome::failed:
      return Ending::failed;
    case Outcome::retried:
      return Ending::retried;
    default:
      return Ending::taken;
  }
}

/// At most: the error text, and an attempt with the start of it.
std::size_t size_of_note(std::string_view error) {
  return error.size() + attempt_log::max_bare_size + attempt_log::max_error;
}

/// At most, beside what a step may take.
std::size_t size_when_archived(const JobImage& job) {
  return (job.body_size() <= FinishedJob::largest_body ? job.body_size() : 0) + job.error.size() +
         job.attempts.size() + job.key.size() + job.tube.size();
}

bool has_been_counted(const Attempt& attempt) {
  return attempt.report != Report::none ||
         (attempt.ending != Ending::running && attempt.ending != Ending::done &&
          attempt.ending != Ending::buried && attempt.ending != Ending::taken);
}

}  // namespace

// Attempts

void Queue::learn_address(Client& client) {
  if (std::string address = client.worker != nullptr ? client.worker->address() : "";
      !address.empty()) {
    client.address = std::make_unique<const std::string>(std::move(address));
  }
}

Attempt Queue::running_attempt(const Job& job) const {
  const auto& address = job.holder()->address;
  return {.number = job.counters().reserves,
          .start = in_millis(job.reserved_at() - job.created()),
          .length = in_millis(now_ - job.reserved_at()),
          .worker = address ? *address : std::string_view()};
}

// A job that uses nothing but the classic protocol, in a tube that does not either, stays as small
// as it is in the classic server.
bool Queue::keeps_attempts(const Job& job) const {
  return job.has_extras() || !job.tube().settings().rule.empty() ||
         history_time(job.tube().settings()) > Seconds(0);
}

bool Queue::awaits_room_to_note(const Job& job, std::string_view error) {
  return (!error.empty() || keeps_attempts(job)) &&
         journal_->is_making_room(&job, job.attempts().size() + size_of_note(error));
}

void Queue::end_attempt(Job& job, const JobStatus& status, Ending ending, Texts texts,
                        std::string_view error) {
  if (keeps_attempts(job)) {
    Attempt attempt = running_attempt(job);
    attempt.ending = ending;
    attempt.error = error;
    note_attempts(job, texts, attempt, attempt_log::with);
  }
  settle(job, status, std::move(texts));
}

void Queue::note_attempts(Job& job, Texts& texts, const Attempt& attempt, AddAttempt with) try {
  std::string log = with(job.attempts(), attempt);
  boost::container::static_vector<Journal::Entry, 2> batch{{AttemptsChanged{job.id(), log}, &job}};
  if (texts.error) {
    batch.push_back({ErrorChanged{job.id(), *texts.error}, &job});
  }
  if (sizeof(JobExtras) + log.size() < state_.spare_memory() &&
      journal_->can_spare_room({batch.data(), batch.size()})) {
    state_.jobs.prepare_for_texts(job);
    texts.attempts = std::move(log);
  }
} catch (const std::bad_alloc&) {
  return;
}

// Finished jobs

void Queue::finish(Job& job, JobRemoved::Reason reason, Seconds keep) {
  // No two jobs finish at the same time, so that a time is a place in the history.
  now_ += Duration(1);
  const Finish finish{outcome_of(reason, report_on(job)), now_, keep};
  count_end_of_run(job);
  std::optional<attempt_log::Single> last_attempt;
  if (job.state() == JobState::reserved) {
    Attempt attempt = running_attempt(job);
    attempt.ending = ending_by(finish.outcome);
    last_attempt.emplace(attempt);
  }
  const std::string_view attempt = last_attempt ? last_attempt->bytes() : std::string_view();
  Journal::Entry removal{JobRemoved{job.id(), reason, finish, attempt}, &job};
  FinishedJob* finished = nullptr;
  try {
    finished = &state_.archive(job, finish, attempt);
  } catch (const std::bad_alloc&) {
    history().shrink_to(history().footprint() / 2);
  }
  // The journal has the body already, so it is mostly told only how the job ended.
  const bool is_derived = finished != nullptr && !journal_->keeps_body_apart(job);
  if (is_derived) {
    journal_->append({&removal, 1});
  } else {
    record(JobRemoved{job.id(), reason}, &job);
  }
  state_.remove(job);
  if (finished != nullptr && !is_derived) {
    finished->location.reset();
    store_finished(*finished);
  }
  state_.trim_history();
}

void Queue::store_finished(FinishedJob& finished) {
  Journal::Entry entry{JobArchived{finished.image()}};
  if (journal_->can_spare_room({&entry, 1})) {
    journal_->append({&entry, 1});
    finished.location = entry.location;
  } else {
    entry.location = finished.location;
    followers_.tell(entry);
  }
}

bool Queue::awaits_room_to_archive(const Job& job) {
  return journal_->keeps_body_apart(job) &&
         journal_->is_making_room(nullptr, size_when_archived(job.image()) + size_of_note(""));
}

bool Queue::awaits_room_to_amend(JobId id, std::string_view error) {
  const FinishedJob* job = history().find(id);
  return job != nullptr && journal_->is_making_room(
                               nullptr, size_when_archived(job->image().job) + size_of_note(error));
}

void Queue::relocate_other(const Change& change, std::optional<Location> location) {
  if (const auto* kept = std::get_if<KeyKept>(&change)) {
    kept_keys().find(kept->id)->location = location.value_or(Location());
  }
  const auto* archived = std::get_if<JobArchived>(&change);
  if (FinishedJob* job =
          archived != nullptr ? history().find(archived->finished.job.id) : nullptr) {
    job->location = location;
  }
}

bool Queue::history_wants_body(const Job& job) const {
  return history_time(job.tube().settings()) > Seconds(0) &&
         job.body_size() <= FinishedJob::largest_body;
}

void Queue::clear_history() {
  record(HistoryCleared{}, nullptr);
  history().shrink_to(0);
}

// Reports

Report Queue::report_on(const Job& job) const {
  if (!unnoted_reports_.empty() && unnoted_reports_.contains(job.id())) [[unlikely]] {
    return unnoted_reports_.at(job.id());
  }
  return attempts::report_on(job);
}

// A first attempt cannot be mistaken for another, and a copy of the queue may not know its start.
bool Queue::has_run_again(JobId id, Millis ago) const {
  const Job* job = find_job(id);
  const FinishedJob* finished = history().find(id);
  if (job == nullptr && finished == nullptr) {
    return false;
  }
  const JobImage image = job != nullptr ? job->image() : finished->image().job;
  const std::optional<Attempt> last = image.status.state == JobState::reserved
                                          ? running_attempt(*job)
                                          : attempt_log::last(image.attempts);
  return last && last->number > 1 && image.created + last->start > now_ - ago;
}

bool Queue::takes_report(const Job& job) const {
  const JobStatus status = job.status();
  return status.state == JobState::reserved ||
         (status.counters.reserves > 0 && status.failure != Failure::none &&
          status.failed_at + time_to_report >= now_ && !job.body_is_lost());
}

void Queue::report(Job& job, std::optional<std::string_view> error, Report kind) {
  Texts texts;
  if (error && *error != job.error()) {
    texts.error = *error;
    state_.jobs.prepare_for_texts(job);
  }
  const JobStatus status = job.status();
  const bool is_held = status.state == JobState::reserved;
  const std::optional<Attempt> last = attempt_log::last(job.attempts());
  const bool is_noted = last && last->number == status.counters.reserves &&
                        (last->ending == Ending::running) == is_held;
  Attempt attempt{.number = status.counters.reserves,
                  .start = in_millis(status.failed_at - job.created()),
                  .ending = attempts::ending_of(status.failure)};
  if (is_noted || is_held) {
    attempt = is_noted ? *last : running_attempt(job);
  }
  const bool is_news = !has_been_counted(attempt) && !(is_held && report_on(job) != Report::none);
  attempt.report = kind;
  attempt.error = error.value_or("");
  note_attempts(job, texts, attempt,
                is_noted ? attempt_log::with_last_replaced : attempt_log::with);
  if (is_held && !texts.attempts) {
    unnoted_reports_[job.id()] = kind;
  } else {
    unnoted_reports_.erase(job.id());
  }
  if (is_news) {
    count_report(job.tube().name);
  }
  change(job, std::move(texts), nullptr);
  if (job.tube().profile->frees_keys_for_retries()) {
    free_key(job.id());
  }
}

bool Queue::report_on_deleted(JobId id, std::string_view error, Report kind,
                              std::string_view tube) {
  const bool frees_key = kept_keys().find(id) != nullptr;
  free_key(id);
  const FinishedJob* finished = history().find(id);
  if (finished == nullptr) {
    if (id > highest_id() || !recent_deletes_.has(id)) {
      return frees_key;
    }
    if (!recent_deletes_.is_reported(id)) {
      count_report(tube);
    }
    recent_deletes_.note(id, true);
    return true;
  }
  const std::optional<Attempt> last = attempt_log::last(finished->attempts());
  if (!last || finished->finished_at() + time_to_report < now_) {
    return frees_key;
  }
  const bool is_news = !has_been_counted(*last);
  FinishedJob& amended = amend(*finished, *last, error, kind);
  store_finished(amended);
  if (is_news) {
    count_report(amended.tube());
  }
  recent_deletes_.note(id, true);
  state_.trim_history();
  return true;
}

FinishedJob& Queue::amend(const FinishedJob& finished, Attempt last, std::string_view error,
                          Report kind) {
  FinishedImage image = finished.image();
  if (const Outcome was = finished.outcome(); ending_by(was) != Ending::taken) {
    image.finish.outcome = kind == Report::retried ? Outcome::retried : Outcome::failed;
    image.job.status.failure = Failure::failed;
    last.ending = ending_by(image.finish.outcome);
  }
  last.report = kind;
  last.error = image.job.error = error;
  const std::string log = attempt_log::with_last_replaced(finished.attempts(), last);
  image.job.attempts = log;
  const std::optional<Location> location = finished.location;
  FinishedJob& amended = history().add(image);
  amended.location = location;
  return amended;
}

// A tube that has vanished is made for the moment, and so passes the count to `RecentTubes`.
void Queue::count_report(std::string_view tube) {
  if (!tube.empty()) {
    ++state_.tubes.lease(tube)->totals.failures;
  }
  ++totals_.failures;
}

}  // namespace haricot::storage
