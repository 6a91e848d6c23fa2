// Where `haricot backup` writes: a file that gets its name only when it is whole, or a stream.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "client/command/transfer/partial_file.hpp"

namespace haricot::command {

/// Each call throws a `Failure` that names the output and the cause.
class BackupOutput {
 public:
  /// `-` is stdout. A FIFO or a character device is written in place, and a symbolic link stands
  /// for what it leads to.
  explicit BackupOutput(const std::string& name);

  /// For messages.
  const std::string& name() const { return name_; }
  /// A stream may be stdout under another name, such as /dev/stdout.
  bool is_stream() const { return !file_; }

  void write(std::string_view bytes);
  /// Without this call, a file is removed again.
  void finish();

 private:
  void open(const std::filesystem::path& path);

  std::string name_;
  std::string action_ = "write to " + name_;
  std::optional<PartialFile> file_;
  client::Descriptor stream_;
};

}  // namespace haricot::command
