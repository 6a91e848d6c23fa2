// Requests and checked replies on a connection that opens when it is needed. `Client` sends one
// request at a time. The `haricot` command also uses this class directly, to pipeline and to wait
// on several servers.
#pragma once

#include <initializer_list>

#include "client/stream.hpp"
#include "protocol/reply_reader.hpp"

namespace haricot::client {

using protocol::Status;

/// The views are valid until the connection is next used.
struct Reply {
  Status status = Status::ok;
  std::optional<std::uint64_t> number;
  /// The block, the tube of `USING` or the mark of `MARKED`.
  std::string_view data;

  Job job() const { return {JobId{number.value_or(0)}, std::string(data)}; }
};

using Expected = std::initializer_list<Status>;

/// Any `Error` that leaves a reply unread closes the connection, so that no later command can take
/// that reply for its own.
class Connection {
 public:
  Connection(Address address, ClientOptions options)
      : address_(std::move(address)), options_(std::move(options)) {}

  static Connection& of(Client& client) { return *client.connection_; }

  const Address& address() const { return address_; }

  /// Unless it is open: connects, asks what the server is, and restores the tubes.
  void open();
  void close() { stream_.reset(); }
  int descriptor() const { return stream_ ? stream_->descriptor() : -1; }

  // These three open the connection.
  bool is_haricot();
  void require_haricot(std::string_view feature);
  std::uint64_t max_job_size();

  /// Whole requests, with their line ends.
  void send(std::string_view requests);
  /// The next reply. `wait` is added to the time limit, for a command that blocks, like `reserve`.
  Reply receive(Expected expected, std::chrono::milliseconds wait = {});
  /// Sends one line, adding its end, and receives the reply.
  Reply call(std::string line, Expected expected, std::chrono::milliseconds wait = {});
  /// Whether a reply has begun to arrive. Never waits.
  bool has_reply();

  protocol::YamlDocument document(const Reply& reply);
  /// The reply's number. `BURIED` and `KICKED` can come without one, which is a `bad_reply` here.
  std::uint64_t count(const Reply& reply);
  /// Closes the connection, and throws a `bad_reply` that says the server sent `what`.
  [[noreturn]] void reject(std::string_view what);

  /// Sends `use` unless the server already uses this tube. It leaves `used` as it is, so a put can
  /// go to another tube without changing the caller's choice.
  void select(std::string_view tube);
  const std::string& selected() const { return selected_; }

  /// Whether a job was reserved since the connection opened. If so, reconnecting would release
  /// that job, so a lost connection must be reported to the caller.
  bool has_reserved() const { return has_reserved_; }

  /// The caller's choice of tubes, which outlasts a connection.
  std::string used = "default";
  std::vector<std::string> watched{"default"};

 private:
  Stream& stream();
  void greet();
  Reply read_reply(std::chrono::milliseconds wait);
  std::string_view read_block(std::size_t size);
  void await(Deadline deadline);

  Address address_;
  ClientOptions options_;
  std::unique_ptr<Stream> stream_;
  std::string selected_;
  std::uint64_t max_job_size_ = 0;
  bool is_haricot_ = false;
  bool has_reserved_ = false;
};

}  // namespace haricot::client
