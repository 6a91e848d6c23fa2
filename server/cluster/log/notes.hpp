// The last note of each session, for as long as its relay may not have received that answer.
#pragma once

#include <unordered_map>

#include "server/cluster/log/format.hpp"

namespace haricot::server::cluster {

class Notes {
 public:
  /// Null unless that round has changed the queue.
  const Note* find(storage::ClientId session, std::uint64_t round) const;

  /// For the leader. It replaces the session's last note, and goes into the next group.
  void add(Note note);
  bool has_unlogged() const { return !unlogged_.empty(); }
  /// Gives those notes as they are stored, for a group that begins at `first`.
  std::vector<Note> take_unlogged(const storage::Queue& queue, Sequence first);

  /// For a copy of the queue, which has applied the changes of the group that begins at `first`.
  void add_stored(Note note, const storage::Queue& queue, Sequence first);

  /// Drops the notes that these relays have confirmed, and all notes of other relays.
  void keep_only_for(const std::vector<RelayRecord>& relays);

 private:
  struct Kept {
    Note note;
    Sequence logged_at = 0;
  };
  static constexpr Sequence not_logged = UINT64_MAX;

  std::unordered_map<storage::ClientId, Kept> by_session_;
  std::vector<storage::ClientId> unlogged_;
  /// As they were after notes were last dropped.
  std::vector<RelayRecord> last_relays_;
  std::size_t last_size_ = 0;
};

}  // namespace haricot::server::cluster
