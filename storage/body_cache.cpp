#include "storage/body_cache.hpp"

#include <utility>

namespace haricot::storage {
namespace {

using Stage = CachedBody::Stage;

constexpr std::uint64_t largest_allowance = 32U << 20;
/// How far a tube is read ahead: some milliseconds of work for the fastest workers.
constexpr std::uint64_t read_ahead_bytes = 8U << 20;
constexpr std::uint64_t read_ahead_jobs = 2048;
/// Toward the next reading ahead, a delivery whose body nobody had asked for counts as this many.
/// The front of a tube can change all at once, as by a kick.
constexpr std::int64_t weight_of_a_miss = 32;
/// A disk reads this much at nearly its full speed.
constexpr std::uint64_t largest_run = 1U << 20;
/// So many take about a millisecond.
constexpr int evictions_at_once = 4096;

std::uint64_t cached_footprint(const Job& job) {
  return allocated_size(sizeof(CachedBody)) + SharedBody::footprint(job.body_size());
}

Shelf& shelf_of(const Job& job) {
  return *job.tube().shelf;
}

}  // namespace

std::uint64_t BodyCache::allowance() const {
  return std::min(limit_.value_or(0) / 8, largest_allowance);
}

// A body that is larger than most of the memory must not keep all other jobs out.
std::uint64_t BodyCache::kept_for_bodies() const {
  const std::uint64_t largest = large_.empty() ? 0 : *large_.rbegin();
  return std::max(allowance(), std::min(largest, limit_.value_or(0) / 4 * 3));
}

std::uint64_t BodyCache::held_by_others() const {
  std::uint64_t bytes = 0;
  for (const auto& [block, size] : let_go_) {
    bytes += block.expired() ? 0 : size;
  }
  return bytes;
}

void BodyCache::note_let_go(const SharedBody& block) noexcept {
  std::erase_if(let_go_, [](const auto& earlier) { return earlier.first.expired(); });
  try {
    let_go_.emplace_back(block.bytes, block.size);
  } catch (const std::bad_alloc&) {
    // The allocator still counts it.
    return;
  }
}

std::uint64_t BodyCache::longest_run() const {
  return std::min(allowance() / 8, largest_run);
}

void BodyCache::make_shelf(Tube& tube, std::size_t tubes) {
  if (!tube.shelf) {
    shelves_.reserve(tubes);
    tube.shelf = std::make_unique<Shelf>(tube);
  }
}

void BodyCache::add(Job& job, const JobImage& image, std::size_t tubes) {
  make_shelf(job.tube(), tubes);
  if (image.size_on_disk == 0) {
    SharedBody block =
        image.shared_body != nullptr ? *image.shared_body : SharedBody::copy_of(image.body);
    job.paged().cached = new CachedBody{&job, std::move(block)};
  }
  if (job.body_size() > largest_small_body) {
    large_.insert(job.body_size());
  }
  if (CachedBody* entry = job.paged().cached) {
    shelve(*entry, is_near_front(job));
  } else {
    count_absent(job, true);
  }
}

void BodyCache::remove(Job& job) {
  if (CachedBody* entry = job.paged().cached) {
    drop(*entry);
  }
  count_absent(job, false);
  if (job.body_size() > largest_small_body) {
    large_.erase(large_.find(job.body_size()));
  }
}

void BodyCache::move(Job& job, const Home& home) {
  CachedBody* const present = job.body_is_on_disk() ? nullptr : job.paged().cached;
  if (present != nullptr) {
    unshelve(*present);
    job.set_home(home);
    shelve(*present, is_near_front(job));
  } else {
    count_absent(job, false);
    job.set_home(home);
    count_absent(job, true);
  }
}

bool BodyCache::is_near_front(const Job& job) const {
  const std::uint64_t ahead = job.tube().census.in(JobState::ready);
  const bool line_is_short =
      ahead < read_ahead_jobs &&
      ahead * cached_footprint(job) < std::min(allowance() / 2, read_ahead_bytes);
  return job.state() == JobState::ready && (line_is_short || rank_of(job) < shelf_of(job).horizon);
}

void BodyCache::count_absent(const Job& job, bool is_absent) {
  Shelf& shelf = shelf_of(job);
  backlogs_ -= shelf.absent > 0 ? 1 : 0;
  shelf.absent = is_absent ? shelf.absent + 1 : shelf.absent - 1;
  backlogs_ += shelf.absent > 0 ? 1 : 0;
  bytes_on_disk_ = is_absent ? bytes_on_disk_ + job.body_size() : bytes_on_disk_ - job.body_size();
}

void BodyCache::shelve(CachedBody& entry, bool is_needed_soon) {
  const std::uint64_t size = cached_footprint(*entry.job);
  entry.stage = Stage::present;
  present_ += size;
  if (entry.is_visitor) {
    visiting_ += size;
    visitors_.push_back(entry);
    return;
  }
  Shelf& shelf = shelf_of(*entry.job);
  is_needed_soon ? shelf.bodies.push_front(entry) : shelf.bodies.push_back(entry);
  shelf.footprint += size;
  shelf.position == not_in_heap ? shelves_.push(shelf) : shelves_.update(shelf);
}

void BodyCache::unshelve(CachedBody& entry) {
  const std::uint64_t size = cached_footprint(*entry.job);
  entry.hook.unlink();
  present_ -= size;
  if (entry.is_visitor) {
    visiting_ -= size;
    return;
  }
  Shelf& shelf = shelf_of(*entry.job);
  shelf.footprint -= size;
  shelf.footprint == 0 ? shelves_.erase(shelf) : shelves_.update(shelf);
}

void BodyCache::drop(CachedBody& entry) {
  Job& job = *entry.job;
  if (entry.stage == Stage::present) {
    unshelve(entry);
    count_absent(job, true);
  } else {
    being_read_ -= entry.stage == Stage::reading ? cached_footprint(job) : 0;
    ++answers_;
  }
  if (entry.block.size > largest_small_body && entry.block.bytes.use_count() > 1) {
    note_let_go(entry.block);
  }
  delete std::exchange(job.paged().cached, nullptr);
}

// Making room

// Visitors are spared while they are few, or puts would evict a run before its reader got to it.
CachedBody& BodyCache::next_victim() {
  if (!visitors_.empty() && (shelves_.empty() || visiting_ > allowance() / 2)) {
    return visitors_.front();
  }
  return shelves_.top().bodies.back();
}

bool BodyCache::evict_down_to(std::uint64_t footprint) {
  for (int count = 0; count < evictions_at_once && present_ > footprint; ++count) {
    drop(next_victim());
  }
  return present_ <= footprint;
}

void BodyCache::evict_to_limit(std::uint64_t other_memory) {
  const std::uint64_t limit = limit_.value_or(0);
  while (!evict_down_to(limit - std::min(limit, other_memory))) {
  }
}

void BodyCache::evict(Job& job) {
  if (job.is_paged() && !job.body_is_on_disk()) {
    drop(*job.paged().cached);
  }
}

void BodyCache::end_visit(Job& job) {
  if (job.is_paged() && job.paged().cached != nullptr && job.paged().cached->is_visitor) {
    evict(job);
  }
}

// Asking for bodies

CachedBody& BodyCache::want(Job& job, bool is_visitor) {
  CachedBody*& entry = job.paged().cached;
  if (entry == nullptr) {
    entry = new CachedBody{.job = &job, .is_visitor = is_visitor};
    planned_.push_back(*entry);
  }
  return *entry;
}

void BodyCache::demand(CachedBody& entry, TimePoint now) {
  if (entry.demanded_at == never && entry.stage == Stage::wanted) {
    entry.hook.unlink();
    demanded_.push_back(entry);
  }
  entry.demanded_at = std::min(entry.demanded_at, now);
}

void BodyCache::note_delivery(Job& job, TimePoint now) {
  Shelf& shelf = shelf_of(job);
  if (shelf.absent == 0) {
    return;
  }
  const bool is_miss = job.paged().cached == nullptr;
  if (job.body_is_on_disk()) {
    demand(want(job, false), now);
  }
  shelf.deliveries_until_read_ahead -= is_miss ? weight_of_a_miss : 1;
  if (shelf.deliveries_until_read_ahead <= 0 && !shelf.read_ahead_hook.is_linked()) {
    due_.push_back(shelf);
  }
}

void BodyCache::demand_visit(Job& job, TimePoint now) {
  demand(want(job, true), now);
}

std::uint64_t BodyCache::add_to_run(Job& job) {
  const std::uint64_t size = job.body_is_on_disk() ? cached_footprint(job) : 0;
  if (size > 0 && size <= longest_run()) {
    plan_visit(job);
  }
  return size;
}

// The tubes with backlogs share half of the cache. Each is read ahead again once a quarter of its
// stretch has been delivered, so the reads come in runs, and well before they are needed.
void BodyCache::read_ahead(Shelf& shelf) {
  const std::uint64_t share =
      std::max(allowance(), present_) / (2 * std::max<std::uint64_t>(backlogs_, 1));
  std::uint64_t jobs = 0;
  std::uint64_t bytes = 0;
  const auto reach = [&](Job& job) {
    bytes += job.is_paged() ? cached_footprint(job) : 0;
    if (bytes > (jobs == 0 ? share : std::min(share, read_ahead_bytes))) {
      return false;
    }
    if (CachedBody* entry = job.is_paged() ? &want(job, false) : nullptr;
        entry != nullptr && entry->stage == Stage::present && !entry->is_visitor) {
      entry->hook.unlink();
      shelf.bodies.push_front(*entry);
    }
    shelf.horizon = shelf.tube.lanes ? Rank() : rank_of(job);
    return ++jobs < read_ahead_jobs;
  };
  shelf.tube.lanes ? shelf.tube.lanes->foresee(read_ahead_jobs, reach)
                   : shelf.tube.ready.visit_in_order(reach);
  shelf.deliveries_until_read_ahead = static_cast<std::int64_t>(jobs / 4);
}

// For the journal

std::optional<BodyCache::Read> BodyCache::begin(CachedBody& entry, const AdmitRead& admit) {
  while (visiting_ > allowance() / 2) {
    drop(visitors_.front());
  }
  if (!admit(cached_footprint(*entry.job), entry.demanded_at != never)) {
    return std::nullopt;
  }
  entry.block = SharedBody::allocate(entry.job->body_size());
  entry.stage = Stage::reading;
  entry.hook.unlink();
  being_read_ += cached_footprint(*entry.job);
  return Read{entry.job, entry.block};
}

// A large body that must wait for room holds up no smaller one.
std::optional<BodyCache::Read> BodyCache::begin_demanded(const AdmitRead& admit) {
  std::size_t refused = SIZE_MAX;
  for (CachedBody& entry : demanded_) {
    if (entry.job->body_size() < refused) {
      if (std::optional<Read> read = begin(entry, admit)) {
        return read;
      }
      refused = entry.job->body_size();
    }
  }
  return std::nullopt;
}

// The same here: such a body goes to the end of the line.
std::optional<BodyCache::Read> BodyCache::begin_planned(const AdmitRead& admit) {
  const auto is_large = [](const CachedBody& entry) {
    return entry.job->body_size() > largest_small_body;
  };
  if (!due_.empty() && (planned_.empty() || is_large(planned_.front()))) {
    Shelf& shelf = due_.front();
    due_.pop_front();
    read_ahead(shelf);
  }
  if (planned_.empty()) {
    return std::nullopt;
  }
  std::optional<Read> read = begin(planned_.front(), admit);
  if (!read && is_large(planned_.front())) {
    planned_.splice(planned_.end(), planned_, planned_.begin());
  }
  return read;
}

bool BodyCache::is_reading(const Job& job, const SharedBody& block) {
  const CachedBody* entry = job.is_paged() ? job.paged().cached : nullptr;
  return entry != nullptr && entry->stage == Stage::reading && entry->block.bytes == block.bytes;
}

void BodyCache::finish_read(Job& job, TimePoint now) {
  CachedBody& entry = *job.paged().cached;
  if (entry.demanded_at != never) {
    totals_.waits.add(now - entry.demanded_at);
  }
  ++totals_.reads;
  ++answers_;
  being_read_ -= cached_footprint(job);
  count_absent(job, false);
  shelve(entry, true);
}

void BodyCache::read_again(Job& job) {
  CachedBody& entry = *job.paged().cached;
  being_read_ -= cached_footprint(job);
  entry.block = {};
  entry.stage = Stage::wanted;
  (entry.demanded_at != never ? demanded_ : planned_).push_back(entry);
}

}  // namespace haricot::storage
