#include "storage/jobs.hpp"

namespace haricot::storage {

Job& Jobs::add(const JobImage& image, Tube& tube) {
  tube.ready.reserve(tube.census.jobs + 1);
  tube.delayed.reserve(tube.census.jobs + 1);
  Job& job = index_.insert(Job::make(image, tube));
  if (!image.key.empty()) {
    try {
      tube.keys.emplace(job.key(), &job);
    } catch (const std::bad_alloc&) {
      index_.erase(job);
      throw;
    }
  }
  for (Census* census : {&census_, &tube.census}) {
    ++census->jobs;
    census->bytes += image.body.size();
  }
  count(job, 1);
  footprint_ += job.footprint();
  stamps_ = std::max(stamps_, image.status.burial);
  note_id(image.id);
  return job;
}

void Jobs::erase(Job& job) {
  Tube& tube = job.tube();
  count(job, -1);
  for (Census* census : {&census_, &tube.census}) {
    --census->jobs;
    census->bytes -= job.body().size();
  }
  footprint_ -= job.footprint();
  // A salvaged log can hold two jobs with one key, and only the first is listed under it.
  if (const auto key = tube.keys.find(job.key()); key != tube.keys.end() && key->second == &job) {
    tube.keys.erase(key);
  }
  index_.erase(job);
  tube.ready.shrink_toward(tube.census.jobs);
  tube.delayed.shrink_toward(tube.census.jobs);
}

void Jobs::prepare_for_status(Job& job) {
  if (!job.detailed_) {
    const std::size_t before = job.footprint();
    job.need_details();
    footprint_ += job.footprint() - before;
  }
}

void Jobs::prepare_for_error(Job& job) {
  prepare_for_status(job);
  const std::size_t before = job.footprint();
  job.need_extras();
  footprint_ += job.footprint() - before;
}

void Jobs::set_status(Job& job, const JobStatus& status, Client* holder) {
  count(job, -1);
  job.set_status(status);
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

void Jobs::count(const Job& job, std::int64_t step) {
  const bool urgent = job.state() == JobState::ready && job.priority() < first_calm_priority;
  for (Census* census : {&census_, &job.tube().census}) {
    census->by_state[static_cast<std::size_t>(job.state())] += static_cast<std::uint64_t>(step);
    census->urgent += urgent ? static_cast<std::uint64_t>(step) : 0;
  }
}

}  // namespace haricot::storage
