#include "storage/jobs.hpp"

namespace haricot::storage {

namespace {

/// An entry for the keys, which can be merged into those without allocating.
Jobs::Keys key_entry_of(Job& job, const Tube& tube) {
  Jobs::Keys entry;
  if (!job.key().empty()) {
    entry[{&tube, job.key()}] = &job;
  }
  return entry;
}

}  // namespace

Job* Jobs::find_keyed(const Tube& tube, std::string_view key) const {
  const auto found = keys_.find({&tube, key});
  return found != keys_.end() ? found->second : nullptr;
}

Job::Owner Jobs::make(const JobImage& image, const Home& home) {
  Job::Owner job = Job::make(image, home, bodies_.pages(image));
  if (job->has_extras() && image.has_terms()) [[unlikely]] {
    give_terms(*job, image);
  }
  return job;
}

[[gnu::noinline]] void Jobs::give_terms(Job& job, const JobImage& image) {
  const auto tie_to = [&](std::string_view group) {
    return group.empty()
               ? nullptr
               : std::make_unique<Tie>(Tie{&job, job.id(), groups_.lease(group, job.tube().name)});
  };
  expiries_.make_room_for(with_terms_ + 1);
  std::unique_ptr<Terms>& terms = job.need_extras().terms = std::make_unique<Terms>();
  terms->job = &job;
  terms->group = tie_to(image.group);
  terms->wait_for = tie_to(image.wait_for);
  job.set_terms(*terms, image.status);
}

[[gnu::noinline]] void Jobs::enter(Terms& terms) {
  const JobState state = terms.job->state();
  ++with_terms_;
  if (terms.expires != TimePoint() && (state == JobState::ready || state == JobState::delayed)) {
    expiries_.set(terms, terms.expires);
  }
  groups_.enter(terms, state);
}

[[gnu::noinline]] void Jobs::leave(Terms& terms) {
  expiries_.set(terms, never);
  expiries_.shrink_toward(with_terms_--);
  groups_.leave(terms, terms.job->state());
}

const Home& Jobs::prepare_home(Tube& tube, std::string_view lane) {
  tube.delayed.reserve(tube.census.jobs + 1);
  if (tube.lanes || !lane.empty()) [[unlikely]] {
    return tubes_.need_lanes(tube).prepare(lane);
  }
  tube.ready.reserve(tube.census.jobs + 1);
  return tube.home;
}

void Jobs::move_in(const Home& home) {
  if (Lanes* lanes = home.tube->lanes.get()) [[unlikely]] {
    footprint_ += lanes->add_job(home);
  }
}

void Jobs::move_out(const Home& home) {
  Tube& tube = *home.tube;
  if (tube.lanes) [[unlikely]] {
    footprint_ -= tube.lanes->remove_job(home);
  }
  tube.ready.shrink_toward(tube.census.jobs);
  tube.delayed.shrink_toward(tube.census.jobs);
}

Job& Jobs::add(const JobImage& image, Tube& tube) {
  const Home& home = prepare_home(tube, image.lane);
  Job& job = index_.insert(make(image, home));
  if (!image.key.empty() || job.is_paged()) {
    try {
      enrol(job, image);
    } catch (const std::bad_alloc&) {
      index_.erase(job);
      throw;
    }
  }
  count_in(job);
  move_in(home);
  stamps_ = std::max(stamps_, image.status.burial);
  note_id(std::max(image.id, image.status.place));
  return job;
}

void Jobs::enrol(Job& job, const JobImage& image) {
  Keys key = key_entry_of(job, job.tube());
  if (job.is_paged()) {
    bodies_.add(job, image, tubes_.size());
  }
  keys_.merge(key);
}

void Jobs::count_in(const Job& job) {
  for (Census* census : {&census_, &job.tube().census}) {
    ++census->jobs;
    census->bytes += job.body_size();
    census->lost += job.body_is_lost() ? 1 : 0;
  }
  count(job, 1);
  footprint_ += job.footprint();
}

void Jobs::count_out(const Job& job) {
  for (Census* census : {&census_, &job.tube().census}) {
    --census->jobs;
    census->bytes -= job.body_size();
    census->lost -= job.body_is_lost() ? 1 : 0;
  }
  count(job, -1);
  footprint_ -= job.footprint();
}

void Jobs::forget_body(Job& job) {
  if (job.is_paged()) [[unlikely]] {
    bodies_.remove(job);
  }
}

// A salvaged log can hold two jobs with one key, and only the first is listed under it.
void Jobs::unlist_key(const Job& job) {
  if (job.has_extras()) [[unlikely]] {
    const auto key = keys_.find({&job.tube(), job.key()});
    if (key != keys_.end() && key->second == &job) {
      keys_.erase(key);
    }
  }
}

void Jobs::drop_key(Job& job) {
  if (!job.key().empty()) {
    unlist_key(job);
    footprint_ -= job.footprint();
    std::string().swap(job.details_->extras->key);
    footprint_ += job.footprint();
  }
}

// The entry's name points into the job that it is for.
void Jobs::list_in_place_of_twin(Job& job) {
  Keys::node_type entry = keys_.extract({&job.tube(), job.key()});
  entry.key().second = job.key();
  entry.mapped() = &job;
  keys_.insert(std::move(entry));
}

void Jobs::lose_body(Job& job) {
  count_out(job);
  forget_body(job);
  job.destroy_body();
  count_in(job);
}

void Jobs::set_body_address(Job& job, BodyAddress address) {
  if (job.is_paged()) {
    invariant(address.head <= BodyAddress::max_head, "a record's head is too long");
    job.paged().offset = address.offset;
    job.tail_size_ = static_cast<std::uint16_t>(Job::first_paged + address.head);
  }
}

void Jobs::erase(Job& job) {
  const Home& home = job.home();
  count_out(job);
  forget_body(job);
  unlist_key(job);
  index_.erase(job);
  move_out(home);
}

Jobs::Replacement Jobs::prepare_replacement(const JobImage& image, const Home& home) {
  Replacement replacement{make(image, home)};
  Job& job = *replacement.job;
  job.need_details();
  replacement.key = key_entry_of(job, job.tube());
  if (job.is_paged()) {
    bodies_.add(job, image, tubes_.size());
  }
  return replacement;
}

Job& Jobs::replace(Job& old, Replacement replacement) {
  count_out(old);
  forget_body(old);
  unlist_key(old);
  Job& job = index_.replace(std::move(replacement.job));
  keys_.merge(replacement.key);
  note_id(job.place());
  job.details_->stamp = job.state() == JobState::buried ? job.stamp() : ++stamps_;
  count_in(job);
  return job;
}

Jobs::Arrival Jobs::prepare_for_tube(Job& job, Tube& tube) {
  if (job.is_paged()) {
    bodies_.make_shelf(tube, tubes_.size());
  }
  return {prepare_home(tube, job.lane()), key_entry_of(job, tube)};
}

void Jobs::move_to(Job& job, Arrival arrival) {
  const Home& from = job.home();
  count_out(job);
  unlist_key(job);
  job.is_paged() ? bodies_.move(job, arrival.home) : job.set_home(arrival.home);
  keys_.merge(arrival.key);
  for (Group* group : {job.group(), job.wait_for()}) {
    if (group != nullptr) {
      Groups::widen_scope(*group, job.tube().name);
    }
  }
  count_in(job);
  move_in(arrival.home);
  move_out(from);
}

void Jobs::prepare_for_status(Job& job) {
  if (!job.detailed_) {
    const std::size_t before = job.footprint();
    job.need_details();
    footprint_ += job.footprint() - before;
  }
}

void Jobs::prepare_for_texts(Job& job) {
  prepare_for_status(job);
  const std::size_t before = job.footprint();
  job.need_extras();
  footprint_ += job.footprint() - before;
}

void Jobs::set_status(Job& job, const JobStatus& status, Client* holder) {
  count(job, -1);
  job.set_status(status);
  note_id(status.place);
  if (status.state == JobState::reserved) {
    set_holder(job, *holder);
  } else if (status.state == JobState::buried) {
    stamps_ = std::max(stamps_, status.burial);
  } else {
    job.details_->stamp = ++stamps_;
  }
  count(job, 1);
}

// It keeps its deadline as the time since when it has been ready, and so needs no details.
void Jobs::end_delay(Job& job) {
  count(job, -1);
  job.state_ = JobState::ready;
  count(job, 1);
}

void Jobs::set_error(Job& job, std::string error) {
  footprint_ += allocated_size(error.size()) - allocated_size(job.error().size());
  job.details_->extras->error.swap(error);
}

void Jobs::set_attempts(Job& job, std::string attempts) {
  footprint_ += allocated_size(attempts.size()) - allocated_size(job.attempts().size());
  job.details_->extras->attempts.swap(attempts);
}

void Jobs::count(const Job& job, std::int64_t step) {
  const bool urgent = job.state() == JobState::ready && job.priority() < first_calm_priority;
  for (Census* census : {&census_, &job.tube().census}) {
    census->by_state[static_cast<std::size_t>(job.state())] += static_cast<std::uint64_t>(step);
    census->urgent += urgent ? static_cast<std::uint64_t>(step) : 0;
  }
}

}  // namespace haricot::storage
