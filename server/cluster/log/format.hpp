// What a cluster stores in etcd: one head, and a log of numbered entries. docs/cluster-format.md
// describes it. A field's number is never changed or used again.
#pragma once

#include "server/cluster/log/note.hpp"
#include "storage/journal.hpp"

namespace haricot::server::cluster {

using storage::Duration;
/// In a cluster it counts the log's entries, from 1.
using storage::Sequence;
using storage::TimePoint;

inline constexpr std::uint32_t format_version = 1;

/// etcd keeps its last few thousand requests in memory, so they are best kept small.
inline constexpr std::size_t max_entry_size = 64 * 1024;

/// Random, and new each time that a node takes the lead. 0 is none.
enum class LeaderId : std::uint64_t {};

/// Names a node's relay for as long as the leader keeps its sessions. 0 is none.
enum class RelayId : std::uint32_t {};

/// A session's id is its relay's, followed by this many bits that the relay counts up.
inline constexpr int session_bits = 40;
inline constexpr std::uint32_t max_relay_id = (1U << (63 - session_bits)) - 1;

inline storage::ClientId session_id(RelayId relay, std::uint64_t session) {
  return storage::ClientId{static_cast<std::uint64_t>(relay) << session_bits | session};
}
inline RelayId relay_of(storage::ClientId session) {
  return RelayId{static_cast<std::uint32_t>(number(session) >> session_bits)};
}

struct RelayRecord {
  RelayId id{};
  /// It has received every answer that is noted in the log up to here.
  Sequence confirmed = 0;
  /// For people. Empty until a leader has heard it.
  std::string node;

  bool operator==(const RelayRecord&) const = default;

  static void fields(auto& self, auto field) {
    field(1, self.id);
    field(2, self.confirmed);
    field(3, self.node);
  }
};

/// Every commit replaces it, on the condition that it is still what the writer last knew.
struct Head {
  std::uint32_t format = 0;
  /// Nodes prove to each other that they can read it.
  std::string secret;

  LeaderId leader{};
  std::uint64_t term = 0;
  std::string node;
  std::string address;
  /// The leader has stepped down. Its successor, if it named one, tries first.
  bool resigned = false;
  RelayId successor{};

  /// The log's first and last entries, and who wrote the last.
  Sequence floor = 0;
  Sequence sequence = 0;
  LeaderId last_writer{};
  storage::JobId highest_id{};

  /// The queue's own clock, which begins at the wall clock's time and then only runs forward. It
  /// is later in each head, so no two are equal.
  TimePoint time;
  /// The leader's wall clock at that time, in nanoseconds since 1970.
  std::int64_t wall = 0;

  std::vector<RelayRecord> relays;
  RelayId last_relay{};

  static void fields(auto& self, auto field) {
    field(1, self.format);
    field(2, self.secret);
    field(3, self.leader);
    field(4, self.term);
    field(5, self.node);
    field(6, self.address);
    field(7, self.resigned);
    field(8, self.successor);
    field(9, self.floor);
    field(10, self.sequence);
    field(11, self.last_writer);
    field(12, self.highest_id);
    field(13, self.time);
    field(14, self.wall);
    field(15, self.relays);
    field(16, self.last_relay);
  }
};

/// What a leader has gathered between two commits. It takes effect whole or not at all.
struct Group {
  /// Records of the binlog's format 2, with times on the queue's clock.
  std::string_view changes;
  std::vector<Note> notes;

  static void fields(auto& self, auto field) {
    field(1, self.changes);
    field(2, self.notes);
  }
};

/// A piece of a group. A group whose last piece never came is void.
struct Entry {
  /// These two chain the entries, so that a reader notices a log that is not the one it began with.
  LeaderId writer{};
  LeaderId previous_writer{};
  bool begins_group = false;
  bool ends_group = false;
  std::string_view bytes;

  static void fields(auto& self, auto field) {
    field(1, self.writer);
    field(2, self.previous_writer);
    field(3, self.begins_group);
    field(4, self.ends_group);
    field(5, self.bytes);
  }
};

struct Keys {
  explicit Keys(std::string_view cluster);

  std::string entry(Sequence sequence) const;

  /// All of the cluster's keys lie from the prefix up to the end.
  std::string prefix;
  std::string end;
  std::string head;
};

std::string encode_head(const Head& head);
/// Throws `Unusable` for bytes that are no head, or a later format's.
Head decode_head(std::string_view bytes, const Keys& keys);

/// Each throws `Unusable`, with advice.
[[noreturn]] void refuse_as_foreign(const Keys& keys);
[[noreturn]] void refuse_as_newer(const Keys& keys);
[[noreturn]] void refuse_as_restored(const Keys& keys);
[[noreturn]] void refuse_as_damaged(const Keys& keys, Sequence entry);

}  // namespace haricot::server::cluster
