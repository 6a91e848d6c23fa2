#include "binlog/write/space.hpp"

#include <algorithm>
#include <utility>

namespace haricot::binlog {
namespace {

using storage::Admission;

constexpr storage::Millis retry_when_full{500};

/// With more finished segments waiting for a sync, clients wait for the disk.
constexpr std::size_t max_unsynced_segments = 2;

/// A sync waits behind a removal, so only this many bytes of files go at once.
constexpr std::uint64_t removal_batch = 8U << 20;

/// What a job's status takes once it has failed or been buried, however often.
constexpr std::uint64_t failed_status_size = 26;
/// What it takes after every kind of change, with counts in the millions.
constexpr std::uint64_t worn_status_size = 72;

/// For growth from the one to the other, jobs may count on half of the file system's free space
/// beyond this. On a disk with less, the log allocates that room too before it takes a job.
constexpr std::uint64_t roomy_disk = 1U << 30;

/// Puts stop this far short of the reserve, so that workers on a full disk can go on for a while
/// between two rounds of compaction.
std::uint64_t slack_for_jobs(const Budget& budget) {
  return budget.largest_segment / 4;
}

/// Settings get further than jobs, so that an operator can still act on a full disk.
std::uint64_t slack_for_settings(const Budget& budget) {
  return slack_for_jobs(budget) / 2;
}

}  // namespace

Budget Space::budget() const {
  return {.capacity = writer_.capacity(),
          .free = writer_.free() - std::min(writer_.free(), live_.growth() + set_aside_),
          .live = live_.live_bytes() + set_aside_,
          .growth_room = growth_room(),
          .largest_record = std::max(live_.largest(), largest_set_aside_),
          .largest_segment = std::max(writer_.largest_size(), largest_retired()),
          .segments = writer_.count(),
          .holds_history = last_with_history_ >= writer_.first()};
}

void Space::retire(SegmentFile segment) {
  largest_retired_ = std::max(largest_retired(), segment.size);
  retired_.push_back(segment);
}

std::uint64_t Space::growth_room() const {
  const std::uint64_t on_disk = (available_ - std::min(available_, roomy_disk)) / 2;
  const std::uint64_t worn = live_.jobs() * worn_status_size;
  const std::uint64_t wanted =
      std::max(live_.jobs() * failed_status_size, worn - std::min(worn, on_disk));
  return wanted - std::min(wanted, live_.status_bytes());
}

[[gnu::flatten]] bool Space::has_room(storage::Step step) const {
  return writer_.backlog() <= max_unsynced_segments && budget().allows(step);
}

[[gnu::flatten]] Admission Space::admit(const storage::Journal::Entry& entry,
                                        storage::TimePoint now) {
  Budget before = budget();
  if (const auto* added = std::get_if<storage::JobAdded>(&entry.change)) {
    return claim(before, before.free_needed(size_at_most(added->job), slack_for_jobs(before)), now);
  }
  const std::uint64_t size = stored_size(entry.change);
  if (const auto record = storage::NamedRecord::of(entry.change)) {
    const std::uint64_t old_size = live_.size_of(*record);
    if (record->is_empty && old_size == 0) {
      return Admission::granted;
    }
    if (record->is_empty || (size_of_named(entry.change) <= old_size && size <= Budget::step)) {
      return has_room(storage::Step::removal) ? Admission::granted : Admission::later;
    }
    return claim(before,
                 before.free_needed(size_of_named(entry.change), slack_for_settings(before)), now);
  }
  if (std::holds_alternative<storage::KeyKept>(entry.change)) {
    return claim(before, before.free_needed(size, slack_for_jobs(before)), now);
  }
  const auto* moved = std::get_if<storage::JobMoved>(&entry.change);
  if (moved != nullptr && entry.job->tube().name != storage::default_tube_name &&
      moved->tube.size() <= entry.job->tube().name.size()) {
    return has_room(storage::Step::other) ? Admission::granted : Admission::later;
  }
  if (moved != nullptr || std::holds_alternative<storage::ErrorChanged>(entry.change)) {
    return claim(before, needed_to_grow(before, *entry.job, size), now);
  }
  return Admission::granted;
}

// The text is written now, and once more when its job is copied.
std::uint64_t Space::needed_to_grow(const Budget& budget, const storage::Job& job,
                                    std::uint64_t size) const {
  const std::uint64_t whole = live_.size_without_status(job) + max_status_size;
  return budget.free_needed(2 * size, whole + size, slack_for_jobs(budget));
}

bool Space::can_spare(std::span<const storage::Journal::Entry> batch,
                      storage::TimePoint now) const {
  const Budget before = budget();
  std::uint64_t size = 0;
  for (const storage::Journal::Entry& entry : batch) {
    size += stored_size(entry.change);
  }
  if (const storage::Job* job = batch.front().job) {
    return before.affords(needed_to_grow(before, *job, size));
  }
  // A finished job is garbage from the start, as the record of its removal is.
  return !disk_is_full(now) && !must_shrink() && before.free >= size + before.free_needed(0, 0);
}

bool Space::is_making_room(const storage::Job* job, std::uint64_t size, storage::TimePoint now) {
  const Budget before = budget();
  size += Budget::step;
  const std::uint64_t needed =
      job != nullptr ? needed_to_grow(before, *job, size) : size + before.free_needed(0, 0);
  return !before.affords(needed) && !disk_is_full(now) && !must_shrink() &&
         ask_for_more(before, needed, now) == Admission::later;
}

// The files take up to twice what is live, and a few segments.
std::uint64_t Space::room_for_history(storage::TimePoint now) const {
  constexpr std::uint64_t working_segments = 4;
  const std::uint64_t total =
      std::min(file_bytes() + available_, settings_.max_disk.value_or(UINT64_MAX));
  const std::uint64_t taken = 2 * live_.live_bytes() + working_segments * writer_.largest_size();
  return disk_is_full(now) ? 0 : (total - std::min(total, taken)) / 2;
}

Admission Space::claim(const Budget& budget, std::uint64_t needed, storage::TimePoint now) {
  needed += disk_is_full(now) ? 0 : share_;
  if (budget.affords(needed)) {
    const bool its_turn = !someone_waits_ && writer_.backlog() <= max_unsynced_segments;
    return its_turn ? Admission::granted : Admission::later;
  }
  const Admission admission = ask_for_more(budget, needed, now);
  someone_waits_ = someone_waits_ || admission == Admission::later;
  return admission;
}

Admission Space::ask_for_more(const Budget& budget, std::uint64_t needed, storage::TimePoint now) {
  if (disk_is_full(now) && !budget.worth_compacting_for(needed) && retired_.empty()) {
    return Admission::refused;
  }
  // `attainable` leaves out one segment. Where garbage does not make up for that, free space must.
  const std::uint64_t garbage_short =
      budget.largest_segment - std::min(budget.largest_segment, budget.garbage());
  wanted_free_ = std::max(wanted_free_, needed + garbage_short);
  return Admission::later;
}

Admission Space::set_aside(std::uint64_t& missing, std::uint64_t record, storage::TimePoint now) {
  const Budget before = budget();
  const auto take = [&](std::uint64_t size) {
    missing -= size;
    share_ -= std::min(share_, size);
    set_aside_ += size;
    largest_set_aside_ = std::max(largest_set_aside_, record);
  };
  // Other puts go on in this room while the next spare waits for the body's syncs.
  const std::uint64_t left_for_others = disk_is_full(now) ? 0 : before.largest_segment / 2;
  const std::uint64_t needed =
      before.free_needed(missing, record, slack_for_jobs(before) + left_for_others);
  if (before.affords(needed) && !someone_waits_) {
    take(missing);
    return Admission::granted;
  }
  // What it takes may raise the reserve as well, so its whole share need not fit.
  for (std::uint64_t size = std::min(share_, missing); size > 0; size /= 2) {
    if (before.affords(before.free_needed(size, record, slack_for_jobs(before)))) {
      take(size);
      break;
    }
  }
  if (missing == 0) {
    return Admission::granted;
  }
  body_waits_ = true;
  return before.affords(needed) ? Admission::later : ask_for_more(before, needed, now);
}

void Space::release(std::uint64_t size) {
  set_aside_ -= size;
  largest_set_aside_ = set_aside_ > 0 ? largest_set_aside_ : 0;
}

bool Space::can_write(std::uint64_t size) const {
  return writer_.backlog() < max_unsynced_segments && size <= writer_.free();
}

bool Space::is_too_full_for(std::uint64_t body_size) const {
  const Budget now = budget();
  const std::uint64_t needed = now.free_needed(body_size + Budget::step, slack_for_jobs(now));
  // Short of its target the log keeps asking the disk, also once `full_until_` has passed.
  const bool still_asking = full_until_ != storage::TimePoint::min() && now.free < target_free(now);
  return must_shrink() ||
         (still_asking && !now.affords(needed) && !now.worth_compacting_for(needed));
}

bool Space::is_pressed() const {
  const Budget now = budget();
  return !now.allows(storage::Step::removal) || now.free < wanted_free_;
}

std::uint64_t Space::file_bytes() const {
  std::uint64_t bytes = writer_.file_bytes();
  for (const SegmentFile& segment : retired_) {
    bytes += segment.size;
  }
  return bytes;
}

std::uint64_t Space::room_below_limit() const {
  const std::uint64_t limit = settings_.max_disk.value_or(UINT64_MAX);
  return limit - std::min(limit, file_bytes() + other_bytes_);
}

std::uint64_t Space::target_free(const Budget& budget) const {
  const std::uint64_t segment =
      std::max<std::uint64_t>(budget.largest_segment, settings_.segment_size);
  // The segment that `attainable` leaves out, and the slack of a put.
  const std::uint64_t for_a_put = segment + segment / 4;
  // So that the next spare is there before a put has to wait for it.
  const std::uint64_t head_start = segment / 2;
  return std::max(wanted_free_, budget.free_needed(0, for_a_put + head_start));
}

// A larger segment raises the reserve, and is the one that `attainable` leaves out. More than twice
// as large, it would cost more than it brings, and if the disk then gave no further spare, the log
// could not be drained. So when `-s` has been raised, a log with a backlog gets there in steps.
std::uint32_t Space::next_spare_size(const Budget& budget) const {
  const bool reserve_would_rise =
      budget.live + live_.jobs() * worn_status_size > budget.largest_segment;
  const std::uint64_t half_again = budget.largest_segment + budget.largest_segment / 2;
  return reserve_would_rise && half_again > 0 ? static_cast<std::uint32_t>(std::min<std::uint64_t>(
                                                    settings_.segment_size, half_again))
                                              : settings_.segment_size;
}

std::optional<DiskTask> Space::next_task(storage::TimePoint now, std::uint32_t first_needed) {
  if (writer_.count() + retired_.size() >= LiveIndex::max_segments) {
    full_until_ = now + retry_when_full;
  }
  const Budget current = budget();
  const std::uint64_t target = target_free(current);
  const bool may_prepare = !disk_is_full(now) && current.free < target;
  // Two segments above the target, so that a spare is not made again as soon as it has gone.
  const bool has_surplus = current.free > target + 2 * current.largest_segment;
  if (!may_prepare && !has_surplus && retired_.empty()) {
    return std::nullopt;
  }
  // Space that is given up may not come back, so it is kept while the budget needs it.
  const bool tight = !current.affords(current.free_needed(0, slack_for_jobs(current))) ||
                     (disk_is_full(now) && current.free < wanted_free_);
  const auto can_dispose = [&] {
    return !retired_.empty() && retired_.front().number < first_needed;
  };

  // A new file is quicker than zeroing an old one, but old ones must not pile up.
  if (may_prepare && (!can_dispose() || (tight && retired_.size() == 1))) {
    // Filling makes small syncs cheaper. For a large body it would only double what is written.
    const bool fill = settings_.always_sync() && !body_waits_;
    return PrepareTask{{writer_.next_number(), next_spare_size(current)}, fill, room_below_limit()};
  }
  if (can_dispose() && tight) {
    return RecycleTask{retired_.front(), writer_.next_number()};
  }
  RemoveTask removal;
  for (std::uint64_t bytes = 0; bytes < removal_batch && can_dispose(); retired_.pop_front()) {
    removal.numbers.push_back(retired_.front().number);
    bytes += retired_.front().size;
  }
  if (removal.numbers.empty() && has_surplus) {
    removal.numbers.push_back(writer_.drop_last_spare().number);
  }
  if (removal.numbers.empty()) {
    return std::nullopt;
  }
  return removal;
}

void Space::add_spare(std::uint32_t size) {
  writer_.add_spare(size);
  share_ += size / 2;
}

void Space::finish(const DiskTask& task, storage::TimePoint now) {
  // A put that still waits will ask again.
  wanted_free_ = 0;
  someone_waits_ = false;
  if (const auto* recycle = std::get_if<RecycleTask>(&task)) {
    retired_.pop_front();
    if (recycle->was_missing) {
      full_until_ = storage::TimePoint::min();
    } else {
      add_spare(recycle->old.size);
    }
  } else if (const auto* prepare = std::get_if<PrepareTask>(&task)) {
    available_ = prepare->available_after.value_or(0);
    hit_limit_ = prepare->spare.size > prepare->room;
    full_until_ = prepare->available_after ? storage::TimePoint::min() : now + retry_when_full;
    if (prepare->available_after) {
      add_spare(prepare->spare.size);
    }
  } else if (std::holds_alternative<RemoveTask>(task)) {
    full_until_ = storage::TimePoint::min();
  }
  share_ = std::exchange(body_waits_, false) ? share_ : 0;
}

}  // namespace haricot::binlog
