// Keeps track of the health of etcd's members, says which to ask first, and logs their troubles.
#pragma once

#include "server/cluster/etcd/etcd.hpp"
#include "server/commands/cluster_status.hpp"
#include "server/commands/throttle.hpp"

namespace haricot::server::etcd {

using storage::Duration;
using storage::TimePoint;

class Client {
 public:
  explicit Client(Members& members);

  /// Asks each member for its status now and then.
  void run(TimePoint now);
  TimePoint next_deadline() const { return probe_due_; }

  Members& members() const { return members_; }
  /// etcd's leader, which saves a hop, or else the member that last answered.
  std::size_t preferred() const { return preferred_; }
  void note_answer(std::size_t member) { preferred_ = member; }
  void note_error(std::size_t member, std::string_view error, TimePoint now);

  const std::vector<EtcdStatus>& status() const { return status_; }

 private:
  struct Probe {
    std::unique_ptr<Call> call;
    TimePoint sent;
    /// The error that the log last gave for this member.
    std::string logged;
  };

  void take_status(std::size_t member, std::string_view response);
  void set_health(std::size_t member, std::string error);

  Members& members_;
  std::vector<Probe> probes_;
  std::vector<EtcdStatus> status_;
  TimePoint probe_due_ = TimePoint::min();
  std::size_t preferred_ = 0;
  Throttle errors_;
  Throttle full_;
};

}  // namespace haricot::server::etcd
