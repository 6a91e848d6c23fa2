// A loopback TCP connection to a beanstalk server, and the replies that it reads.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/system_call.hpp"

namespace haricot::bench {

using Port = std::uint16_t;

// A server that says nothing for this long has failed.
inline constexpr int patience_seconds = 60;

Port free_port();

// Views into the connection's buffer, valid until it next reads. Each check throws if it fails.
struct Reply {
  std::string_view line;
  std::string_view body;

  void expect(std::string_view whole_line) const;
  // The number that follows `prefix` at the start of the line.
  std::uint64_t number_after(std::string_view prefix) const;
  // A top-level value of a YAML body, without its quotes.
  std::string_view text(std::string_view key) const;
  std::uint64_t count(std::string_view key) const;
  void expect_count(std::string_view key, std::uint64_t wanted) const;
};

class Connection {
 public:
  // Throws std::system_error if nothing listens.
  explicit Connection(Port port);

  int descriptor() const { return socket_.get(); }
  void send(std::string_view bytes) const;

  // Reads once, waiting for at least a byte.
  void receive();
  // Takes the next reply among those already received.
  std::optional<Reply> take();
  // Takes the next reply if it has arrived, without waiting.
  std::optional<Reply> poll();
  Reply await();

  // Sends one command line, adding its CRLF, and waits for the reply.
  Reply call(std::string_view command);
  // Sends request(0) to request(count - 1), pipelined. The replies to each must start with the
  // `expected` words, in that order.
  void repeat(std::size_t count, const std::function<std::string(std::size_t)>& request,
              std::initializer_list<std::string_view> expected);

  // Ends the connection as a real client does, with no reset, and waits for the server's close.
  void hang_up() const;

 private:
  bool read(int flags);

  Descriptor socket_;
  std::vector<char> input_;
  std::size_t taken_ = 0;
  std::size_t filled_ = 0;
};

}  // namespace haricot::bench
