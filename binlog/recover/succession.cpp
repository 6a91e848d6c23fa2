#include "binlog/recover/succession.hpp"

#include <fmt/format.h>

namespace haricot::binlog {

std::optional<storage::Location> Succession::count(const storage::Change& change,
                                                   Placement placement) {
  const storage::Job* job = queue_.find_job(subject_of(change));
  const auto* added = std::get_if<storage::JobAdded>(&change);
  if (added != nullptr && placement.body != BodyNumber{} &&
      live_.bodies().find(placement.body) == nullptr) {
    live_.bodies().add({placement.body, static_cast<std::uint32_t>(added->job.body_size())});
  }
  // A finished job's segment is 0 if it is not stored.
  const bool is_stored_finished =
      std::holds_alternative<storage::JobArchived>(change) && placement.segment != 0;
  if (const storage::KeptKey* key = queue_.kept_key_in(change)) {
    live_.drop_key(*key);
  }
  // The other records that are about no job come with the index's image.
  return added != nullptr || job != nullptr || is_stored_finished ||
                 std::holds_alternative<storage::KeyKept>(change)
             ? live_.count(change, job, placement)
             : std::nullopt;
}

void Succession::apply(const storage::Change& change, Placement placement) {
  const std::optional<storage::Location> location = count(change, placement);
  if (storage::Job* job = queue_.apply(change); job != nullptr && location) {
    const bool is_added = std::holds_alternative<storage::JobAdded>(change);
    storage::Queue::relocate(*job, *location, is_added ? placement.address : job->body_address());
  }
  queue_.relocate_other(change, location);
}

void Succession::move(storage::JobId id, Placement placement) {
  if (storage::Job* job = queue_.find_job(id)) {
    storage::Queue::relocate(*job, count(storage::JobAdded{job->image()}, placement).value(),
                             placement.address);
  }
}

void Succession::move_key(storage::JobId id, Placement placement) {
  if (const storage::KeptKey* key = queue_.kept_keys().find(id)) {
    queue_.relocate_other(key->stored(), count(key->stored(), placement));
  }
}

std::unique_ptr<Log> Succession::finish(Disk& disk, const LogImage& image,
                                        const OpenOptions& options) {
  live_.inherit(image.index);
  LogFiles files{.checkpoint_file = CheckpointFile::inherit(disk, image.free_slot),
                 .live = std::move(live_),
                 .progress = image.progress,
                 .torn_bytes = image.torn_bytes};
  if (files.checkpoint_file.checkpoint().salt != image.salt) {
    throw Refusal(fmt::format("{} is not the folder that is in use", disk.path(".")));
  }
  std::uint32_t number = image.index.first_segment;
  for (const std::uint32_t size : image.segment_sizes) {
    files.segments.push_back({number++, size});
  }
  for (std::size_t i = 0; i < image.retired_numbers.size(); ++i) {
    files.retired.push_back({image.retired_numbers[i], image.retired_sizes.at(i)});
  }
  return start_log(disk, queue_, options, std::move(files));
}

}  // namespace haricot::binlog
