#include "client/command/transfer/backup_output.hpp"

#include <fcntl.h>

#include <csignal>

#include "client/command/base/exit.hpp"
#include "client/command/transfer/interruption.hpp"

namespace haricot::command {

namespace fs = std::filesystem;

BackupOutput::BackupOutput(const std::string& name) : name_(name == "-" ? "stdout" : name) {
  // Past `ulimit -f`, a write must fail as it does on a full disk, and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  if (name == "-") {
    stream_ = client::Descriptor(or_fail(::dup(STDOUT_FILENO), action_));
  } else {
    open(name);
  }
  if (stream_ && ::isatty(stream_.get()) == 1) {
    throw Failure(Exit::usage,
                  name_ + " is a terminal, and a backup is no text; name a file, or use a pipe");
  }
}

void BackupOutput::open(const fs::path& path) {
  std::error_code error;
  switch (fs::status(path, error).type()) {
    case fs::file_type::not_found:
      // Such a link often leads to a disk that is not mounted.
      if (fs::is_symlink(path, error)) {
        throw Failure(Exit::failure, name_ + " is a link to a file that does not exist");
      }
      file_.emplace(path);
      return;
    case fs::file_type::regular:
      file_.emplace(fs::is_symlink(path) ? fs::canonical(path) : path);
      return;
    case fs::file_type::fifo:
    case fs::file_type::character:
      stream_ = client::Descriptor(
          or_fail(::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC), action_));
      return;
    case fs::file_type::directory:
      throw Failure(Exit::usage, name_ + " is a folder; name a file, such as " +
                                     (path / "queue.backup").string());
    case fs::file_type::none:
      throw Failure(Exit::failure, "cannot " + action_ + ": " + error.message());
    default:
      throw Failure(Exit::usage, name_ + " is a disk or a socket; name a file");
  }
}

void BackupOutput::write(std::string_view bytes) {
  const int descriptor = file_ ? file_->descriptor() : stream_.get();
  const std::size_t total = bytes.size();
  while (!bytes.empty()) {
    stop_if_interrupted();
    const ssize_t size = ::write(descriptor, bytes.data(), bytes.size());
    if (size >= 0 || !should_try_again(descriptor, POLLOUT)) {
      bytes.remove_prefix(static_cast<std::size_t>(or_fail(size, action_)));
    }
  }
  if (file_) {
    file_->note_written(total);
  }
}

void BackupOutput::finish() {
  if (file_) {
    file_->publish();
  }
}

}  // namespace haricot::command
