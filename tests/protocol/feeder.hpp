// Feeds a request reader as a connection would, and writes down what it reads as lines of text.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "protocol/request_reader.hpp"

namespace haricot::protocol {

class Feeder {
 public:
  explicit Feeder(std::size_t max_job_size) : max_job_size_(max_job_size) {}

  void feed(std::string_view bytes) {
    // An allocation of the exact size, so that AddressSanitizer sees a read past the input.
    std::vector<char> buffer(held_.size() + bytes.size());
    std::copy(bytes.begin(), bytes.end(), std::copy(held_.begin(), held_.end(), buffer.begin()));
    std::string_view input(buffer.data(), buffer.size());
    while (!closed_) {
      Command command;
      const Outcome outcome = reader_.read(input, max_job_size_, command);
      if (outcome == Outcome::incomplete) {
        break;
      }
      closed_ = outcome == Outcome::http;
      requests_.push_back(outcome == Outcome::command ? describe(command) : describe(outcome));
    }
    held_ = closed_ ? "" : input;
  }

  void feed(std::string_view bytes, std::size_t piece_size) {
    for (std::size_t start = 0; start < bytes.size(); start += piece_size) {
      feed(bytes.substr(start, piece_size));
    }
  }

  void abandon() {
    reader_.abandon(held_.size());
    held_.clear();
  }

  const std::vector<std::string>& requests() const { return requests_; }
  std::size_t held() const { return held_.size(); }
  std::size_t awaited() const { return reader_.awaited_size(); }

 private:
  static std::string describe(Outcome outcome) {
    constexpr std::array<const char*, 7> names = {
        "", "", "UNKNOWN_COMMAND", "BAD_FORMAT", "EXPECTED_CRLF", "JOB_TOO_BIG", "HTTP"};
    return names.at(static_cast<std::size_t>(outcome));
  }

  /// The verb and what is not zero or empty, as in `put ttr=60 body=hello`.
  static std::string describe(const Command& command) {
    std::string line(row_of(command.verb).name);
    const auto add_text = [&](const char* name, std::string_view value) {
      if (!value.empty()) {
        line.append(" ").append(name).append("=").append(value);
      }
    };
    const auto add_number = [&](const char* name, std::uint64_t value) {
      add_text(name, value != 0 ? std::to_string(value) : "");
    };
    constexpr std::array<const char*, 7> choices = {"ready", "delayed", "reserved", "buried",
                                                    "",      "on",      "off"};
    add_number("id", command.id);
    add_text("tube", command.tube);
    add_number("pri", command.pri);
    add_number("delay", command.delay);
    add_number("ttr", command.ttr);
    add_number("count", command.count);
    add_text("choice", choices.at(static_cast<std::size_t>(command.choice)));
    add_text("topic", command.name);
    add_text("key", command.options ? command.options->key : "");
    add_text("body", command.body);
    add_text("error", command.error);
    return line;
  }

  std::size_t max_job_size_;
  RequestReader reader_;
  std::string held_;
  std::vector<std::string> requests_;
  bool closed_ = false;
};

}  // namespace haricot::protocol
