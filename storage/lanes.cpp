#include "storage/lanes.hpp"

#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

/// The most that `largest` looks at.
constexpr std::size_t lanes_looked_at = 4096;

std::uint64_t footprint_of(const Lane& lane) {
  constexpr std::size_t entry_and_heap = 48;
  return allocated_size(sizeof(Lane)) + entry_and_heap + allocated_size(lane.name.size());
}

/// Lanes of 1 to 7 jobs are one class, or nearly every job would move its lane to another list.
std::size_t size_class_of(std::uint32_t jobs) {
  return jobs > 0 ? static_cast<std::size_t>(std::bit_width(jobs | 7U)) : 0;
}

bool is_retrying(const Job& job) {
  return job.state() == JobState::delayed && job.counters().attempts > 0 && !job.is_waiting();
}

}  // namespace

Lanes::Lanes(Tube& tube) : tube_(tube), common_(tube, {}) {
  common_.ready.swap(tube.ready);
  common_.reserved = static_cast<std::uint32_t>(tube.census.in(JobState::reserved));
  resize(common_, static_cast<std::uint32_t>(tube.census.jobs));
  review(common_);
}

void Lanes::for_each_lane(auto visit) {
  visit(common_);
  by_name_.for_each(visit);
}

void Lanes::configure() {
  const bool is_ordered = tube_.is_ordered();
  const std::uint32_t max_reserved = tube_.settings().lane_max_reserved.value_or(UINT32_MAX);
  if (is_ordered == is_ordered_ && max_reserved == max_reserved_) {
    return;
  }
  max_reserved_ = max_reserved;
  if (std::exchange(is_ordered_, is_ordered) != is_ordered) {
    for_each_lane([&](Lane& lane) {
      is_ordered ? lane.ready.reorder<ByPlace>() : lane.ready.reorder<ByRank>();
      lane.retrying = 0;
    });
    for (const Job* job : is_ordered ? tube_.delayed.items() : std::span<Job* const>()) {
      count(lane_of(job->home()), *job, 1);
    }
  }
  for_each_lane([&](Lane& lane) {
    take_out_of_line(lane);
    review(lane, lane.ready.empty() ? 0 : number(lane.ready.top().id()));
  });
}

// Making and dropping lanes

const Home& Lanes::prepare(std::string_view name) {
  Lane* lane = name.empty() ? &common_ : by_name_.find(name);
  if (lane == nullptr) {
    if (vacant_ != nullptr) {
      by_name_.remove(*std::exchange(vacant_, nullptr));
    }
    lane = vacant_ = &by_name_.add(std::make_unique<Lane>(tube_, name));
  }
  lane->ready.reserve(std::size_t{lane->jobs} + 1);
  return name.empty() ? tube_.home : lane->home;
}

std::uint64_t Lanes::add_job(const Home& home) {
  Lane& lane = lane_of(home);
  resize(lane, lane.jobs + 1);
  if (&lane != vacant_) {
    return 0;
  }
  vacant_ = nullptr;
  ++named_;
  return footprint_of(lane);
}

std::uint64_t Lanes::remove_job(const Home& home) {
  Lane& lane = lane_of(home);
  resize(lane, lane.jobs - 1);
  review(lane);
  if (lane.jobs > 0 || &lane == &common_) {
    lane.ready.shrink_toward(lane.jobs);
    return 0;
  }
  const std::uint64_t freed = footprint_of(lane);
  by_name_.remove(lane);
  --named_;
  return freed;
}

void Lanes::resize(Lane& lane, std::uint32_t jobs) {
  const std::size_t bits = size_class_of(jobs);
  if (bits != size_class_of(std::exchange(lane.jobs, jobs))) {
    lane.size_hook.unlink();
    if (jobs > 0) {
      by_size_[size_classes - std::min(bits, size_classes)].push_back(lane);
    }
  }
}

// The line

void Lanes::count(Lane& lane, const Job& job, std::uint32_t step) const {
  lane.reserved += job.state() == JobState::reserved ? step : 0;
  lane.retrying += is_ordered_ && is_retrying(job) ? step : 0;
}

