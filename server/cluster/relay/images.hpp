// A relay and its sessions as data, for a handover. The new process goes on under the same ids, so
// the leader sees no more than a new link. The numbers are those of docs/handover-format.md.
#pragma once

#include "server/cluster/log/format.hpp"

namespace haricot::server::cluster {

struct RelayImage {
  RelayId id{};
  std::uint64_t sessions_opened = 0;

  static void fields(auto& self, auto field) {
    field(1, self.id);
    field(2, self.sessions_opened);
  }
};

/// A request that has no answer yet.
struct UnansweredRequest {
  /// Of its bytes among those of all such requests.
  std::size_t size = 0;
  /// Or a search, which ends as a reserve does when the client closes its sending side.
  bool is_reserve = false;

  static void fields(auto& self, auto field) {
    field(1, self.size);
    field(2, self.is_reserve);
  }
};

struct RelayedSessionImage {
  std::uint64_t number = 0;
  /// As in `message::Open`.
  std::string_view used;
  std::vector<std::string_view> watched;
  bool is_producer = false;
  bool is_worker = false;

  std::string_view encoded;
  std::vector<UnansweredRequest> requests;
  std::uint64_t round = 0;
  bool may_wait = false;
  bool round_was_sent = false;
  /// Set while the round has no answer.
  std::optional<TimePoint> awaits_since;
  bool use_was_refused = false;

  static void fields(auto& self, auto field) {
    field(1, self.number);
    field(2, self.used);
    field(3, self.watched);
    field(4, self.is_producer);
    field(5, self.is_worker);
    field(6, self.encoded);
    field(7, self.requests);
    field(8, self.round);
    field(9, self.may_wait);
    field(10, self.round_was_sent);
    field(11, self.awaits_since);
    field(12, self.use_was_refused);
  }
};

}  // namespace haricot::server::cluster
