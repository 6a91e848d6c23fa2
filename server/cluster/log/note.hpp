// The leader's answer to a round of requests, and the note of it in the log. A round that changed
// the queue is noted in the same group as its changes. So if it is sent again, any later leader can
// give the same answer without running it twice.
#pragma once

#include "server/codec/protobuf.hpp"
#include "storage/sweep.hpp"

namespace haricot::server::cluster {

/// A change to the tubes that a session uses and watches.
struct TubeChoice {
  enum class Kind : std::uint8_t { use, watch, ignore, refused_use };

  Kind kind = Kind::use;
  std::string tube;

  static void fields(auto& self, auto field) {
    field(1, self.kind);
    field(2, self.tube);
  }
};

struct Answer {
  storage::ClientId session{};
  std::uint64_t round = 0;
  /// How many of the round's requests were run. The rest come again, as the next round.
  std::uint32_t done = 0;
  std::string replies;
  std::vector<TubeChoice> choices;
  bool is_producer = false;
  bool is_worker = false;

  static void fields(auto& self, auto field) {
    field(1, self.session);
    field(2, self.round);
    field(3, self.done);
    field(4, self.replies);
    field(5, self.choices);
    field(6, self.is_producer);
    field(7, self.is_worker);
  }
};

/// Where a job's body is in an answer's replies. The log has the body already, so a stored note
/// leaves it out.
struct BodyReference {
  storage::JobId job{};
  std::uint64_t offset = 0;
  /// It is not stored.
  std::size_t size = 0;

  static void fields(auto& self, auto field) {
    field(1, self.job);
    field(2, self.offset);
  }
};

/// A change to many jobs that is under way.
struct SweepProgress {
  storage::Sweep::Plan plan{};
  storage::Mark mark;
  std::uint64_t count = 0;

  static void fields(auto& self, auto field) {
    field(1, self.plan.action);
    field(2, self.plan.scope);
    field(3, self.plan.states);
    field(4, self.plan.limit);
    field(5, self.plan.older_than);
    field(6, self.mark.last_id);
    field(7, self.mark.last_stamp);
    field(8, self.mark.time);
    field(9, self.mark.next_timer);
    field(10, self.count);
  }
};

struct Note {
  Answer answer;
  /// In order. Their offsets count the bodies before them.
  std::vector<BodyReference> bodies;
  /// Set if the round is not over. The answer is then that of the requests before the sweep.
  std::optional<SweepProgress> sweep;

  static void fields(auto& self, auto field) {
    field(1, self.answer);
    field(2, self.bodies);
    field(3, self.sweep);
  }
};

}  // namespace haricot::server::cluster
