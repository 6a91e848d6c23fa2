#include "server/cluster/log/notes.hpp"

namespace haricot::server::cluster {
namespace {

/// A job that the same group has deleted or edited cannot be referred to, so its body stays.
Note without_bodies(Note& note, const storage::Queue& queue) {
  std::string whole = std::exchange(note.answer.replies, {});
  Note stored{note.answer, {}, note.sweep};
  std::size_t copied = 0;
  for (const BodyReference& body : note.bodies) {
    if (const storage::Job* job = queue.find_job(body.job);
        job != nullptr && job->body() == std::string_view(whole).substr(body.offset, body.size)) {
      stored.answer.replies.append(whole, copied, body.offset - copied);
      stored.bodies.push_back(body);
      copied = body.offset + job->body().size();
    }
  }
  stored.answer.replies.append(whole, copied);
  note.answer.replies = std::move(whole);
  return stored;
}

/// False if a job is missing.
bool restore_bodies(Note& note, const storage::Queue& queue) {
  if (note.bodies.empty()) {
    return true;
  }
  const std::string stored = std::exchange(note.answer.replies, {});
  std::string& whole = note.answer.replies;
  std::string_view rest = stored;
  for (BodyReference& body : note.bodies) {
    const storage::Job* job = queue.find_job(body.job);
    const std::size_t before = body.offset - whole.size();
    if (job == nullptr || before > rest.size()) {
      return false;
    }
    whole.append(rest.substr(0, before)).append(job->body());
    body.size = job->body().size();
    rest.remove_prefix(before);
  }
  whole.append(rest);
  return true;
}

}  // namespace

const Note* Notes::find(storage::ClientId session, std::uint64_t round) const {
  const auto found = by_session_.find(session);
  const bool matches = found != by_session_.end() && found->second.note.answer.round == round;
  return matches ? &found->second.note : nullptr;
}

void Notes::add(Note note) {
  Kept& kept = by_session_[note.answer.session];
  if (std::exchange(kept.logged_at, not_logged) != not_logged) {
    unlogged_.push_back(note.answer.session);
  }
  kept.note = std::move(note);
}

std::vector<Note> Notes::take_unlogged(const storage::Queue& queue, Sequence first) {
  std::vector<Note> stored;
  stored.reserve(unlogged_.size());
  for (const storage::ClientId session : unlogged_) {
    Kept& kept = by_session_.at(session);
    kept.logged_at = first;
    stored.push_back(without_bodies(kept.note, queue));
  }
  unlogged_.clear();
  return stored;
}

// Only a copy that began at the floor can lack a job, and `Trimmer` raises the floor only once all
// notes that could refer to a job below it have been confirmed.
void Notes::add_stored(Note note, const storage::Queue& queue, Sequence first) {
  if (restore_bodies(note, queue)) {
    Kept& kept = by_session_[note.answer.session];
    kept = {std::move(note), first};
  }
}

void Notes::keep_only_for(const std::vector<RelayRecord>& relays) {
  // A copy that is loading adds many notes that were confirmed long ago.
  constexpr std::size_t few = 1024;
  if (relays == last_relays_ && by_session_.size() < 2 * last_size_ + few) {
    return;
  }
  std::erase_if(by_session_, [&](const auto& each) {
    const auto relay = std::ranges::find(relays, relay_of(each.first), &RelayRecord::id);
    const Sequence logged_at = each.second.logged_at;
    return logged_at != not_logged && (relay == relays.end() || logged_at <= relay->confirmed);
  });
  last_relays_ = relays;
  last_size_ = by_session_.size();
}

}  // namespace haricot::server::cluster
