#include "binlog/write/body_writer.hpp"

namespace haricot::binlog {
namespace {

using storage::Admission;

/// What one body may have written in a turn. It takes up to a millisecond.
constexpr std::uint32_t body_slice = 512 * 1024;

/// The most that the job's own record takes.
std::uint64_t size_without_body(const storage::JobImage& job) {
  return size_at_most(job.without_body()) + max_body_reference_size;
}

}  // namespace

// Half a segment, so that a part never finishes more than one.
BodyWriter::BodyWriter(const LogSettings& settings, LiveIndex& live, Appender& appender,
                       Space& space, Syncer& syncer)
    : settings_(settings),
      live_(live),
      appender_(appender),
      space_(space),
      syncer_(syncer),
      part_size_(std::clamp<std::uint32_t>(settings.segment_size / 2,
                                           storage::Job::shared_body_size, body_slice)) {}

BodyWriter::Draft& BodyWriter::draft_of(const storage::JobImage& job) {
  const auto [entry, is_new] = drafts_.try_emplace(job.shared_body->bytes);
  if (is_new) {
    const std::uint64_t parts = job.body.size() / part_size_ + 1;
    entry->second.missing = job.body.size() + parts * max_part_overhead + size_without_body(job);
  }
  return entry->second;
}

BodyWriter::Progress BodyWriter::write(const storage::JobImage& job, storage::TimePoint now) {
  Draft& draft = draft_of(job);
  if (const std::uint64_t missing = draft.missing; missing > 0) {
    const std::uint64_t record =
        std::max<std::uint64_t>(part_size_ + max_part_overhead, size_without_body(job));
    const Admission admission = space_.set_aside(draft.missing, record, now);
    draft.set_aside += missing - draft.missing;
    if (admission == Admission::refused) {
      abandon(job.shared_body->bytes);
    }
    if (admission != Admission::granted) {
      return {admission};
    }
  }
  const std::uint64_t written = write_slice(*job.shared_body, draft);
  if (draft.written < job.body.size() || !space_.can_write(size_without_body(job))) {
    return {Admission::later, written};
  }
  space_.release(std::exchange(draft.set_aside, 0));
  return {Admission::granted, written};
}

std::uint64_t BodyWriter::write_slice(const storage::SharedBody& block, Draft& draft) {
  // Where every reply waits for a sync, no sync may have more than a slice of the body to do.
  if (settings_.always_sync() && syncer_.synced() < draft.last_part) {
    return 0;
  }
  if (draft.number == BodyNumber{}) {
    draft.number = live_.bodies().add_draft(block).number;
  }
  std::uint64_t written = 0;
  while (written < body_slice && draft.written < block.size) {
    const BodyPart part{{draft.number, static_cast<std::uint32_t>(block.size)},
                        draft.written,
                        block.view().substr(draft.written, part_size_)};
    const std::uint64_t size = stored_size(part) + (settings_.max_disk ? head_checksum_size : 0);
    if (!space_.can_write(size)) {
      break;
    }
    space_.release(size);
    draft.set_aside -= size;
    draft.written += static_cast<std::uint32_t>(part.bytes.size());
    written += appender_.append(part);
    draft.last_part = appender_.appended();
    syncer_.require_sync();
  }
  return written;
}

void BodyWriter::abandon(const std::weak_ptr<char[]>& bytes) {
  if (const auto entry = drafts_.find(bytes); entry != drafts_.end()) {
    erase(entry);
  }
}

void BodyWriter::drop_abandoned() {
  for (auto entry = drafts_.begin(); entry != drafts_.end();) {
    const StoredBodies::Body* body = live_.bodies().find(entry->second.number);
    const bool has_job = body != nullptr && body->job != storage::JobId{};
    entry = has_job || entry->first.expired() ? erase(entry) : std::next(entry);
  }
}

BodyWriter::Drafts::iterator BodyWriter::erase(Drafts::iterator entry) {
  space_.release(entry->second.set_aside);
  StoredBodies::Body* body = live_.bodies().find(entry->second.number);
  if (body != nullptr && body->job == storage::JobId{}) {
    live_.drop_body(*body);
  }
  return drafts_.erase(entry);
}

}  // namespace haricot::binlog
