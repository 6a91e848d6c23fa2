#include "client/command/transfer/backup_input.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "client/command/base/exit.hpp"
#include "client/command/transfer/interruption.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

/// Enough for a byte order mark and some blank lines before a dump.
constexpr std::size_t opening_size = 32;

}  // namespace

BackupInput::BackupInput(const std::string& name) : name_(name == "-" ? "stdin" : name) {
  file_ = client::Descriptor(or_fail(
      name == "-" ? ::dup(STDIN_FILENO) : ::open(name.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC),
      action_));
  struct stat status{};
  or_fail(::fstat(file_.get(), &status), action_);
  if (S_ISDIR(status.st_mode)) {
    throw Failure(Exit::usage, name_ + " is a folder; name a file that `haricot backup` wrote");
  }
  if (::isatty(file_.get()) == 1) {
    throw Failure(Exit::usage, name_ + " is a terminal; name a file, or use a pipe");
  }
  if (S_ISREG(status.st_mode)) {
    start_ = or_fail(::lseek(file_.get(), 0, SEEK_CUR), action_);
  }
}

std::size_t BackupInput::read(std::span<char> buffer) {
  ssize_t size = -1;
  do {
    stop_if_interrupted();
    size = ::read(file_.get(), buffer.data(), buffer.size());
  } while (size < 0 && should_try_again(file_.get(), POLLIN));
  const auto count = static_cast<std::size_t>(or_fail(size, action_));
  opening_.append(buffer.data(), std::min(count, opening_size - opening_.size()));
  return count;
}

void BackupInput::rewind() {
  or_fail(::lseek(file_.get(), *start_, SEEK_SET), action_);
}

std::optional<std::string_view> BackupInput::mistaken_for_backup() const {
  if (client::trimmed(protocol::without_byte_order_mark(opening_)).starts_with('{')) {
    return "looks like a dump, and is no backup; give it to `haricot load`";
  }
  if (opening_.starts_with("\x1f\x8b")) {
    return "is compressed; use `gzip -dc FILE | haricot restore -`";
  }
  if (opening_.starts_with("\x28\xb5\x2f\xfd")) {
    return "is compressed; use `zstd -dc FILE | haricot restore -`";
  }
  return std::nullopt;
}

}  // namespace haricot::command
