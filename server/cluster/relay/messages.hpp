// What a relay and the leader tell each other. Nodes of different releases work together, so no
// kind's or field's number is ever changed or used again, and unknown ones are skipped.
#pragma once

#include "server/cluster/log/format.hpp"
#include "server/commands/cluster_status.hpp"
#include "server/commands/limits.hpp"
#include "server/commands/permit.hpp"

namespace haricot::server::cluster::message {

enum class Kind : std::uint8_t {
  // Both ways, to begin with
  challenge = 1,
  proof = 2,
  // From the relay
  hello = 3,
  open = 4,
  resumed = 5,
  round = 6,
  end_wait = 7,
  close = 8,
  ping = 9,
  leave = 10,
  // From the leader
  welcome = 11,
  answer = 12,
  beat = 13,
  hang_up = 14,
  // From the relay
  permit = 15,
};

/// Each side sends something this often, and gives the link up after this much silence.
inline constexpr storage::Millis ping_interval{100};
inline constexpr storage::Millis longest_silence{1000};

struct Hello {
  /// 0 if it has none yet.
  RelayId relay{};
  /// Its clients' commands run under them. A zero is not sent, so they begin as zeros.
  Limits limits{.max_job_size = 0, .max_memory = 0, .max_tubes = 0, .cluster_max_bytes = 0};

  static void fields(auto& self, auto field) {
    field(1, self.relay);
    field(2, self.limits.max_job_size);
    field(3, self.limits.max_memory);
    field(4, self.limits.max_tubes);
    field(5, self.limits.cluster_max_bytes);
  }
};

/// With another id than the one in `Hello`, the relay's earlier sessions are gone. It then opens
/// all that it has, says `resumed`, and sends again each round that has no answer.
struct Welcome {
  RelayId relay{};

  static void fields(auto& self, auto field) { field(1, self.relay); }
};

/// A connection as it was after the last answer that the relay got. A session that is only one
/// request has no state, and is not opened.
struct Open {
  storage::ClientId session{};
  std::string_view address;
  /// Empty for `default`.
  std::string_view used;
  /// In order. Empty if it has watched and ignored nothing.
  std::vector<std::string_view> watched;
  bool is_producer = false;
  bool is_worker = false;
  std::optional<PermitImage> permit;
  bool use_was_refused = false;

  static void fields(auto& self, auto field) {
    field(1, self.session);
    field(2, self.address);
    field(3, self.used);
    field(4, self.watched);
    field(5, self.is_producer);
    field(6, self.is_worker);
    field(7, self.permit);
    field(8, self.use_was_refused);
  }
};

/// The node has reloaded its rules.
struct NewPermit {
  storage::ClientId session{};
  std::optional<PermitImage> permit;

  static void fields(auto& self, auto field) {
    field(1, self.session);
    field(2, self.permit);
  }
};

/// A command that the relay has parsed and found sound.
struct Request {
  std::string_view line;
  std::string_view body;
  std::string_view error;

  static void fields(auto& self, auto field) {
    field(1, self.line);
    field(2, self.body);
    field(3, self.error);
  }
};

struct Round {
  storage::ClientId session{};
  /// From 1.
  std::uint64_t number = 0;
  bool may_wait = false;
  /// Since it was first sent.
  Duration waited{0};
  /// It has one of these two.
  std::vector<Request> requests;
  std::string_view http;

  static void fields(auto& self, auto field) {
    field(1, self.session);
    field(2, self.number);
    field(3, self.may_wait);
    field(4, self.waited);
    field(5, self.requests);
    field(6, self.http);
  }
};

struct EndWait {
  storage::ClientId session{};

  static void fields(auto& self, auto field) { field(1, self.session); }
};

/// An operator has closed this connection.
using HangUp = EndWait;

/// Jobs that never reached the client go back without counting as attempts.
struct Close {
  storage::ClientId session{};
  /// The client did not get the answer to its last round,
  bool missed_answer = false;
  /// or any reply for this long.
  std::optional<Duration> unreached_for;

  static void fields(auto& self, auto field) {
    field(1, self.session);
    field(2, self.missed_answer);
    field(3, self.unreached_for);
  }
};

struct Ping {
  NodeStatus node;
  /// The last `Beat::answered` on this link since `Welcome`.
  Sequence confirmed = 0;
  /// By its replica.
  Sequence applied = 0;
  /// What it has refused by itself since its last ping.
  std::uint64_t refused_connections = 0;
  std::uint64_t refused_puts = 0;

  static void fields(auto& self, auto field) {
    field(1, self.node);
    field(2, self.confirmed);
    field(3, self.applied);
    field(4, self.refused_connections);
    field(5, self.refused_puts);
  }
};

struct Beat {
  /// Every answer that is noted up to here has been sent, or is noted again further on.
  Sequence answered = 0;
  Duration since_commit{0};
  std::uint64_t bytes = 0;
  std::uint64_t log_bytes = 0;
  std::optional<Refusal> obstacle;
  std::vector<NodeStatus> nodes;

  static void fields(auto& self, auto field) {
    field(1, self.answered);
    field(2, self.since_commit);
    field(3, self.bytes);
    field(4, self.log_bytes);
    field(5, self.obstacle);
    field(6, self.nodes);
  }
};

}  // namespace haricot::server::cluster::message
