// What all commands share: the queue, the operator's limits, the count of what clients have done
// and hold, and the warnings about it.
#pragma once

#include <array>
#include <unordered_map>

#include "protocol/command.hpp"
#include "server/commands/backups.hpp"
#include "server/commands/cluster_status.hpp"
#include "server/commands/limits.hpp"
#include "server/commands/permit.hpp"
#include "server/commands/searches.hpp"
#include "server/commands/throttle.hpp"
#include "server/process/allocator.hpp"
#include "storage/sweep.hpp"
#include "storage/text/digest.hpp"

namespace haricot::server {

/// Whoever runs a command: a connection, or an HTTP request.
struct Caller {
  void drop_body() {
    body = {};
    digest.reset();
  }

  storage::Client& client;
  /// A change to many jobs that is under way.
  std::unique_ptr<storage::Sweep> sweep;
  /// That of the command that is being run again and again.
  std::unique_ptr<Searches::Running> search;
  /// The large body of a put that is arriving, or waiting for room. It has been admitted to memory.
  storage::SharedBody body;
  /// Of a large body, for `key-by=body`.
  std::unique_ptr<storage::text::Digest> digest;
  bool is_producer = false;
  bool is_worker = false;
  /// No reserve may wait any more, and no search go on for long.
  bool input_ended = false;
  /// For want of the right. Until a `use` succeeds, it has no used tube.
  bool use_was_refused = false;
};

struct ServerCounts {
  /// Indexed by `Verb`.
  std::array<std::uint64_t, protocol::verb_count> commands{};
  std::uint64_t connections = 0;
  std::uint64_t total_connections = 0;
  std::uint64_t producers = 0;
  std::uint64_t workers = 0;
  /// For a limit, `--allow` or a failed handshake.
  std::uint64_t refused_connections = 0;
  /// With `OUT_OF_MEMORY`, whatever the cause.
  std::uint64_t refused_puts = 0;
  std::uint64_t refused_tubes = 0;
  std::uint64_t handovers = 0;
  /// Those that were refused, too.
  std::uint64_t failed_handovers = 0;
  /// Of the schedules' times.
  std::uint64_t schedule_runs = 0;
  std::uint64_t schedule_skips = 0;
  std::uint64_t schedule_refusals = 0;
};

/// Each kind is throttled by itself.
enum class Warning : std::uint8_t {
  memory,
  disk,
  settings,
  tube_limit,
  tubes,
  http,
  stranger,
  handshake,
  connections,
  cluster,
  schedules,
  descriptors
};

inline constexpr std::string_view at_max_memory =
    "--max-memory is reached: puts are refused until jobs have been deleted, and so are new "
    "settings and watches";

/// What commands and reports ask of a cluster.
class Cluster {
 public:
  /// For the node that the present command came through.
  virtual ClusterStatus status() const = 0;
  /// False if no other node is ready to lead.
  virtual bool step_down() { return false; }

 protected:
  ~Cluster() = default;
};

class Context {
 public:
  Context(storage::Queue& queue, Limits limits, Refusal lack_of_room = Refusal::disk_full)
      : queue_(queue), limits_(limits), lack_of_room_(lack_of_room) {}

  storage::Queue& queue() const { return queue_; }
  const Limits& limits() const { return limits_; }
  const ServerCounts& counts() const { return counts_; }
  const storage::Marks& marks() const { return marks_; }
  void revoke_marks() { marks_.revoke(); }
  const Searches& searches() const { return searches_; }
  storage::WallClock clock() const { return clock_; }
  void set_clock(storage::WallClock clock) { clock_ = clock; }
  storage::WallTime wall_time() const { return clock_.date_of(queue_.now()); }

  /// What a `Result` points to, where that is not in the queue.
  struct {
    std::unique_ptr<Searches::Running> search;
    storage::Sweep::Outcome outcome;
    protocol::TubeSet tubes;
  } last_answer;
  /// Null on a server that stands alone.
  Cluster* cluster() const { return cluster_; }
  void join(Cluster* cluster) { cluster_ = cluster; }
  /// Null if nothing serves them.
  Backups* backups() const { return backups_; }
  void serve_backups_by(Backups* backups) { backups_ = backups; }
  /// For the context of a node that has just taken the lead. It shares the memory of the node's
  /// `front`, and reads the marks that earlier leaders gave with this origin.
  void succeed(const Context& front, Cluster& cluster, std::string marks_origin);
  /// After a handover. The counts of open connections stay as they are.
  void inherit(ServerCounts counts, std::string marks_origin);
  /// A leader runs each node's commands under that node's limits.
  void set_limits(const Limits& limits) { limits_ = limits; }

  void count_command(protocol::Verb verb) { ++counts_.commands[static_cast<std::size_t>(verb)]; }
  /// For one that has had no effect, and will be run again.
  void uncount_command(protocol::Verb verb) { --counts_.commands[static_cast<std::size_t>(verb)]; }
  void count_refused_connection() { ++counts_.refused_connections; }
  void count_refused_put() { ++counts_.refused_puts; }
  void count_refused_tube() { ++counts_.refused_tubes; }
  void count_failed_handover() { ++counts_.failed_handovers; }
  void count_run(storage::RunResult result);
  void count_refused_elsewhere(std::uint64_t connections, std::uint64_t puts);

