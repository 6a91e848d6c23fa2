// The protocol of haricot-floor: it tells requests apart by their first letter, and has one reply
// for each. All of it is inline, so that it costs no calls however it is built.
#pragma once

#include <sys/socket.h>

#include <charconv>
#include <string>
#include <string_view>
#include <utility>

namespace haricot::bench {

// The deepest pipeline of the load generator.
inline constexpr std::size_t longest_run = 64;

// Holds a reply many times over, so that a run of them is sent without being copied together.
class CannedReply {
 public:
  explicit CannedReply(std::string_view reply) : size_(reply.size()) {
    for (std::size_t count = 0; count < longest_run; ++count) {
      copies_ += reply;
    }
  }

  std::string_view times(std::size_t count) const { return {copies_.data(), count * size_}; }

 private:
  std::size_t size_;
  std::string copies_;
};

// Gathers equal replies into one send. The load generator's batches are each of one command.
class Output {
 public:
  explicit Output(int socket) : socket_(socket) {}

  void add(const CannedReply& reply) {
    if (&reply != reply_ || count_ == longest_run) {
      flush();
    }
    reply_ = &reply;
    ++count_;
  }

  // It blocks until all is sent. A failure means that the client is gone, which epoll reports.
  void flush() {
    if (count_ != 0) {
      const std::string_view bytes = reply_->times(std::exchange(count_, 0));
      ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
  }

 private:
  int socket_;
  const CannedReply* reply_ = nullptr;
  std::size_t count_ = 0;
};

inline std::string with_body(const std::string& words, std::string_view body) {
  return words + ' ' + std::to_string(body.size()) + "\r\n" + std::string(body) + "\r\n";
}

inline std::size_t last_number(std::string_view line) {
  std::size_t number = 0;
  std::from_chars(line.data() + line.rfind(' ') + 1, line.data() + line.size(), number);
  return number;
}

class Responder {
 public:
  // Answers the whole requests at the start of `input`, and returns their size. That is more than
  // the size of `input` if a body goes on in the next read.
  std::size_t answer(std::string_view input, Output& output) {
    std::size_t used = 0;
    while (used < input.size()) {
      const std::size_t line_feed = input.find('\n', used);
      if (line_feed == std::string_view::npos) {
        break;
      }
      std::size_t end = line_feed + 1;
      if (input[used] == 'p') {
        const std::size_t size = last_number(input.substr(used, line_feed - used));
        if (size != body_size_ && !keep_body(input.substr(end), size, output)) {
          break;
        }
        end += size + 2;
      }
      if (end <= input.size()) {
        output.add(reply_to(input[used]));
      }
      used = end;
    }
    return used;
  }

  const CannedReply& reply_to(char first_letter) const {
    switch (first_letter) {
      case 'p':
        return inserted_;
      case 'r':
        return reserved_;
      case 'd':
        return deleted_;
      case 'l':
      case 'u':
        return tube_used_;
      case 's':
        return stats_;
      default:
        return unknown_;
    }
  }

 private:
  // Every reserve gets the first body that was put with the present size. So the load generator
  // reads and compares as many bytes as it does with a real server.
  bool keep_body(std::string_view input, std::size_t size, Output& output) {
    if (input.size() < size) {
      return false;
    }
    output.flush();
    reserved_ = CannedReply(with_body("RESERVED 100000", input.substr(0, size)));
    body_size_ = size;
    return true;
  }

  std::size_t body_size_ = 0;
  // The id is as long as most of those in a round.
  CannedReply inserted_{"INSERTED 100000\r\n"};
  CannedReply reserved_{with_body("RESERVED 100000", "")};
  CannedReply deleted_{"DELETED\r\n"};
  CannedReply tube_used_{"USING default\r\n"};
  CannedReply stats_{with_body("OK", "---\ncurrent-jobs-ready: 0\ncurrent-waiting: 0\n")};
  CannedReply unknown_{"UNKNOWN_COMMAND\r\n"};
};

}  // namespace haricot::bench
