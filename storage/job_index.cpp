#include "storage/job_index.hpp"

#include <bit>
#include <utility>

#include "storage/finished_job.hpp"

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
  // Most jobs leave at the front. Counting bits is a call, unless the compiler may use new opcodes.
  const std::uint64_t earlier = present & (bit_of(id) - 1);
  return earlier == 0 ? 0 : std::popcount(earlier);
}

}  // namespace

template <class Item>
IdIndex<Item>::~IdIndex() {
  for (const auto& entry : pages_) {
    for (Item* job : entry.second.jobs) {
      typename Item::Deleter()(job);
    }
  }
}

template <class Item>
auto IdIndex<Item>::seek(std::uint64_t page_number) const -> typename Pages::iterator {
  if (recent_ != pages_.end() && recent_->first == page_number) {
    return recent_;
  }
  // Jobs come at one end, and mostly go at the other.
  if (pages_.empty() || page_number <= pages_.begin()->first) {
    return recent_ = pages_.begin();
  }
  if (const auto last = std::prev(pages_.end()); last->first <= page_number) {
    return recent_ = last->first == page_number ? last : pages_.end();
  }
  recent_ = pages_.lower_bound(page_number);
  return recent_;
}

template <class Item>
Item* IdIndex<Item>::find(JobId id) const {
  const auto found = seek(page_of(id));
  if (found == pages_.end() || found->first != page_of(id)) {
    return nullptr;
  }
  const Page& page = found->second;
  return (page.present & bit_of(id)) != 0 ? page.jobs.begin()[slot_of(id, page.present)] : nullptr;
}

template <class Item>
Item* IdIndex<Item>::find_from(JobId id) const {
  for (auto found = seek(page_of(id)); found != pages_.end(); ++found) {
    const Page& page = found->second;
    const int slot = found->first == page_of(id) ? slot_of(id, page.present) : 0;
    if (slot < std::ssize(page.jobs)) {
      return page.jobs.begin()[slot];
    }
  }
  return nullptr;
}

template <class Item>
Item* IdIndex<Item>::find_ahead_of(const Item& job, std::size_t distance) const {
  auto found = seek(page_of(job.id()));
  distance += static_cast<std::size_t>(slot_of(job.id(), found->second.present));
  if (distance >= found->second.jobs.size()) {
    distance -= found++->second.jobs.size();
  }
  const bool is_near = found != pages_.end() && distance < found->second.jobs.size();
  return is_near ? found->second.jobs[distance] : nullptr;
}

template <class Item>
Item& IdIndex<Item>::insert(typename Item::Owner job) {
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
  if (page.present < bit_of(id)) {
    page.jobs.push_back(job.get());
  } else {
    page.jobs.insert(page.jobs.begin() + slot_of(id, page.present), job.get());
  }
  page.present |= bit_of(id);
  return *job.release();
}

template <class Item>
Item& IdIndex<Item>::replace(typename Item::Owner job) {
  Page& page = seek(page_of(job->id()))->second;
  Item*& slot = page.jobs.begin()[slot_of(job->id(), page.present)];
  typename Item::Deleter()(std::exchange(slot, job.release()));
  return *slot;
}

template <class Item>
void IdIndex<Item>::erase(Item& job) {
  const typename Item::Owner doomed(&job);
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

template class IdIndex<Job>;
template class IdIndex<FinishedJob>;

}  // namespace haricot::storage
