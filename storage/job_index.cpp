#include "storage/job_index.hpp"

#include <bit>

namespace haricot::storage {
namespace {

constexpr std::uint64_t page_size = 64;

/// A page that is down to this many stragglers gives its spare room back.
constexpr std::size_t sparse_page = 8;

std::uint64_t page_of(JobId id) {
  return number(id) / page_size;
}
std::uint64_t bit_of(JobId id) {
  return std::uint64_t{1} << (number(id) % page_size);
}
int slot_of(JobId id, std::uint64_t present) {
  return std::popcount(present & (bit_of(id) - 1));
}

}  // namespace

JobIndex::~JobIndex() {
  for (const auto& entry : pages_) {
    for (Job* job : entry.second.jobs) {
      Job::Deleter()(job);
    }
  }
}

JobIndex::Pages::iterator JobIndex::seek(std::uint64_t page_number) const {
  if (recent_ == pages_.end() || recent_->first != page_number) {
    const bool past_end = pages_.empty() || pages_.rbegin()->first < page_number;
    recent_ = past_end ? pages_.end() : pages_.lower_bound(page_number);
  }
  return recent_;
}

Job* JobIndex::find(JobId id) const {
  const auto found = seek(page_of(id));
  if (found == pages_.end() || found->first != page_of(id)) {
    return nullptr;
  }
  const Page& page = found->second;
  return (page.present & bit_of(id)) != 0 ? page.jobs.begin()[slot_of(id, page.present)] : nullptr;
}

Job* JobIndex::find_from(JobId id) const {
  for (auto found = seek(page_of(id)); found != pages_.end(); ++found) {
    const Page& page = found->second;
    const int slot = found->first == page_of(id) ? slot_of(id, page.present) : 0;
    if (slot < std::ssize(page.jobs)) {
      return page.jobs.begin()[slot];
    }
  }
  return nullptr;
}

Job& JobIndex::insert(Job::Owner job) {
  const JobId id = job->id();
  auto found = seek(page_of(id));
  if (found == pages_.end() || found->first != page_of(id)) {
    Page fresh;
    if (found == pages_.end() && !pages_.empty() && pages_.rbegin()->second.present == 0) {
      fresh = std::move(pages_.extract(std::prev(found)).mapped());
    }
    // A page that is begun at its start is being filled by new jobs, one after the other.
    fresh.jobs.reserve(bit_of(id) == 1 ? page_size : 1);
    found = recent_ = pages_.emplace_hint(found, page_of(id), std::move(fresh));
  }
  Page& page = found->second;
  invariant((page.present & bit_of(id)) == 0, "a job id is in use twice");
  page.jobs.insert(page.jobs.begin() + slot_of(id, page.present), job.get());
  page.present |= bit_of(id);
  return *job.release();
}

void JobIndex::erase(Job& job) {
  const Job::Owner doomed(&job);
  const auto found = seek(page_of(job.id()));
  Page& page = found->second;
  page.jobs.erase(page.jobs.begin() + slot_of(job.id(), page.present));
  page.present &= ~bit_of(job.id());
  if (page.jobs.size() > sparse_page || found == std::prev(pages_.end())) {
    return;
  }
  if (page.jobs.empty()) {
    recent_ = pages_.erase(found);
  } else if (page.jobs.capacity() > 2 * sparse_page) {
    page.jobs.shrink_to_fit();
  }
}

}  // namespace haricot::storage
