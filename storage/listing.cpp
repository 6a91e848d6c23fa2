#include "storage/listing.hpp"

namespace haricot::storage {
namespace {

/// The most jobs that one page looks at.
constexpr std::size_t scan_limit = 8192;

JobPage list_buried(const Tube& tube, Cursor after, std::size_t limit) {
  JobPage page;
  auto details = tube.buried.upper_bound(after);
  for (; details != tube.buried.end() && page.jobs.size() < limit; ++details) {
    page.jobs.push_back(details->job);
    after = details->stamp;
  }
  if (details != tube.buried.end()) {
    page.next = after;
  }
  return page;
}

/// So that a small tube is listed at once, however many jobs other tubes have.
JobPage list_heap(std::span<Job* const> heap, Cursor after, std::size_t limit) {
  JobPage page;
  std::copy_if(heap.begin(), heap.end(), std::back_inserter(page.jobs),
               [&](const Job* job) { return number(job->id()) > after; });
  const bool more = page.jobs.size() > limit;
  const auto end = more ? page.jobs.begin() + static_cast<std::ptrdiff_t>(limit) : page.jobs.end();
  std::partial_sort(page.jobs.begin(), end, page.jobs.end(),
                    [](const Job* a, const Job* b) { return a->id() < b->id(); });
  page.jobs.erase(end, page.jobs.end());
  if (more) {
    page.next = page.jobs.empty() ? after : number(page.jobs.back()->id());
  }
  return page;
}

JobPage scan_index(const Queue& queue, const Tube& tube, JobState state, Cursor after,
                   std::size_t limit) {
  JobPage page;
  std::size_t looked_at = 0;
  for (Job* job = queue.find_job_from(JobId{after + 1}); job != nullptr;
       job = queue.find_job_from(next(job->id()))) {
    const bool wanted = job->state() == state && &job->tube() == &tube;
    if (++looked_at > scan_limit || (wanted && page.jobs.size() == limit)) {
      page.next = after;
      break;
    }
    if (wanted) {
      page.jobs.push_back(job);
    }
    after = number(job->id());
  }
  return page;
}

}  // namespace

JobPage list_jobs(const Queue& queue, const Tube& tube, JobState state, Cursor after,
                  std::size_t limit) {
  const std::uint64_t count = tube.census.in(state);
  if (count == 0 || after == UINT64_MAX) {
    return {};
  }
  if (state == JobState::buried) {
    return list_buried(tube, after, limit);
  }
  if (state != JobState::reserved && count <= scan_limit) {
    return list_heap(state == JobState::ready ? tube.ready.items() : tube.delayed.items(), after,
                     limit);
  }
  return scan_index(queue, tube, state, after, limit);
}

}  // namespace haricot::storage
