#include "server/process/allocator.hpp"

#include <jemalloc/jemalloc.h>

#include <utility>

#include "storage/allocation.hpp"

namespace haricot::server {
namespace {

using storage::Admission;

constexpr std::uint64_t one_mebibyte = 1U << 20;

/// Near a bound, a sample is trusted until this much has been allocated or freed.
constexpr std::uint64_t sample_lifetime = one_mebibyte / 4;

/// Fewer idle bytes are not worth making a put wait.
constexpr std::uint64_t smallest_purge = one_mebibyte;
/// So many go back in about 4 ms, which needs no thread.
constexpr std::uint64_t largest_quick_purge = 8 * one_mebibyte;

/// The manual promises 115% of the limit and 32 MiB. The rest of that is for the program's code and
/// stacks, and for what is allocated between two samples.
std::uint64_t bound_at(std::uint64_t limit, std::uint64_t percent, std::uint64_t mebibytes) {
  return limit / 100 * percent + mebibytes * one_mebibyte;
}

}  // namespace

Allocator::Allocator(std::uint64_t limit)
    : limit_(limit),
      soft_bound_(bound_at(limit, 110, 16)),
      hard_bound_(bound_at(limit, 114, 20)),
      counters_(jemalloc::counters()) {
  // A replay may have left many.
  jemalloc::purge();
  take_sample();
}

void Allocator::take_sample() {
  const jemalloc::Pages pages = jemalloc::count_pages();
  const std::uint64_t held =
      pages.held - std::min(pages.held, untouched_) + storage::mapped_array_bytes();
  const bool near_bound = held + 2 * sample_lifetime > soft_bound_;
  jemalloc::Holes holes = near_bound ? jemalloc::count_holes() : jemalloc::Holes();
  sample_ = {allocated(), counters_.freed, held, pages.idle, std::move(holes)};
}

bool Allocator::fits_in_holes(std::size_t size, std::uint64_t amount) const {
  const auto holes = sample_.holes.lower_bound(size);
  return holes != sample_.holes.end() && holes->second >= amount;
}

Admission Allocator::check(std::size_t size) {
  if (reap_purge() ||
      allocated() - sample_.allocated + counters_.freed - sample_.freed > sample_lifetime) {
    take_sample();
  }
  const std::uint64_t growth = allocated() - sample_.allocated + size;
  const std::uint64_t held = sample_.held + growth;
  if (held > (fits_in_holes(size, growth) ? hard_bound_ : soft_bound_)) {
    return Admission::refused;
  }
  const std::uint64_t idle = sample_.idle + being_purged_;
  if (held + idle > hard_bound_ && idle >= smallest_purge) {
    begin_purge();
    return Admission::later;
  }
  // Only half, since arrays that the allocator does not count grow along with the jobs.
  const std::uint64_t room = std::min(soft_bound_ - std::min(soft_bound_, held),
                                      hard_bound_ - std::min(hard_bound_, held + idle));
  unchecked_until_ = allocated() + size + room / 2;
  return Admission::granted;
}

void Allocator::give_back_idle_pages() {
  reap_purge();
  take_sample();
  if (sample_.held + sample_.idle < limit_ || sample_.idle < smallest_purge) {
    return;
  }
  if (sample_.idle > largest_quick_purge || purge_.valid()) {
    begin_purge();
  } else {
    jemalloc::purge();
    sample_.idle = 0;
  }
}

void Allocator::begin_purge() {
  reap_purge();
  if (purge_.valid()) {
    return;
  }
  jemalloc::flush_cache();
  try {
    take_sample();
    purge_ = std::async(std::launch::async, jemalloc::purge);
    being_purged_ = std::exchange(sample_.idle, 0);
  } catch (const std::exception&) {
    // With no memory for a thread, making clients wait is the lesser harm.
    jemalloc::purge();
    sample_.idle = 0;
  }
}

bool Allocator::reap_purge() {
  if (!purge_.valid() || purge_.wait_for(storage::Seconds(0)) != std::future_status::ready) {
    return false;
  }
  purge_.get();
  being_purged_ = 0;
  return true;
}

void Allocator::observe(storage::TimePoint now, std::uint64_t bytes) {
  constexpr storage::Seconds pause{1};
  peak_ = std::max(peak_, bytes);
  if (now >= purge_due_) {
    reap_purge();
    // One that is still under way began before these pages were freed.
    purge_due_ = purge_.valid() ? now + pause : storage::never;
    begin_purge();
    peak_ = bytes;
  } else if (purge_due_ == storage::never &&
             peak_ - bytes > std::max(peak_ / 4, 2 * one_mebibyte)) {
    // A busy queue frees and takes the same megabytes over and over, so it is not done at once.
    purge_due_ = now + pause;
  }
}

}  // namespace haricot::server
