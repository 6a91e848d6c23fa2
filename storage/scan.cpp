#include "storage/scan.hpp"

#include <fmt/format.h>

namespace haricot::storage {
namespace {

/// Reaching a job costs a cache miss or two, which take as long as searching this many bytes.
constexpr std::size_t cost_of_a_job = 512;
/// The most jobs, or tubes, that are passed over to fill one page.
constexpr int longest_search_for_a_page = 8192;

/// Times may be negative, and a cursor of 0 is the start.
constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

Cursor cursor_for(TimePoint time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ sign_bit;
}

TimePoint time_at(Cursor cursor) {
  return TimePoint(Duration(static_cast<std::int64_t>(cursor ^ sign_bit)));
}

bool is_among(JobState state, const std::vector<JobState>& states) {
  return std::ranges::count(states, state) > 0;
}

JobPage page_by_id(const Queue& queue, const std::vector<JobState>& states, Cursor after,
                   std::size_t limit) {
  JobPage page;
  const auto has_jobs = [&](JobState state) { return queue.census().in(state) > 0; };
  Job* job = after != UINT64_MAX && std::ranges::any_of(states, has_jobs)
                 ? queue.find_job_from(JobId{after + 1})
                 : nullptr;
  for (int looks = 0; job != nullptr; job = queue.find_job_from(next(job->id()))) {
    if (page.jobs.size() == limit || ++looks > longest_search_for_a_page) {
      page.next = after;
      break;
    }
    if (is_among(job->state(), states)) {
      page.jobs.push_back(job);
    }
    after = number(job->id());
  }
  return page;
}

}  // namespace

bool Selection::is_in_time(const Candidate& candidate) const {
  if (const Job* job = candidate.job; keeps_to_mark && job != nullptr) {
    // A job whose delay has ended is still among those of both states, and so is one that a flush
    // has buried while it waited.
    if (!(is_among(JobState::delayed, states)
              ? mark.is_untouched(*job) || mark.was_buried_by_flush(*job)
              : mark.has_stayed(*job))) {
      return false;
    }
  } else if (keeps_to_mark && candidate.time() > mark.time) {
    return false;
  }
  return !older_than || candidate.time() + *older_than <= mark.time;
}

Scan::Scan(Selection selection, Order order)
    : selection_(std::move(selection)), sieve_(selection_.filter), order_(order) {}

bool Scan::goes_by_id() const {
  const std::vector<JobState>& states = selection_.states;
  return is_of_all_tubes() && !states.empty() &&
         (states.size() > 1 || states.front() != JobState::buried);
}

std::string Scan::cursor() const {
  // With one tube and one state, it is a cursor of `list_jobs` too.
  return part_ == 0 && tube_.empty() ? std::to_string(after_)
                                     : fmt::format("{}:{}:{}", after_, part_, tube_);
}

bool Scan::go_on_from(std::string_view cursor) {
  const auto take_number = [&] {
    return cursor.empty() ? 0 : protocol::parse_number<Cursor>(protocol::take_until(cursor, ':'));
  };
  const std::optional<Cursor> after = take_number();
  const std::optional<Cursor> part = take_number();
  if (!after || !part || *part > live_parts() ||
      !(cursor.empty() || (is_of_all_tubes() && protocol::is_tube_name(cursor)))) {
    return false;
  }
  after_ = *after;
  part_ = *part;
  tube_ = cursor;
  return true;
}

Scan::Progress Scan::run(Queue& queue, std::size_t steps, std::size_t work, const Visit& visit) {
  Turn turn{queue, visit, steps, work};
  for (; part_ <= live_parts(); ++part_) {
    if (const auto progress = part_ < live_parts() ? run_live(turn) : run_finished(turn)) {
      return *progress;
    }
    after_ = 0;
    tube_.clear();
  }
  return Progress::at_end;
}

JobPage Scan::next_page(const Turn& turn) const {
  if (goes_by_id()) {
    return page_by_id(turn.queue, selection_.states, after_, turn.steps);
  }
  const Tube* tube = turn.queue.find_tube(is_of_all_tubes() ? tube_ : selection_.tube);
  return tube != nullptr
             ? list_jobs(turn.queue, *tube, selection_.states[part_], after_, turn.steps)
             : JobPage();
}

bool Scan::find_next_tube(const Queue& queue) {
  int looks = 0;
  after_ = 0;
  return queue.census().in(JobState::buried) > 0 &&
         !selection_.within.visit_after(queue.tubes(), tube_, [&](const Tube& tube) {
           return tube.buried.empty() && ++looks < longest_search_for_a_page;
         });
}

std::optional<Scan::Progress> Scan::run_live(Turn& turn) {
  const bool by_burial = !goes_by_id() && selection_.states[part_] == JobState::buried;
  const Cursor last = by_burial ? last_burial_ : number(selection_.mark.last_id);
  const JobPage page = next_page(turn);
  for (std::span ahead(page.jobs); !ahead.empty(); ahead = ahead.subspan(1)) {
    Job& job = *ahead.front();
    // Acting on an earlier job may have let a waiter take this one.
    const bool is_in_state = goes_by_id() ? is_among(job.state(), selection_.states)
                                          : job.state() == selection_.states[part_];
    const Cursor place = by_burial ? job.stamp() : number(job.id());
    if (const auto progress =
            is_in_state && place <= last ? look_at(turn, {&job}, place, ahead) : std::nullopt) {
      return progress;
    }
  }
  if (page.next && *page.next < last) {
    after_ = *page.next;
    return Progress::unfinished;
  }
  const bool goes_on = is_of_all_tubes() && by_burial && find_next_tube(turn.queue);
  return goes_on ? std::optional(Progress::unfinished) : std::nullopt;
}

std::optional<Scan::Progress> Scan::run_finished(Turn& turn) {
  using enum Selection::Finished;
  History& history = turn.queue.history();
  const std::string_view tube = is_of_all_tubes() ? std::string_view() : selection_.tube;
  if (selection_.finished == none ||
      (selection_.finished == open_failures && history.failures() == 0)) {
    return std::nullopt;
  }
  for (std::size_t step = 0; step < turn.steps; ++step) {
    FinishedJob* job = order_ == Order::oldest_finished_first
                           ? history.after(time_at(after_), tube)
                           : history.before(after_ != 0 ? time_at(after_) : never, tube);
    if (job == nullptr ||
        (order_ == Order::oldest_finished_first && job->finished_at() > selection_.mark.time)) {
      return std::nullopt;
    }
    const Cursor place = cursor_for(job->finished_at());
    if (selection_.finished == open_failures && !job->is_open_failure()) {
      after_ = place;
    } else if (const auto progress = look_at(turn, {.finished = job}, place, {})) {
      return progress;
    }
  }
  return Progress::unfinished;
}

std::optional<Scan::Progress> Scan::look_at(Turn& turn, const Candidate& candidate, Cursor place,
                                            std::span<Job* const> ahead) {
  if (turn.work >= turn.budget) {
    return Progress::unfinished;
  }
  turn.work += cost_of_a_job;
  std::optional<bool> matches =
      (selection_.within.is_all() || selection_.within.contains(candidate.tube())) &&
      selection_.is_in_time(candidate) && sieve_.lets_through(candidate, turn.work);
  if (*matches && sieve_.needs_body()) {
    if (candidate.body_is_on_disk() && !sieve_.is_in_the_middle_of(candidate)) {
      return fetch(turn, ahead);
    }
    do {
      matches = sieve_.lets_body_through(candidate, turn.work);
    } while (!matches && turn.work < turn.budget);
  }
  if (!matches) {
    return Progress::unfinished;
  }
  const Visited visited = *matches ? turn.visit(candidate, turn.work) : Visited::go_on;
  if (visited == Visited::needs_body) {
    return fetch(turn, ahead);
  }
  after_ = visited != Visited::not_now ? place : after_;
  return visited != Visited::go_on ? std::optional(Progress::stopped) : std::nullopt;
}

Scan::Progress Scan::fetch(Turn& turn, std::span<Job* const> ahead) const {
  std::vector<Job*> wanted{ahead.front()};
  for (ahead = ahead.subspan(1); !ahead.empty() && turn.work < turn.budget;
       ahead = ahead.subspan(1)) {
    if (sieve_.lets_through({ahead.front()}, turn.work)) {
      wanted.push_back(ahead.front());
    }
  }
  turn.queue.fetch_bodies(wanted);
  return Progress::awaits_body;
}

}  // namespace haricot::storage
