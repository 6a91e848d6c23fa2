#include "storage/sweep.hpp"

namespace haricot::storage {
namespace {

/// Of changing a job; see `Sieve`.
constexpr std::size_t cost_of_a_change = 2048;

/// A body is copied if it comes out of the history, and may be written again if it goes in.
std::size_t work_to_change(const Queue& queue, const Candidate& candidate) {
  if (candidate.job == nullptr) {
    return cost_of_a_change + candidate.body().size();
  }
  return cost_of_a_change +
         (queue.history_wants_body(*candidate.job) ? candidate.job->body_size() : 0);
}

/// Its `tube` is empty if the scope has an option of a later release.
protocol::Options options_in(std::string_view scope) {
  namespace option = protocol::option;
  const std::string_view tube = protocol::take_word(scope);
  protocol::ParsedOptions parsed =
      protocol::parse_options(scope, option::filter | option::to | option::pri | option::within);
  parsed.options.tube = parsed.bad_word.empty() ? tube : "";
  return std::move(parsed.options);
}

Selection selection_for(const Sweep::Plan& plan, const Mark& mark, const protocol::Options& given) {
  const bool is_rerun = plan.action == Sweep::Action::rerun && !given.tube.empty();
  return {.tube = std::string(given.tube),
          .states = plan.action <= Sweep::Action::set ? plan.states : std::vector<JobState>(),
          .finished = is_rerun ? Selection::Finished::all : Selection::Finished::none,
          .filter = given.filter,
          .older_than = plan.older_than,
          .mark = mark,
          .within = protocol::TubeSet::parse(given.within.value_or(protocol::all_tubes))
                        .value_or(protocol::TubeSet(std::vector<std::string>()))};
}

}  // namespace

Sweep::Sweep(const Plan& plan, const Mark& mark, std::uint64_t count)
    : Sweep(plan, mark, options_in(plan.scope)) {
  outcome_.count = count;
}

Sweep::Sweep(const Plan& plan, const Mark& mark, const protocol::Options& options)
    : plan_(plan),
      to_(options.to),
      priority_(Priority{options.pri}),
      scan_(selection_for(plan, mark, options), Scan::Order::oldest_finished_first),
      takes_from_front_(plan.action <= Action::flush && protocol::is_tube_name(plan.scope)) {}

bool Sweep::run(Queue& queue, std::size_t steps, const Limits& limits) {
  waits_for_ = Obstacle::none;
  burials_left_ = steps;
  if (const auto ended = takes_from_front_ ? run_from_front(queue, steps, limits) : std::nullopt) {
    return *ended;
  }
  takes_from_front_ = false;
  const auto visit = [&](const Candidate& candidate, std::size_t& work) {
    if (!is_due(candidate)) {
      return Scan::Visited::go_on;
    }
    if (needs_body(queue, candidate)) {
      return Scan::Visited::needs_body;
    }
    work += work_to_change(queue, candidate);
    if (!act(queue, candidate, limits)) {
      return Scan::Visited::not_now;
    }
    return has_ended() ? Scan::Visited::was_last : Scan::Visited::go_on;
  };
  const Scan::Progress progress =
      has_ended() ? Scan::Progress::at_end : scan_.run(queue, steps, Scan::work_per_turn, visit);
  waits_for_ = progress == Scan::Progress::awaits_body ? Obstacle::body : waits_for_;
  return progress == Scan::Progress::at_end || has_ended();
}

std::optional<bool> Sweep::run_from_front(Queue& queue, std::size_t steps, const Limits& limits) {
  for (const JobState state : plan_.states) {
    for (const Tube* tube = nullptr;
         !has_ended() && (tube = queue.find_tube(plan_.scope)) && tube->census.in(state) > 0;) {
      const Candidate first{tube->first(state)};
      if (!scan_.selection().is_in_time(first) || !is_due(first) || needs_body(queue, first)) {
        return std::nullopt;
      }
      const std::size_t step = work_to_change(queue, first) / cost_of_a_change;
      if (steps == 0 || !act(queue, first, limits)) {
        return false;
      }
      steps -= std::min(steps, step);
    }
  }
  return true;
}

// The history gets the bodies of as many flushed jobs as it can hold. Reading those of a larger
// backlog would be in vain.
bool Sweep::needs_body(const Queue& queue, const Candidate& candidate) const {
  if (plan_.action != Action::flush || !candidate.body_is_on_disk()) {
    return false;
  }
  const std::uint64_t room = queue.history().limits().max_bytes;
  return queue.history_wants_body(*candidate.job) &&
         (bytes_flushed_ < room || candidate.job->tube().census.bytes <= room);
}

bool Sweep::is_due(const Candidate& candidate) const {
  switch (plan_.action) {
    case Action::kick:
      return !candidate.job->body_is_lost() && !candidate.job->is_waiting();
    case Action::move:
      return candidate.tube() != to_;
    case Action::set:
      return candidate.job->priority() != priority_;
    case Action::rerun:
      return candidate.finished->rerun_as() == JobId{};
    default:
      return true;
  }
}

bool Sweep::act(Queue& queue, const Candidate& candidate, const Limits& limits) {
  if (!queue.has_room(plan_.action == Action::flush ? Step::removal : Step::other)) {
    return succeeded(Verdict::later);
  }
  switch (plan_.action) {
    case Action::kick:
      queue.kick_in_turn(*candidate.job);
      break;
    case Action::flush:
      return flush(queue, *candidate.job);
    case Action::move:
      return has_memory_for_details(*candidate.job, limits) && move(queue, *candidate.job);
    case Action::set:
      if (!has_memory_for_details(*candidate.job, limits)) {
        return false;
      }
      queue.set_priority(*candidate.job, priority_);
      break;
    case Action::rerun:
      return rerun(queue, *candidate.finished, limits);
  }
  return succeeded(Verdict::done);
}

bool Sweep::flush(Queue& queue, Job& job) {
  const std::size_t left_before = burials_left_;
  const bool holds_none = queue.bury_waiting_for(job, Failure::flushed, burials_left_);
  if (burials_left_ != left_before) {
    scan_.look_at_burials_to(queue.last_stamp());
  }
  if (!holds_none) {
    return burials_left_ > 0 && succeeded(Verdict::later);
  }
  if (queue.awaits_room_to_finish(job) || !queue.has_room(Step::removal)) {
    return succeeded(Verdict::later);
  }
  bytes_flushed_ += job.body_size();
  queue.flush(job);
  return succeeded(Verdict::done);
}

bool Sweep::move(Queue& queue, Job& job) {
  return key_is_taken(queue, to_, job.id(), job.key()) || succeeded(queue.move(job, to_));
}

bool Sweep::rerun(Queue& queue, const FinishedJob& finished, const Limits& limits) {
  if (queue.draining() || queue.suspension().restoring()) {
    outcome_.stopped = Obstacle::draining;
    return false;
  }
  if (finished.body_is_lost()) {
    ++outcome_.no_body;
    return true;
  }
  JobImage image = finished.image_for_rerun();
  const Profile& profile = queue.tubes().profile_for(image.tube);
  const std::string key =
      image.key.empty() && profile.settings.key_by ? profile.key_for(image.body) : "";
  image.key = key.empty() ? image.key : key;
  if (key_is_taken(queue, image.tube, finished.id(), image.key)) {
    return true;
  }
  if (queue.tubes().size() >= limits.max_tubes.value_or(SIZE_MAX) &&
      queue.find_tube(image.tube) == nullptr) {
    outcome_.stopped = Obstacle::max_tubes;
    return false;
  }
  if (!has_memory(Job::largest_block(image.body.size()), limits, &finished)) {
    return false;
  }
  const bool is_large = image.body.size() >= Job::shared_body_size;
  if (is_large && std::exchange(copied_job_, finished.id()) != finished.id()) {
    copied_body_ = SharedBody::copy_of(image.body);
  }
  return succeeded(queue.put(is_large ? image.with_body(copied_body_) : image).verdict);
}

bool Sweep::key_is_taken(const Queue& queue, std::string_view tube, JobId id,
                         std::string_view key) {
  const bool is_taken = !key.empty() && queue.find_keyed(tube, key) != nullptr;
  if (is_taken && outcome_.key_taken++ < Outcome::max_listed) {
    outcome_.listed.emplace_back(id, key);
  }
  return is_taken;
}

bool Sweep::succeeded(Verdict verdict) {
  if (verdict == Verdict::done) {
    ++outcome_.count;
  } else if (verdict == Verdict::later) {
    waits_for_ = Obstacle::room;
  } else if (verdict == Verdict::over_max_bytes) {
    outcome_.stopped = Obstacle::max_bytes;
  } else {
    outcome_.stopped = verdict == Verdict::no_room ? Obstacle::room : Obstacle::max_jobs;
  }
  return verdict == Verdict::done;
}

bool Sweep::has_memory_for_details(const Job& job, const Limits& limits) {
  return job.has_details() || has_memory(sizeof(JobDetails), limits);
}

bool Sweep::has_memory(std::size_t size, const Limits& limits, const FinishedJob* rerun) {
  const Admission admission = limits.admit ? limits.admit(size, rerun) : Admission::granted;
  if (admission == Admission::later) {
    waits_for_ = Obstacle::memory;
  } else if (admission == Admission::refused) {
    outcome_.stopped = Obstacle::memory;
  }
  return admission == Admission::granted;
}

}  // namespace haricot::storage
