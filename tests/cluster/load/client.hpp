// A client that keeps to one node, connects again when it is lost, and writes all that it sends and
// sees into the history. What it sends is up to a subclass. It knows nothing of the transport.
#pragma once

#include <functional>

#include "server/cluster/relay/link.hpp"
#include "tests/cluster/load/history.hpp"
#include "tests/cluster/load/reply.hpp"

namespace haricot::test {

/// All clients may use the tubes below this. Each of the others has one client.
inline constexpr Tube shared_tubes = 3;

/// What the clients of one run share.
struct Stage {
  explicit Stage(std::uint64_t seed) : dice(seed) {}

  Dice dice;
  History history;
  /// The longest that a client rests between two sends.
  Time pace = 100ms;
  std::size_t largest_body = 1000;
  /// Asks a client of this node for a sweep of several slices. It is cleared as that is sent.
  std::optional<std::size_t> long_sweep_at;

  /// The latest jobs of the shared tubes, and how many those tubes are known to have.
  std::deque<std::uint64_t> recent_jobs;
  std::int64_t backlog = 0;
  Tube next_tube = shared_tubes;
};

class Client {
 public:
  using Dial = std::function<std::unique_ptr<server::cluster::Link>()>;

  Client(Stage& stage, std::size_t node) : stage_(stage), dice_(stage.dice), node_(node) {}
  virtual ~Client() = default;

  /// Takes in what has arrived, and sends more if it has rested. Returns when it is next due, if
  /// nothing arrives. Throws `Violation`.
  Time step(Time now, const Dial& dial);
  /// Ends its rest.
  void hurry() { rests_until_ = link_ ? Time(0) : rests_until_; }
  /// It sends no more, and hangs up once it has its replies.
  void wind_down() { is_winding_down_ = true; }
  bool is_done() const { return is_winding_down_ && !link_; }

  std::size_t node() const { return node_; }
  /// Its oldest request without a reply, or null.
  const Operation* awaited() const { return pending_.empty() ? nullptr : pending_.front(); }

 protected:
  /// A new connection has begun.
  virtual void begin() {}
  /// Sends some requests. It is called with some unanswered only if `streams_`.
  virtual void act() = 0;
  virtual void note(const Operation& operation, const Reply& reply) = 0;

  void send(Operation operation, std::string line);
  /// For a command whose first argument is a job's id. A priority or a block is made up.
  void send_about(std::uint64_t job, Operation operation);
  /// Its tube, size and line are filled in.
  void send_put(Operation put, Tube tube);
  void send_use(Tube tube);
  /// Watches the tube, or else ignores it.
  void toggle_watch(Tube tube);
  void send_reserve(Time wait, bool is_partial = false);
  /// What it has sent is then in doubt.
  void hang_up() { wants_to_hang_up_ = true; }

  std::uint32_t random_priority() { return static_cast<std::uint32_t>(dice_.below(2000)); }
  std::size_t random_size();

  Stage& stage_;
  Dice& dice_;
  bool streams_ = false;
  /// As they will be when all that was sent has run.
  Tube used_ = 0;
  std::vector<Tube> watched_;

 private:
  void connect(const Dial& dial);
  void take_replies();
  void record(Operation& operation, const Reply& reply);
  void end_connection(bool was_lost);

  std::size_t node_;
  Time now_{0};
  Time rests_until_{0};
  std::unique_ptr<server::cluster::Link> link_;
  std::size_t connection_ = 0;
  std::deque<Operation*> pending_;
  std::string output_;
  /// The connection has had a reply, so the node has taken it.
  bool is_accepted_ = false;
  bool wants_to_hang_up_ = false;
  bool is_winding_down_ = false;
};

}  // namespace haricot::test
