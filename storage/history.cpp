#include "storage/history.hpp"

#include "storage/prefetch.hpp"

namespace haricot::storage {
namespace {

std::uint64_t footprint_of(const TubeHistory& tube) {
  constexpr std::size_t node_and_timer = 72;
  return node_and_timer + allocated_size(sizeof(TubeHistory)) + allocated_size(tube.name.size());
}

FinishedJob* last_before(auto& order, TimePoint time) {
  const auto next = order.lower_bound(time);
  return next != order.begin() ? &*std::prev(next) : nullptr;
}

FinishedJob* first_after(auto& order, TimePoint time) {
  const auto next = order.upper_bound(time);
  return next != order.end() ? &*next : nullptr;
}

FinishedImage with_body_lost(FinishedImage image) {
  image.job = image.job.with_body_on_disk(image.job.body_size());
  image.job.body_is_lost = true;
  return image;
}

void insert_in_order(auto& order, FinishedJob& job) {
  if (order.empty() || order.rbegin()->finished_at() <= job.finished_at()) [[likely]] {
    order.push_back(job);
  } else {
    order.insert(job);
  }
}

}  // namespace

FinishedJob& History::add(const FinishedImage& image) {
  const bool keeps_body =
      image.job.size_on_disk == 0 && image.job.body.size() <= FinishedJob::largest_body;
  FinishedJob::Owner fresh =
      keeps_body ? FinishedJob::make(image) : FinishedJob::make(with_body_lost(image));
  TubeHistory& tube = need_home(image.job.tube);
  if (FinishedJob* old = find(fresh->id())) [[unlikely]] {
    TubeHistory& old_home = *old->home_;
    unlink(*old);
    FinishedJob& job = index_.replace(std::move(fresh));
    link(job, tube);
    drop_if_empty(old_home);
    return job;
  }
  try {
    FinishedJob& job = index_.insert(std::move(fresh));
    link(job, tube);
    return job;
  } catch (const std::bad_alloc&) {
    drop_if_empty(tube);
    throw;
  }
}

void History::note_rerun(JobId finished, JobId fresh) {
  if (FinishedJob* job = find(finished)) {
    count_failure(*job, -1);
    job->rerun_as_ = fresh;
  }
}

// Jobs go in about the order of their ids, long after they have left the processor's caches. The
// trees soon read the next ones, and new jobs get their memory.
void History::remove(FinishedJob& job) {
  if (const FinishedJob* later = index_.find_ahead_of(job, 48)) {
    constexpr std::size_t usual_size = 384;
    prefetch(later, usual_size);
  }
  TubeHistory& tube = *job.home_;
  unlink(job);
  index_.erase(job);
  drop_if_empty(tube);
}

void History::shrink_to(std::uint64_t footprint) {
  while (footprint_ > footprint) {
    remove(*order_.begin());
  }
}

bool History::shrink_for_rerun(std::uint64_t footprint, const FinishedJob& job) {
  while (footprint_ > footprint) {
    if (&*order_.begin() == &job || order_.begin()->is_open_failure()) {
      return false;
    }
    remove(*order_.begin());
  }
  return true;
}

void History::remove_all_of(std::string_view tube) {
  while (TubeHistory* home = home_of(tube)) {
    remove(*home->jobs.begin());
  }
}

void History::keep_at_most(std::string_view tube, Seconds time) {
  if (TubeHistory* home = home_of(tube)) {
    home->longest_keep = time;
    schedule(*home);
  }
}

void History::expire(TimePoint now, std::size_t steps) {
  for (; steps > 0 && next_due() <= now; --steps) {
    remove(*timers_.first().jobs.begin());
  }
}

FinishedJob* History::before(TimePoint time, std::string_view tube) {
  if (tube.empty()) {
    return last_before(order_, time);
  }
  TubeHistory* home = home_of(tube);
  return home != nullptr ? last_before(home->jobs, time) : nullptr;
}

FinishedJob* History::after(TimePoint time, std::string_view tube) {
  if (tube.empty()) {
    return first_after(order_, time);
  }
  TubeHistory* home = home_of(tube);
  return home != nullptr ? first_after(home->jobs, time) : nullptr;
}

TubeHistory* History::home_of(std::string_view name) const {
  if (recent_ == nullptr || recent_->name != name) {
    const auto found = tubes_.find(name);
    recent_ = found != tubes_.end() ? found->second.get() : nullptr;
  }
  return recent_;
}

TubeHistory& History::need_home(std::string_view name) {
  if (TubeHistory* home = home_of(name)) {
    return *home;
  }
  timers_.make_room_for(tubes_.size() + 1);
  auto fresh = std::make_unique<TubeHistory>();
  fresh->name = name;
  TubeHistory& home = *fresh;
  tubes_.emplace(home.name, std::move(fresh));
  footprint_ += footprint_of(home);
  return home;
}

void History::drop_if_empty(TubeHistory& tube) {
  if (tube.jobs.empty()) {
    footprint_ -= footprint_of(tube);
    recent_ = nullptr;
    tubes_.erase(tubes_.find(tube.name));
  }
}

void History::link(FinishedJob& job, TubeHistory& tube) {
  job.home_ = &tube;
  // A time is a place in the history. Stored times can meet, since each went through the wall
  // clock.
  if (job.finished_at_ <= last_finish()) [[unlikely]] {
    for (auto other = order_.lower_bound(job.finished_at_);
         other != order_.end() && other->finished_at_ == job.finished_at_; ++other) {
      job.finished_at_ += Duration(1);
    }
  }
  insert_in_order(order_, job);
  insert_in_order(tube.jobs, job);
  footprint_ += job.footprint();
  count_failure(job, 1);
  if (&*tube.jobs.begin() == &job) {
    schedule(tube);
  }
}

void History::unlink(FinishedJob& job) {
  TubeHistory& tube = *job.home_;
  order_.erase(order_.iterator_to(job));
  tube.jobs.erase(tube.jobs.iterator_to(job));
  footprint_ -= job.footprint();
  count_failure(job, -1);
  schedule(tube);
}

void History::count_failure(const FinishedJob& job, std::int64_t step) {
  if (job.is_open_failure()) {
    failures_ += static_cast<std::uint64_t>(step);
    job.home_->failures += static_cast<std::uint64_t>(step);
  }
}

void History::schedule(TubeHistory& tube) {
  const FinishedJob* oldest = tube.jobs.empty() ? nullptr : &*tube.jobs.begin();
  timers_.set(tube, oldest != nullptr
                        ? oldest->finished_at() + std::min(oldest->keep(), tube.longest_keep)
                        : never);
}

}  // namespace haricot::storage
