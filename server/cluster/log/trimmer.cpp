#include "server/cluster/log/trimmer.hpp"

namespace haricot::server::cluster {
namespace {

/// Where the log is half again as large as what is live, two bytes are copied for each that is
/// freed. A group's copies may take a little more than that, so trimming keeps up with any load.
constexpr std::size_t copies_per_byte = 3;
/// Most jobs of an old segment are gone. Passing one counts as copying this much.
constexpr std::size_t cost_of_a_look = 8;

/// A follower that the floor passes must load afresh, so the floor waits for it until the emptied
/// segments take this many times the slack.
constexpr std::uint64_t max_wait_for_followers = 8;
/// etcd deletes a range in one step, and serves nothing meanwhile.
constexpr std::size_t segments_per_deletion = 4;

}  // namespace

bool Trimmer::has_work() const {
  const Segments& segments = replica_.segments;
  const std::uint64_t live = segments.live_bytes() + std::min(replica_.queue.history().footprint(),
                                                              journal_.room_for_history());
  return emptied_in_.size() + 1 < segments.all().size() &&
         segments.log_bytes() - emptied_bytes_ > live + std::max(live / 2, slack_);
}

void Trimmer::copy(Sequence first) {
  const std::size_t before = journal_.gathered();
  const std::size_t budget =
      std::max(copies_per_byte * (before + journal_.last_notes_size()), max_entry_size);
  for (std::size_t looks = 0;
       has_work() && journal_.gathered() - before + looks * cost_of_a_look < budget; ++looks) {
    if (const Segment& segment = replica_.segments.all()[emptied_in_.size()]; !copy_next(segment)) {
      if (replica_.queue.draining()) {
        store(storage::DrainChanged{true}, nullptr);
      }
      if (const storage::Suspension& suspension = replica_.queue.suspension();
          suspension.active()) {
        store(storage::SuspensionChanged{suspension}, nullptr);
      }
      emptied_in_.push_back(first);
      emptied_bytes_ += segment.bytes;
      position_ = 0;
    }
  }
}

bool Trimmer::copy_next(const Segment& segment) {
  const std::size_t position = position_++;
  if (position < segment.names.size()) {
    if (const std::string name = segment.names[position];
        replica_.segments.holds_named(segment, name)) {
      store(replica_.queue.stored(name), nullptr);
    }
    return true;
  }
  if (position == segment.names.size() + segment.jobs.size()) {
    return false;
  }
  const storage::JobId id = segment.jobs[position - segment.names.size()];
  if (const storage::KeptKey* key = replica_.queue.kept_keys().find(id);
      key != nullptr && key->location == segment.number) {
    store(key->stored(), nullptr);
  }
  const storage::History& history = replica_.queue.history();
  if (storage::Job* job = replica_.queue.find_job(id)) {
    if (job->location() == segment.number) {
      store(storage::JobAdded{job->image()}, job);
    }
  } else if (const storage::FinishedJob* finished = history.find(id);
             finished != nullptr && finished->location == segment.number &&
             history.footprint() <= journal_.room_for_history()) {
    store(storage::JobArchived{finished->image()}, nullptr);
  }
  return true;
}

void Trimmer::store(const storage::Change& change, storage::Job* job) {
  Journal::Entry entry{change, job, replica_.queue.kept_key_in(change)};
  journal_.append({&entry, 1});
  if (entry.location) {
    job != nullptr ? storage::Queue::relocate(*job, *entry.location)
                   : replica_.queue.relocate_other(change, entry.location);
  }
}

// Until a segment was emptied, notes may have referred to the bodies in it. So it stays until all
// of those are confirmed.
Sequence Trimmer::raise_floor(Sequence confirmed, Sequence read) {
  Segments& segments = replica_.segments;
  for (std::size_t dropped = 0; dropped < segments_per_deletion && !emptied_in_.empty();
       ++dropped) {
    const Sequence floor = segments.all()[1].first;
    const bool is_being_read = read + 1 < floor && emptied_bytes_ < max_wait_for_followers * slack_;
    if (confirmed + 1 < emptied_in_.front() || is_being_read) {
      break;
    }
    emptied_bytes_ -= segments.all().front().bytes;
    emptied_in_.pop_front();
    segments.trim_to(floor);
  }
  return segments.all().front().first;
}

}  // namespace haricot::server::cluster
