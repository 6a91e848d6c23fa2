#include "server/process/allocator.hpp"

#include <jemalloc/jemalloc.h>

#include <utility>

#include <fmt/format.h>

#include "storage/allocation.hpp"

// Pages go back only when `Allocator` says so, and never within a `free`. Huge pages would keep
// the gaps between those in use resident.
const char* malloc_conf = "narenas:1,dirty_decay_ms:-1,oversize_threshold:0,thp:never";

namespace haricot::server {
namespace {

using storage::Admission;

constexpr std::uint64_t one_mebibyte = 1U << 20;

/// Near a bound, a sample is trusted until this much has been allocated or freed.
constexpr std::uint64_t sample_lifetime = one_mebibyte / 4;

/// Fewer idle bytes are not worth making a put wait.
constexpr std::uint64_t smallest_purge = one_mebibyte;

/// The manual promises 115% of the limit and 32 MiB. The rest of that is for the program's code and
/// stacks, and for what is allocated between two samples.
std::uint64_t bound_at(std::uint64_t limit, std::uint64_t percent, std::uint64_t mebibytes) {
  return limit / 100 * percent + mebibytes * one_mebibyte;
}

template <class Value>
Value read_figure(const std::string& name) {
  Value value{};
  std::size_t size = sizeof value;
  storage::invariant(mallctl(name.c_str(), static_cast<void*>(&value), &size, nullptr, 0) == 0,
                     "jemalloc was built without statistics");
  return value;
}

void purge_idle_pages() {
  mallctl("arena.0.purge", nullptr, nullptr, nullptr, 0);
}

std::map<std::size_t, std::uint64_t> count_holes() {
  std::map<std::size_t, std::uint64_t> holes;
  for (auto bin = read_figure<unsigned>("arenas.nbins"); bin-- > 0;) {
    const auto size = read_figure<std::size_t>(fmt::format("arenas.bin.{}.size", bin));
    const auto per_slab = read_figure<std::uint32_t>(fmt::format("arenas.bin.{}.nregs", bin));
    const auto slabs =
        read_figure<std::size_t>(fmt::format("stats.arenas.0.bins.{}.curslabs", bin));
    const auto used = read_figure<std::size_t>(fmt::format("stats.arenas.0.bins.{}.curregs", bin));
    holes[size] = (slabs * per_slab - used) * size;
  }
  return holes;
}

}  // namespace

Allocator::Allocator(std::uint64_t limit)
    : soft_bound_(bound_at(limit, 110, 16)),
      hard_bound_(bound_at(limit, 114, 20)),
      allocated_(read_figure<std::uint64_t*>("thread.allocatedp")),
      freed_(read_figure<std::uint64_t*>("thread.deallocatedp")) {
  // A replay may have left many.
  purge_idle_pages();
  take_sample();
}

void Allocator::take_sample() {
  std::uint64_t epoch = 1;
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  const std::uint64_t idle =
      read_figure<std::size_t>("stats.arenas.0.pdirty") * read_figure<std::size_t>("arenas.page");
  const std::uint64_t held =
      read_figure<std::size_t>("stats.resident") - idle + storage::mapped_array_bytes();
  const bool near_bound = held + 2 * sample_lifetime > soft_bound_;
  auto holes = near_bound ? count_holes() : decltype(Sample::holes)();
  sample_ = {*allocated_, *freed_, held, idle, std::move(holes)};
}

bool Allocator::fits_in_holes(std::size_t size, std::uint64_t amount) const {
  const auto holes = sample_.holes.lower_bound(size);
  return holes != sample_.holes.end() && holes->second >= amount;
}

Admission Allocator::check(std::size_t size) {
  if (reap_purge() || *allocated_ - sample_.allocated + *freed_ - sample_.freed > sample_lifetime) {
    take_sample();
  }
  const std::uint64_t growth = *allocated_ - sample_.allocated + size;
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
  unchecked_until_ = *allocated_ + size + room / 2;
  return Admission::granted;
}

void Allocator::begin_purge() {
  reap_purge();
  if (purge_.valid()) {
    return;
  }
  mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
  try {
    take_sample();
    purge_ = std::async(std::launch::async, purge_idle_pages);
    being_purged_ = std::exchange(sample_.idle, 0);
  } catch (const std::exception&) {
    // With no memory for a thread, making clients wait is the lesser harm.
    purge_idle_pages();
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
