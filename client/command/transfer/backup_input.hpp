// What `haricot restore` reads: a file, a FIFO or stdin.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/descriptor.hpp"

namespace haricot::command {

/// Each call throws a `Failure` that names the input and the cause.
class BackupInput {
 public:
  /// `-` is stdin.
  explicit BackupInput(const std::string& name);

  /// For messages.
  const std::string& name() const { return name_; }

  /// 0 at the end.
  std::size_t read(std::span<char> buffer);

  /// True of a regular file, also if that is stdin.
  bool can_rewind() const { return start_.has_value(); }
  void rewind();

  /// If the bytes read so far begin something that people mistake for a backup: what that is, and
  /// what to do with it.
  std::optional<std::string_view> mistaken_for_backup() const;

 private:
  std::string name_;
  std::string action_ = "read " + name_;
  client::Descriptor file_;
  std::optional<off_t> start_;
  /// The first few bytes.
  std::string opening_;
};

}  // namespace haricot::command
