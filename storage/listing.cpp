#include "storage/listing.hpp"

namespace haricot::storage {
namespace {

/// The most jobs that one page looks at.
constexpr std::size_t scan_limit = 8192;
/// The same for a page that is picked from a heap, where a look costs a tenth as much.
constexpr std::size_t heap_scan_limit = 65536;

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

std::span<Job* const> heap_of(const Tube& tube, JobState state) {
  if (state == JobState::reserved) {
    return tube.reserved.items();
  }
  return state == JobState::ready ? tube.ready.items() : tube.delayed.items();
}

/// Its cost does not depend on how many jobs other tubes have.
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
  // Every page looks through the whole heap, while all pages together walk the index once.
  const bool heap_is_cheaper =
      count <= heap_scan_limit && count * count < limit * queue.census().jobs;
  if (count <= scan_limit || heap_is_cheaper) {
    return state == JobState::ready && tube.lanes
               ? list_heap(tube.lanes->ready_jobs(), after, limit)
               : list_heap(heap_of(tube, state), after, limit);
  }
  return scan_index(queue, tube, state, after, limit);
}

}  // namespace haricot::storage