void Lanes::enter(Job& job) {
  Lane& lane = lane_of(job.home());
  const bool may_matter = job.state() != JobState::ready ||
                          (is_ordered_ ? lane.ready.add<ByPlace>(job) : lane.ready.add(job));
  count(lane, job, 1);
  if (may_matter || !lane.is_in_line) {
    review(lane);
  }
}

void Lanes::leave(Job& job) {
  Lane& lane = lane_of(job.home());
  if (job.state() == JobState::ready) {
    is_ordered_ ? lane.ready.erase<ByPlace>(job) : lane.ready.erase(job);
  }
  count(lane, job, -1U);
}

void Lanes::end_turn(const Job& job) {
  if (Lane& lane = lane_of(job.home()); lane.is_in_line) {
    take_out_of_line(lane);
    review(lane);
  }
  prefetch_turns(line_.begin(), line_.end());
}

Hold Lanes::hold_on(const Lane& lane) const {
  if (lane.ready.empty()) {
    return Hold::none;
  }
  if (is_ordered_ && lane.reserved + lane.retrying > 0) {
    return Hold::ordered;
  }
  return lane.reserved >= max_reserved_ ? Hold::lane_max_reserved : Hold::none;
}

void Lanes::review(Lane& lane) {
  review(lane, turns_ + 1);
}

void Lanes::review(Lane& lane, std::uint64_t turn) {
  const bool is_held = hold_on(lane) != Hold::none;
  if (is_held != lane.held_hook.is_linked()) {
    is_held ? held_.push_back(lane) : lane.held_hook.unlink();
  }
  if (is_held || lane.ready.empty()) {
    return take_out_of_line(lane);
  }
  if (const Priority priority = lane.ready.top().priority();
      !lane.is_in_line || lane.rank.priority != priority) {
    take_out_of_line(lane);
    lane.rank = {.priority = priority, .arrival = turn};
    lane.is_in_line = true;
    turns_ = std::max(turns_, turn);
    line_.insert(line_.end(), lane);
  }
}

void Lanes::take_out_of_line(Lane& lane) {
  if (std::exchange(lane.is_in_line, false)) {
    line_.erase(line_.iterator_to(lane));
  }
}

// Looking

std::vector<const Lane*> Lanes::largest(std::size_t count) const {
  std::vector<const Lane*> found;
  for (const auto& lanes : by_size_) {
    const std::size_t most = found.size() < count ? lanes_looked_at : 0;
    for (auto lane = lanes.begin(); lane != lanes.end() && found.size() < most; ++lane) {
      found.push_back(&*lane);
    }
  }
  const auto end = found.begin() + static_cast<std::ptrdiff_t>(std::min(count, found.size()));
  std::partial_sort(found.begin(), end, found.end(), [](const Lane* a, const Lane* b) {
    return a->jobs != b->jobs ? a->jobs > b->jobs : a->name < b->name;
  });
  found.erase(end, found.end());
  return found;
}

void Lanes::visit_ready_lanes(auto visit) const {
  if (std::all_of(line_.begin(), line_.end(), visit)) {
    for (auto lane = held_.begin(); lane != held_.end() && visit(*lane); ++lane) {
    }
  }
}

std::vector<Job*> Lanes::ready_jobs() const {
  std::vector<Job*> jobs;
  visit_ready_lanes([&](const Lane& lane) {
    jobs.insert(jobs.end(), lane.ready.items().begin(), lane.ready.items().end());
    return true;
  });
  return jobs;
}

// Round by round, as the lanes will give them.
void Lanes::foresee(std::size_t count, const std::function<bool(Job&)>& visit) const {
  std::vector<const Lane*> lanes;
  visit_ready_lanes([&](const Lane& lane) {
    lanes.push_back(&lane);
    return lanes.size() < count;
  });
  std::vector<std::pair<std::size_t, Job*>> by_round;
  for (const Lane* lane : lanes) {
    std::size_t round = 0;
    const auto add = [&](Job& job) {
      by_round.emplace_back(round, &job);
      return ++round < count / lanes.size();
    };
    is_ordered_ ? lane->ready.visit_in_order<ByPlace>(add) : lane->ready.visit_in_order(add);
  }
  std::ranges::stable_sort(by_round, {}, [](const auto& each) { return each.first; });
  for (auto next = by_round.begin(); next != by_round.end() && visit(*next->second); ++next) {
  }
}

}  // namespace haricot::storage
