#include "server/cluster/log/journal.hpp"

#include "server/cluster/log/appender.hpp"

namespace haricot::server::cluster {
namespace {

/// Settings may pass the limit by this much, so that a tube that has filled it can be reined in.
constexpr std::uint64_t room_for_settings = 1 << 20;

}  // namespace

storage::Admission Journal::admit(const Entry& entry) {
  const std::int64_t growth = replica_.segments.growth(entry.change, entry.job, entry.kept_key);
  const bool is_setting = std::holds_alternative<storage::TubeChanged>(entry.change);
  if (growth > 0 && replica_.segments.live_bytes() + static_cast<std::uint64_t>(growth) >
                        max_bytes_ + (is_setting ? room_for_settings : 0)) {
    return storage::Admission::refused;
  }
  return has_room(storage::Step::other) ? storage::Admission::granted : storage::Admission::later;
}

bool Journal::can_spare_room(std::span<const Entry> batch) const {
  std::int64_t growth = 0;
  for (const Entry& entry : batch) {
    growth += replica_.segments.growth(entry.change, entry.job, entry.kept_key);
  }
  return growth <= 0 || static_cast<std::uint64_t>(growth) <= room_for_history();
}

void Journal::append(Batch batch) noexcept {
  encoder_.clear();
  for (Entry& entry : batch) {
    encoder_.add(entry.change, {});
    entry.location = replica_.segments.add(entry.change, entry.job, entry.kept_key);
  }
  for (const std::string_view piece : encoder_.pieces()) {
    changes_ += piece;
  }
}

bool Journal::is_too_full_for(std::uint64_t body_size) const {
  return replica_.segments.live_bytes() + job_overhead + body_size > max_bytes_;
}

std::string Journal::cut(Sequence last) {
  std::string group =
      codec::encode(Group{changes_, replica_.notes.take_unlogged(replica_.queue, last + 1)});
  last_notes_size_ = group.size() - changes_.size();
  answer_bytes_ = 0;
  changes_.clear();
  if (changes_.capacity() > 4 * max_gathered) {
    changes_.shrink_to_fit();
  }
  const std::uint64_t entries = Appender::entries_for(group);
  replica_.segments.count_entries(entries, group.size());
  replica_.segments.end_group(last + entries);
  return group;
}

}  // namespace haricot::server::cluster
