#include "storage/queue.hpp"

#include <boost/container/static_vector.hpp>

#include "storage/attempts.hpp"

namespace haricot::storage {
namespace {

/// A timeout that is put off is tried again after as long as it is overdue, within these bounds.
constexpr Duration shortest_put_off = Millis(1);
constexpr Duration longest_put_off = Millis(100);

}  // namespace

std::set<ClientId> Queue::absent_holders() {
  std::set<ClientId> holders;
  for (const Job* job : state_.clients.absent().held.items()) {
    holders.insert(job->status().holder);
  }
  return holders;
}

void Queue::take_over(TimePoint now, TtrAfterTakeOver ttr) {
  now_ = std::max(now_, now);
  std::map<ClientId, Client*> resumed;
  for (Client& client : state_.clients.all()) {
    resumed[client.id] = &client;
  }
  for (const auto& orphans = state_.clients.absent().held; !orphans.empty();) {
    Job& job = orphans.top();
    const JobStatus status = job.status();
    if (const auto holder = resumed.find(status.holder); holder != resumed.end()) {
      Clients::make_room_to_hold(*holder->second);
      state_.move(job, status, holder->second);
      if (ttr == TtrAfterTakeOver::whole) {
        touch(job);
      }
    } else {
      settle(job, attempts::after_take_over(job, now_));
    }
  }
  limit_history(protocol::all_tubes);
}

// Adding and removing jobs

PutResult Queue::put(const Client& producer, const JobImage& image) {
  return image.tube.empty() ? put(*producer.used, image) : put(image);
}

PutResult Queue::put(Tube& tube, const JobImage& given) {
  if (const Verdict quota = quota_for(tube, 1, given.body.size()); quota != Verdict::done) {
    return {quota};
  }
  Journal::Entry entry(given);
  JobImage& image = std::get<JobAdded>(entry.change).job;
  image.id = next(highest_id());
  image.tube = tube.name;
  image.created = now_;
  std::string lane;
  if (tube.settings().lane_by && image.lane.empty()) [[unlikely]] {
    image.lane = lane = tube.profile->lane_for(image.body);
  }
  image.ttr = image.ttr == Millis(0) ? Seconds(1) : image.ttr;
  JobStatus& status = image.status;
  status.at = now_;
  if (status.has_expiry() || tube.settings().ttl) [[unlikely]] {
    status.expires = expiry_for(tube, status);
  }
  if (status.state == JobState::buried) {
    status.burial = last_stamp() + 1;
    status.failure = Failure::buried;
  } else if (status.is_waiting = !image.wait_for.empty() && holds_back(image.wait_for, image.id);
             status.is_waiting || status.delay > Millis(0)) {
    status.state = JobState::delayed;
    status.at += status.delay;
    status.place = tube.is_ordered() ? image.id : JobId{};
  }
  status.failure = image.error.empty() ? status.failure : Failure::failed;
  status.failed_at = status.failure != Failure::none ? now_ : TimePoint();
  if (!image.group.empty()) [[unlikely]] {
    forget_if_empty(image.group);
  }
  if (const Verdict verdict = add(entry, tube); verdict != Verdict::done) {
    return {verdict};
  }
  ++totals_.puts;
  ++tube.totals.puts;
  dispatch();
  return {Verdict::done, image.id};
}

Verdict Queue::add(Journal::Entry& entry, Tube& tube) {
  const Verdict verdict = verdict_of(journal_->admit(entry));
  if (verdict == Verdict::done) {
    const JobImage& image = std::get<JobAdded>(entry.change).job;
    Job& job = state_.add(image, tube);
    if (!image.key.empty() && !suspension().restoring()) [[unlikely]] {
      take_key(job);
    }
    journal_->append({&entry, 1});
    relocate(job, entry.location.value_or(Location()), entry.body_address);
  }
  return verdict;
}

void Queue::remove(Job& job) {
  ++totals_.deletes;
  ++job.tube().totals.deletes;
  const bool is_held = job.state() == JobState::reserved;
  if (is_held) {
    recent_deletes_.note(job.id(), report_on(job) != Report::none);
  }
  const auto reason = is_held ? JobRemoved::Reason::done : JobRemoved::Reason::deleted;
  job.has_extras() ? delete_with_extras(job, reason) : remove(job, reason);
}

void Queue::remove(Job& job, JobRemoved::Reason reason) {
  if (const Seconds keep = history_time(job.tube().settings());
      keep > Seconds(0) && !suspension().restoring()) {
    finish(job, reason, keep);
  } else {
    count_end_of_run(job);
    record(JobRemoved{job.id(), reason}, &job);
    state_.remove(job);
  }
  dispatch();
}

// Attempts

Reserved Queue::try_to_reserve(Client& client) {
  begin_watching(client);
  if (state_.dispatcher.first_passed_over() != nullptr) [[unlikely]] {
    state_.dispatcher.look_at_passed_over(client);
  }
  Reserved best{suspension().active() ? nullptr : state_.dispatcher.best_job(client)};
  if (best.job != nullptr && best.job->is_expired(now_)) [[unlikely]] {
    best = pass_expired_jobs(client);
  }
  if (best.job != nullptr) {
    deliver(client, *best.job);
  }
  return best;
}

void Queue::deliver(Client& client, Job& job) {
  Tube& tube = job.tube();
  if (tube.settings().rate) [[unlikely]] {
    state_.tubes.rates().prepare(tube, now_);
  }
  reserve(client, job);
  if (tube.bucket != nullptr) [[unlikely]] {
    state_.tubes.rates().take_token(*tube.bucket);
  }
  if (tube.lanes) [[unlikely]] {
    tube.lanes->end_turn(job);
    state_.dispatcher.rank_again(tube);
  }
  state_.dispatcher.count_delivery(client, job);
}

void Queue::reserve(Client& client, Job& job) {
  State::make_room_to_reserve(client, job.tube());
  if (!client.address) [[unlikely]] {
    learn_address(client);
  }
  state_.jobs.prepare_for_status(job);
  if (job.is_paged()) [[unlikely]] {
    bodies().note_delivery(job, now_);
  }
  const JobReserved reservation = attempts::begin(job, client.id, now_);
  JobStatus status = reservation.applied_to(job.status());
  if (job.state() == JobState::ready) {
    totals_.wait_times.add(now_ - job.at());
  }
  // A journal may take less care of a reservation, since losing one leaves the job ready all the
  // same. A buried job would be buried again, and a waiting one would wait.
  if (job.state() == JobState::buried || job.is_waiting()) {
    status.expires = status.is_expired(now_) ? TimePoint() : status.expires;
    record(JobChanged{job.id(), status}, &job);
  } else {
    record(reservation, &job);
  }
  state_.move(job, status, &client);
  client.note_loss(false);
}

bool Queue::deadline_is_soon(const Client& client) const {
  return !client.held.empty() && client.held.top().at() - safety_margin <= now_;
}

void Queue::touch(Job& job) {
  set_deadline(job, now_ + job.ttr());
}

void Queue::give_time_back(Client& client, TimePoint since) {
  // A new deadline moves its job within the heap.
  const std::vector<Job*> held(client.held.items().begin(), client.held.items().end());
  for (Job* job : held) {
    if (job->at() >= since) {
      set_deadline(*job, now_ + std::min<Duration>(job->at() - since, job->ttr()));
    }
  }
}

void Queue::set_deadline(Job& job, TimePoint until) {
  record(JobTouched{job.id(), until}, &job);
  state_.touch(job, until);
}

void Queue::release(Job& job, Priority priority, Seconds delay) {
  const JobStatus status = attempts::after_release(job, priority, delay, now_, random_);
  count_failure(job, status);
  end_attempt(job, status, Ending::released, {});
  dispatch();
}

void Queue::bury(Job& job, Priority priority) {
  count_end_of_run(job);
  end_attempt(job, attempts::after_burial(job, priority, now_), Ending::buried, {});
  dispatch();
}

void Queue::give_back(Job& job) {
  count_end_of_run(job);
  settle(job, attempts::after_return(job, now_));
  dispatch();
}

Admission Queue::admit_error(const Job& job, std::string_view error) {
  return error == job.error() ? Admission::granted
                              : journal_->admit({ErrorChanged{job.id(), error}, &job});
}

std::optional<Millis> Queue::fail(Job& job, std::optional<std::string_view> error,
                                  const RetryRule& workers_rule) {
  Texts texts;
  if (error && *error != job.error()) {
    texts.error = *error;
    state_.jobs.prepare_for_texts(job);
  }
  const JobStatus status =
      attempts::after_failure(job, Failure::failed, &workers_rule, now_, random_);
  count_failure(job, status);
  end_attempt(job, status, Ending::failed, std::move(texts), error.value_or(""));
  dispatch();
  return status.state == JobState::buried ? std::nullopt : std::optional(status.delay);
}

void Queue::kick(Job& job) {
  line_up(job, attempts::after_kick(job, now_));
  dispatch();
}

JobId Queue::place_in_line(const Job& job, const JobStatus& status) const {
  if (!job.tube().is_ordered() || status.counters.attempts > 0) {
    return status.place;
  }
  return status.state == JobState::ready ? next(highest_id()) : job.id();
}

void Queue::line_up(Job& job, JobStatus status) {
  status.place = place_in_line(job, status);
  state_.jobs.prepare_for_status(job, status);
  settle(job, status);
}

void Queue::settle(Job& job, JobStatus status, Texts texts) {
  const bool is_buried = status.state == JobState::buried;
  status.burial = is_buried ? last_stamp() + 1 : 0;
  status.place = is_buried ? JobId{} : status.place;
  change(job, std::move(texts), &status);
}

void Queue::change(Job& job, Texts texts, const JobStatus* status) {
  boost::container::static_vector<Journal::Entry, 3> batch;
  if (texts.error) {
    batch.push_back({ErrorChanged{job.id(), *texts.error}, &job});
  }
  if (texts.attempts) {
    batch.push_back({AttemptsChanged{job.id(), *texts.attempts}, &job});
  }
  if (status != nullptr) {
    batch.push_back({JobChanged{job.id(), *status}, &job});
  }
  if (batch.empty()) {
    return;
  }
  journal_->append({batch.data(), batch.size()});
  relocate(job, batch.back().location.value_or(job.location()));
  if (texts.error) {
    state_.jobs.set_error(job, std::move(*texts.error));
  }
  if (texts.attempts) {
    state_.jobs.set_attempts(job, std::move(*texts.attempts));
  }
  if (status != nullptr) {
    state_.move(job, *status, nullptr);
  }
}

void Queue::count_failure(const Job& job, const JobStatus& status) {
  const std::uint64_t exhausted = status.state == JobState::buried ? 1 : 0;
  const std::uint64_t is_news = report_on(job) == Report::none ? 1 : 0;
  totals_.failures += is_news;
  job.tube().totals.failures += is_news;
  totals_.exhausted += exhausted;
  job.tube().totals.exhausted += exhausted;
  totals_.timeouts += status.failure == Failure::timeout ? 1 : 0;
  count_end_of_run(job);
}

void Queue::count_end_of_run(const Job& job) {
  if (job.state() == JobState::reserved) {
    totals_.run_times.add(now_ - job.reserved_at());
    if (!unnoted_reports_.empty()) [[unlikely]] {
      unnoted_reports_.erase(job.id());
    }
  }
}

// Waiters and timers

void Queue::wait(Client& client, TimePoint until) {
  if (suspension().active()) {
    state_.dispatcher.offer_tubes_of(client);
  }
  state_.clients.wait(client, until);
}

void Queue::review_rights(Client& client) {
  if (client.watches && client.watches->review_rights() && client.waiting()) {
    state_.clients.stop_waiting(client);
    state_.dispatcher.offer_tubes_of(client);
    state_.clients.wait(client, client.wait_until);
  }
}

void Queue::dispatch() {
  while (can_dispatch()) {
    const auto match = state_.dispatcher.next_match();
    if (!match) {
      break;
    }
    if (match->job.is_expired(now_)) [[unlikely]] {
      state_.dispatcher.pass_over(match->job.tube());
      continue;
    }
    try {
      deliver(match->client, match->job);
      stop_waiting(match->client);
      if (match->job.body_is_on_disk()) [[unlikely]] {
        await_body(match->client, match->job, match->client.wait_until);
      } else {
        match->client.worker->reserved(match->job);
      }
    } catch (const std::bad_alloc&) {
      end_wait(match->client, WaitEnd::out_of_memory);
    }
  }
}

void Queue::end_wait(Client& client, WaitEnd end) {
  stop_waiting(client);
  client.worker->wait_ended(end);
}

void Queue::advance(TimePoint now, std::size_t steps) {
  set_time(now);
  if (end_of_pause() <= now_) {
    suspend({.restore = suspension().restore});
  }
  if (!history().empty()) {
    history().expire(now_, steps);
  }
  if (!state_.tubes.rates().empty()) {
    refill_buckets(steps);
  }
  if (has_terms_to_mind()) {
    advance_terms(steps);
  }
  const Timers<Tube>& tubes = state_.tubes.timers();
  const Timers<Client>& clients = state_.clients.timers();
  for (; steps > 0; --steps) {
    if (std::min(tubes.next_due(), clients.next_due()) > now_ || !has_room(Step::removal)) {
      break;
    }
    if (tubes.next_due() <= clients.next_due()) {
      expire(tubes.first());
    } else if (clients.first().waiting() && can_dispatch()) {
      // A job that came in time beats a timeout that is noticed with it.
      dispatch();
    } else {
      expire(clients.first());
    }
  }
  dispatch();
}

TimePoint Queue::next_deadline() const {
  if (can_dispatch()) {
    return now_;
  }
  const TimePoint due = std::min(
      {state_.tubes.timers().next_due(), state_.clients.timers().next_due(), end_of_pause()});
  return std::min({history().next_due(), tubes().rates().next_due(),
                   has_terms_to_mind() ? next_term() : never,
                   due != never && has_room(Step::removal) ? due : never});
}

void Queue::refill_buckets(std::size_t steps) {
  Rates& rates = state_.tubes.rates();
  for (; steps > 0 && rates.next_due() <= now_; --steps) {
    if (Tube* tube = rates.expire_first()) {
      state_.dispatcher.offer(*tube);
    }
  }
}

void Queue::expire(Tube& tube) {
  if (tube.pause.active() && tube.pause.until <= tube.due) {
    record(TubeChanged{tube.name, tubes().stored(tube.name).settings, Pause()}, nullptr);
    state_.tubes.end_pause(tube);
  } else if (Job& job = tube.delayed.top(); tube.is_ordered() && job.counters().attempts == 0) {
    end_first_delay(job);
  } else {
    record(DelayEnded{job.id()}, &job);
    state_.end_delay(job);
  }
}

// Its place must be stored, so without room or memory the job stays delayed for now.
void Queue::end_first_delay(Job& job) try {
  if (!has_room(Step::other)) {
    return state_.tubes.put_off(job.tube(), now_ + longest_put_off);
  }
  JobStatus status = job.status();
  status.state = JobState::ready;
  line_up(job, status);
} catch (const std::bad_alloc&) {
  state_.tubes.put_off(job.tube(), now_ + longest_put_off);
}

void Queue::expire(Client& client) {
  if (client.waiting()) {
    end_wait(client, deadline_is_soon(client) ? WaitEnd::deadline_soon : WaitEnd::timed_out);
  } else if (client.held.empty()) {
    state_.clients.destroy(client);
  } else if (!has_room(Step::other)) {
    // Out of the way of the timers behind it, which store nothing.
    state_.clients.put_off(client, now_ + longest_put_off);
  } else if (const TimePoint deadline = client.held.top().at();
             client.worker != nullptr &&
             (client.awaited != nullptr || client.worker->is_kept_waiting(deadline))) {
    const Duration overdue = now_ - deadline;
    state_.clients.put_off(client, now_ + std::clamp(overdue, shortest_put_off, longest_put_off));
  } else if (Job& job = client.held.top();
             job.reserved_at() > client.unreached_after || &job == client.awaited) {
    give_back(job);
  } else {
    const Failure cause = client.worker != nullptr ? Failure::timeout : Failure::disconnect;
    const JobStatus status = attempts::after_failure(job, cause, nullptr, now_, random_);
    count_failure(job, status);
    end_attempt(job, status, attempts::ending_of(cause), {});
    client.note_loss(true);
  }
}

}  // namespace haricot::storage
