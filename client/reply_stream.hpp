// Whole replies from one open connection, each within its limits of time and size.
#pragma once

#include <functional>

#include "client/stream.hpp"
#include "protocol/reply_reader.hpp"

namespace haricot::client {

using protocol::Status;

/// The views are valid until the connection is next used.
struct Reply {
  Status status = Status::ok;
  std::optional<std::uint64_t> number;
  /// The block, the tube of `USING`, the mark of `MARKED` or the cause of `REFUSED`.
  std::string_view data;

  Job job() const { return {JobId{number.value_or(0)}, std::string(data)}; }
};

/// A `bad_reply` that says that the server sent `what`.
Error bad_reply(const Address& server, std::string_view what);

/// After an `Error`, it is of no further use. It keeps references to its address and options.
class ReplyStream {
 public:
  /// With `is_silent`, a long wait is interrupted now and then to call it, and ends if it is true.
  ReplyStream(const Address& address, const ClientOptions& options,
              std::function<bool()> is_silent);

  int descriptor() const { return stream_.descriptor(); }
  void send(std::string_view requests);
  /// `wait` is added to the time limit.
  Reply receive(std::chrono::milliseconds wait);
  /// Whether a reply begins to arrive by then. It also waits for `is_silent`, if that call is due.
  bool has_reply(Deadline deadline);
  Deadline next_check() const { return next_check_; }

 private:
  std::string_view read_block(std::size_t size);
  void await(Deadline deadline);
  bool receive_until(Deadline deadline);
  void check_in(std::chrono::milliseconds time);

  const Address& address_;
  const ClientOptions& options_;
  std::function<bool()> is_silent_;
  Stream stream_;
  Deadline next_check_ = never;
};

}  // namespace haricot::client