  /// Null if no rule limits the caller. Permits are kept here, and not in each caller, so that a
  /// server without rules has no larger connections.
  const Permit* permit_of(const Caller& caller) const {
    const auto found = permits_.empty() ? permits_.end() : permits_.find(&caller);
    return found != permits_.end() ? &found->second : nullptr;
  }
  /// Null takes it away, as must be done before the caller goes. `connection_closed` does.
  void set_permit(const Caller& caller, const Permit* permit);
  bool may_work_on(const Caller& caller, std::string_view tube) const {
    const Permit* permit = permit_of(caller);
    return permit == nullptr || permit->allows(protocol::right::work, tube);
  }

  void connection_opened();
  void connection_closed(const Caller& caller);
  void note_producer(Caller& caller) {
    counts_.producers += std::exchange(caller.is_producer, true) ? 0 : 1;
  }
  void note_worker(Caller& caller) {
    counts_.workers += std::exchange(caller.is_worker, true) ? 0 : 1;
  }

  /// For memory that is held for a connection: a request that is not whole, unsent replies, TLS.
  void resize_buffer(std::uint64_t from, std::uint64_t to) { buffered_bytes_ += to - from; }
  void give_back_idle_pages() {
    if (allocator_ != nullptr) {
      allocator_->give_back_idle_pages();
    }
  }
  /// For the part of a block that is waiting for a body's bytes, and takes no memory yet.
  void resize_untouched(std::uint64_t from, std::uint64_t to) {
    if (allocator_ != nullptr) {
      allocator_->resize_untouched(from, to);
    }
  }
  /// An estimate of all that clients have caused to be held.
  std::uint64_t memory_used() const {
    return queue_.footprint() + buffered_bytes_ + counts_.connections * connection_footprint;
  }
  /// From here on, what the allocator really holds counts too. It must outlast all commands.
  void admit_against(Allocator& allocator) { allocator_ = &allocator; }
  /// Whether a block of this size fits within `--max-memory`. See `Allocator::admit`. It evicts
  /// bodies and drops finished jobs to make room, so no view of one may be held across it. For a
  /// `rerun`, it spares that job, those after it, and the failures that may be put again next.
  storage::Admission admit_to_memory(std::size_t size,
                                     const storage::FinishedJob* rerun = nullptr) const {
    const storage::Admission admission = admit_as_it_is(size);
    return admission == storage::Admission::refused ? admit_in_place_of_history(size, rerun)
                                                    : admission;
  }

  /// For what cannot wait for free pages to go back, or is too small to matter meanwhile.
  bool has_memory(std::size_t size) const {
    return admit_to_memory(size) != storage::Admission::refused;
  }

  /// See `BodyCache::AdmitRead`.
  bool admit_read(std::size_t size, bool is_demanded);

  /// Whether naming this tube would make one too many.
  bool exceeds_max_tubes(std::string_view name) const {
    return queue_.tubes().size() >= limits_.max_tubes && !protocol::is_pattern(name) &&
           queue_.find_tube(name) == nullptr;
  }

  /// Why the journal refuses new data.
  Refusal lack_of_room() const { return lack_of_room_; }
  void set_lack_of_room(Refusal cause) { lack_of_room_ = cause; }

  void warn(Warning kind, std::string_view message);
  /// Each rule is throttled by itself, so that one client cannot drown out the others.
  void warn_of_denial(const std::string& rule, std::string_view message);
  void set_draining(bool draining);

 private:
  /// What an idle connection takes, in its session, its client and Asio.
  static constexpr std::uint64_t connection_footprint = 800;

  storage::Admission admit_as_it_is(std::size_t size) const {
    if (queue_.bodies().is_on()) [[unlikely]] {
      return admit_beside_bodies(size);
    }
    if (memory_used() + size >= limits_.max_memory) {
      return storage::Admission::refused;
    }
    return allocator_ != nullptr ? allocator_->admit(size) : storage::Admission::granted;
  }

  storage::Admission admit_in_place_of_history(std::size_t size,
                                               const storage::FinishedJob* rerun) const;
  storage::Admission admit_beside_bodies(std::size_t size) const;
  /// Whether a read may go ahead although the memory is full.
  bool must_read(std::size_t size) const;
  bool has_memory_to_read(std::size_t size) const;
  /// Notes that a large body cannot be read now, though a client waits for it.
  bool has_waited_too_long_to_read();
  /// Evicts so that a block of this size fits, but keeps bodies of the size `kept`.
  storage::Admission evict_for(std::size_t size, std::uint64_t kept) const;

  storage::Queue& queue_;
  storage::Marks marks_{queue_};
  Searches searches_;
  Limits limits_;
  storage::WallClock clock_;
  Refusal lack_of_room_;
  Allocator* allocator_ = nullptr;
  Cluster* cluster_ = nullptr;
  Backups* backups_ = nullptr;
  ServerCounts counts_;
  std::uint64_t buffered_bytes_ = 0;
  /// A large body has been waiting for memory from the first of these times to the second.
  storage::TimePoint first_refused_read_;
  storage::TimePoint last_refused_read_ = storage::TimePoint::min();
  std::array<Throttle, static_cast<std::size_t>(Warning::descriptors) + 1> throttles_;
  std::map<std::string, Throttle> throttles_by_rule_;
  std::unordered_map<const Caller*, Permit> permits_;
};

}  // namespace haricot::server
