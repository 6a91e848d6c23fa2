// A client that can carry any bytes, and so backups. Its subclasses say how those reach a server.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "protocol/backup_file.hpp"
#include "tests/cluster/load/reply.hpp"

namespace haricot::test {

class WireClient {
 public:
  virtual ~WireClient() = default;

  void send(std::string_view line) { transmit(fmt::format("{}\r\n", line)); }
  void send(std::string_view line, std::string_view bytes) {
    transmit(fmt::format("{}\r\n{}\r\n", line, bytes));
  }

  /// The next reply's first line, once the server has done all that it can. Empty if none has come.
  std::string reply() {
    std::string& input = wait_for_input();
    const std::optional<Reply> next = read_reply(input);
    if (!next) {
      return "";
    }
    block = next->block;
    std::string line = input.substr(0, input.find('\r'));
    input.erase(0, next->size);
    return line;
  }

  template <class... Parts>
  std::string operator()(const Parts&... parts) {
    send(parts...);
    return reply();
  }

  std::string put(std::string_view body, std::string_view options = "") {
    return (*this)(fmt::format("put-with {} {}", body.size(), options), body);
  }

  /// The values of some keys in a stats reply, with spaces between them. A missing one is `?`.
  std::string figures(std::string_view request, std::initializer_list<const char*> keys) {
    const bool is_found = (*this)(request).starts_with("OK");
    std::string values;
    for (const char* key : keys) {
      values.append(values.empty() ? "" : " ");
      values.append(yaml_value(is_found ? block : "", key).value_or("?"));
    }
    return values;
  }

  /// Gives the id.
  std::string begin(std::string_view command) {
    const std::string line = (*this)(command);
    EXPECT_THAT(line, testing::StartsWith("STARTED "));
    return line.substr(line.find(' ') + 1);
  }

  /// Adds the next piece to `file`, and gives the reply.
  std::string read(std::string_view id, std::string& file) {
    std::string line = (*this)(fmt::format("backup-read {} {}", id, file.size()));
    file += block;
    return line;
  }

  /// Gives `OK 0` or the refusal.
  std::string read_rest(std::string_view id, std::string& file) {
    std::string line;
    do {
      line = read(id, file);
    } while (!block.empty() && !line.empty());
    return line;
  }

  std::string backup() {
    const std::string id = begin("backup-begin");
    std::string file;
    EXPECT_EQ(read_rest(id, file), "OK 0");
    return file;
  }

  /// Writes the bytes from `offset` on, and gives the first reply other than `ACCEPTED`, if any.
  std::string write(std::string_view id, std::string_view file, std::size_t offset = 0,
                    std::size_t piece_size = protocol::max_restore_piece) {
    std::string line = "ACCEPTED";
    for (; offset < file.size() && line == "ACCEPTED"; offset += piece_size) {
      const std::string_view piece = file.substr(offset, piece_size);
      line = (*this)(fmt::format("restore-write {} {} {}", id, offset, piece.size()), piece);
    }
    return line;
  }

  /// Gives the last reply.
  std::string restore(std::string_view file, std::size_t piece_size = protocol::max_restore_piece) {
    const std::string id = begin("restore-begin");
    const std::string line = write(id, file, 0, piece_size);
    return line == "ACCEPTED" ? (*this)("restore-end " + id) : line;
  }

  /// Of the last reply.
  std::string block;

 protected:
  virtual void transmit(std::string bytes) = 0;
  virtual std::string& wait_for_input() = 0;
};

}  // namespace haricot::test
