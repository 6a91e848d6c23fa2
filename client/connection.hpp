// Requests and checked replies on a connection that opens when it is needed. `Client` sends one
// request at a time. The `haricot` command also uses this class directly, to pipeline and to wait
// on several servers.
#pragma once

#include <initializer_list>
#include <set>
#include <span>

#include "client/nodes.hpp"
#include "client/reply_stream.hpp"

namespace haricot::client {

/// The replies that a command can get. It only views them, so use it as a parameter.
class Expected : public std::span<const Status> {
 public:
  using span::span;
  Expected(std::initializer_list<Status> statuses) : span(statuses) {}
};

/// Any `Error` that leaves a reply unread closes the connection, so that no later command can take
/// that reply for its own.
class Connection {
 public:
  /// Without a greeting, only commands that are one line are safe to send.
  enum class Greeting : std::uint8_t { usual, none };

  Connection(Nodes nodes, ClientOptions options, Greeting greeting = Greeting::usual)
      : nodes_(std::make_shared<Nodes>(std::move(nodes))),
        options_(std::move(options)),
        greeting_(greeting) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  static Connection& of(Client& client) { return *client.connection_; }

  const ClientOptions& options() const { return options_; }
  Nodes& nodes() const { return *nodes_; }
  bool has_other_nodes() const { return nodes_->size() > 1; }
  /// The one that it is connected to, or was last.
  const Address& node() const { return nodes_->addresses()[node_]; }
  /// Lets two connections to the same nodes learn from each other's losses. This one must be
  /// closed.
  void share_nodes_of(const Connection& other) { nodes_ = other.nodes_; }

  /// Unless it is open: finds a node, connects, asks what the server is, and restores the tubes.
  void open();
  void close() { stream_.reset(); }
  int descriptor() const { return stream_ ? stream_->descriptor() : -1; }
  /// For a time when no reply is due. The server may have gone while the client was idle. Noticing
  /// that before sending lets a request go to a new connection; noticing it afterwards would leave
  /// its outcome unknown.
  void drop_if_lost();

  // These three open the connection.
  bool is_haricot();
  void require_haricot(std::string_view feature);
  std::uint64_t max_job_size();

  /// For a Haricot that does not know the feature's command.
  Error too_old_for(std::string_view feature) const;
  Error unknown_mark() const;

  /// The `id` in a cluster's `stats`, which all its nodes give. Empty for a server that stands
  /// alone, and before the first connection.
  const std::string& cluster_id() const { return cluster_id_; }

  /// Whole requests, with their line ends.
  void send(std::string_view requests);
  /// The next reply. `wait` is added to the time limit, for a command that blocks, like `reserve`.
  /// A `forbidden` is worded for the first request of the last `send`.
  Reply receive(Expected expected, std::chrono::milliseconds wait = {});
  /// Sends one line, adding its end, and receives the reply.
  Reply call(std::string line, Expected expected, std::chrono::milliseconds wait = {});
  /// `call`, for a request that changes something. It leaves a node that is lost already.
  Reply change(std::string line, Expected expected);
  /// `call`, for a request that is harmless to repeat on another node.
  Reply ask(const std::string& line, Expected expected);
  /// Runs `action`, which must be harmless to repeat, and again each time that a node is lost while
  /// the client holds no job, until there was a try for each node.
  auto repeating(const std::invocable auto& action) {
    for (std::size_t tries = 1;; ++tries) {
      try {
        return action();
      } catch (const Error& error) {
        if (tries >= nodes_->size() || !may_hide(error)) {
          throw;
        }
      }
    }
  }
  /// Waits until the reply to a scan begins to arrive, for as long as the server answers a second
  /// connection, and at most for `scan_timeout`.
  void wait_out_scan();
  /// Whether a reply has begun to arrive. From `next_check` on, it first makes sure of its node.
  bool has_reply();
  Deadline next_check() const { return stream_ ? stream_->next_check() : never; }

  protocol::YamlDocument document(const Reply& reply);
  /// The reply's number. `BURIED` and `KICKED` can come without one, which is a `bad_reply` here.
  std::uint64_t count(const Reply& reply);
  /// Closes the connection, and throws a `bad_reply` that says the server sent `what`.
  [[noreturn]] void reject(std::string_view what);

  /// Sends `use` unless the server already uses this tube. It leaves `used` as it is, so a put can
  /// go to another tube without changing the caller's choice.
  void select(std::string_view tube);
  /// Empty after a refused `use`, when the server uses no tube.
  const std::string& selected() const { return selected_; }

  /// Whether this connection lacks some of `watched`, because the server refused them when it
  /// opened. It then still watches `default`, and must not reserve.
  bool lacks_watches() const { return lacks_watches_; }
  /// Opens the connection, and tries those again. Throws a `forbidden` if one is still refused.
  void require_watches();

  /// Whether the error is a lost connection that the caller need not hear of. It must if it held
  /// jobs, because they are lost too.
  bool may_hide(const Error& error) const;
  /// The client no longer holds this job.
  void let_go(JobId id) { held_.erase(id); }

  /// The caller's choice of tubes, which outlasts a connection.
  std::string used = "default";
  std::vector<std::string> watched{"default"};
  /// Set by `knows_patterns` and `knows_schedules`, and cleared for each new connection.
  bool is_known_to_have_patterns = false;
  bool is_known_to_have_schedules = false;

 private:
  void open_at(std::size_t node);
  void greet();
  void restore_watches();
  [[noreturn]] void explain_hang_up(const Error& error) const;
  void blame_missing_leader(const Error& error) const;
  bool is_node_silent();
  /// Runs `action` on the open stream. If it throws, this closes the connection and leaves its
  /// node.
  auto on_stream(const auto& action);

  std::shared_ptr<Nodes> nodes_;
  ClientOptions options_;
  Greeting greeting_;
  std::size_t node_ = 0;
  /// The node's count when the connection opened.
  std::uint64_t silences_ = 0;
  std::optional<ReplyStream> stream_;
  std::string selected_;
  /// The first line of the last `send`.
  std::string request_;
  std::string cluster_id_;
  std::uint64_t max_job_size_ = 0;
  bool is_haricot_ = false;
  bool lacks_watches_ = false;
  /// From the start of a greeting, unless its reply shows a server that stands alone.
  bool may_be_node_ = false;
  /// Since the connection opened. Which jobs are still held is tracked only for a cluster.
  bool has_reserved_ = false;
  std::set<JobId> held_;
};

}  // namespace haricot::client
