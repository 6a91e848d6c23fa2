// The bytes of one open connection, plain or through TLS, with a time limit on every wait.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/descriptor.hpp"
#include "client/tls.hpp"

namespace haricot::client {

/// After an `Error`, a stream is of no further use.
class Stream {
 public:
  /// The size of one read. A long reply gets a new time limit for each chunk of this size.
  static constexpr std::size_t chunk_size = 64 << 10;

  Stream(const Address& address, const ClientOptions& options);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  int descriptor() const { return socket_.get(); }

  /// Also reads while it waits, because a server whose replies are not read stops reading too.
  /// A failure is left for `receive` to report, after the replies that came before it.
  void send(std::string_view bytes);

  /// Adds to `input`. False if the deadline came first.
  bool receive(Deadline deadline);

  /// Valid until the next `send` or `receive`.
  std::string_view input() const { return std::string_view(input_).substr(taken_); }
  void consume(std::size_t size) { taken_ += size; }

 private:
  void shake_hands(Deadline deadline);
  std::string handshake_failure() const;
  /// Sends close_notify or, after a fault, the alert that names it. Never waits.
  void end_tls();
  void write(std::string_view wire);
  /// False if no bytes came. `failure_` then says whether the connection has ended.
  bool read();
  void break_off(std::string_view cause);

  std::string name_;
  std::chrono::milliseconds timeout_;
  std::optional<Tls> tls_;
  Descriptor socket_;
  std::string input_;
  std::size_t taken_ = 0;
  /// Why nothing more can be sent. Empty while all is well.
  std::string failure_;
};

}  // namespace haricot::client
