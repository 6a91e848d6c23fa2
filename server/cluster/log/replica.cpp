#include "server/cluster/log/replica.hpp"

namespace haricot::server::cluster {

Replica::Replica(const Keys& keys, Sequence floor, std::uint64_t segment_size, std::uint32_t seed)
    : queue(TimePoint(), seed), segments(floor, segment_size), keys_(keys), applied_(floor - 1) {}

void Replica::apply(std::string_view entry) {
  ++applied_;
  const std::optional<Entry> piece = codec::decode<Entry>(entry);
  if (!piece || piece->writer == LeaderId{} || (!piece->begins_group && pieces_.empty())) {
    refuse_as_damaged(keys_, applied_);
  }
  if (last_writer_ && last_writer_ != piece->previous_writer) {
    refuse_as_restored(keys_);
  }
  last_writer_ = piece->writer;
  segments.count_entries(1, piece->bytes.size());
  if (piece->begins_group) {
    group_first_ = applied_;
    std::string().swap(pieces_);
  }
  if (piece->begins_group && piece->ends_group) {
    return apply_group(piece->bytes);
  }
  pieces_ += piece->bytes;
  if (piece->ends_group) {
    apply_group(std::string(std::move(pieces_)));
    pieces_.clear();
  }
}

void Replica::apply_group(std::string_view bytes) {
  std::optional<Group> group = codec::decode<Group>(bytes);
  if (!group) {
    refuse_as_damaged(keys_, applied_);
  }
  if (!group->changes.empty()) {
    if (const auto outcome = decoder_.decode(group->changes, {}); outcome != binlog::Decoding::ok) {
      outcome == binlog::Decoding::too_new ? refuse_as_newer(keys_)
                                           : refuse_as_damaged(keys_, applied_);
    }
    for (const storage::Change& change : decoder_.changes()) {
      const auto location =
          segments.add(change, queue.find_job(subject_of(change)), queue.kept_key_in(change));
      if (storage::Job* job = queue.apply(change); location) {
        job != nullptr ? storage::Queue::relocate(*job, *location)
                       : queue.relocate_other(change, location);
      }
    }
  }
  for (Note& note : group->notes) {
    notes.add_stored(std::move(note), queue, group_first_);
  }
  segments.end_group(applied_);
}

void Replica::apply(const Head& head) {
  if (last_writer_ && last_writer_ != head.last_writer) {
    refuse_as_restored(keys_);
  }
  queue.apply(storage::IdsIssued{head.highest_id});
}

bool Replica::free_jobs(std::size_t jobs) {
  for (; jobs > 0 && queue.census().jobs > 0; --jobs) {
    queue.apply(storage::JobRemoved{queue.find_job_from({})->id()});
  }
  for (storage::History& history = queue.history(); jobs > 0 && !history.empty(); --jobs) {
    history.remove(*history.find_from({}));
  }
  for (; jobs > 0 && !queue.kept_keys().empty(); --jobs) {
    queue.apply(storage::KeyFreed{queue.kept_keys().find_from({})->id});
  }
  return queue.census().jobs == 0 && queue.history().empty() && queue.kept_keys().empty();
}

}  // namespace haricot::server::cluster
