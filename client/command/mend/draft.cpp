#include "client/command/mend/draft.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/exit.hpp"
#include "client/command/base/output.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

std::string variable_or(const char* name, std::string usual) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::string(value) : std::move(usual);
}

}  // namespace

Draft::Draft(JobId id, std::string_view body) {
  const std::string folder = variable_or("TMPDIR", "/tmp");
  const std::string action = fmt::format("write a file for the editor in {}", folder);
  path_ = fmt::format("{}/haricot-job-{}-XXXXXX", folder, client::number(id));
  const client::Descriptor file(or_fail(::mkostemp(path_.data(), O_CLOEXEC), action));
  try {
    while (!body.empty()) {
      const ssize_t size = or_fail(::write(file.get(), body.data(), body.size()), action);
      body.remove_prefix(static_cast<std::size_t>(size));
    }
  } catch (const Failure&) {
    discard();
    throw;
  }
}

std::string Draft::run_editor() const {
  // As for git, the shell reads the editor's name, which may have arguments. It gets the path in a
  // variable, so that nothing in that is run.
  const std::string editor = variable_or("EDITOR", variable_or("VISUAL", "vi"));
  const std::string line =
      fmt::format("{} \"$HARICOT_DRAFT\"{}", editor, output_is_terminal() ? "" : " >&2");
  or_fail(::setenv("HARICOT_DRAFT", path_.c_str(), 1), "start the editor");
  const auto ours = std::signal(SIGPIPE, SIG_DFL);
  const int status = std::system(line.c_str());
  std::signal(SIGPIPE, ours);
  if (or_fail(status, "start the editor") == 0) {
    return "";
  }
  return fmt::format("the editor {} {}", client::quoted(editor),
                     WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                                       : fmt::format("died of signal {}", WTERMSIG(status)));
}

/// By its name, since many editors save by replacing the file.
std::string Draft::read() const {
  const std::string action = "read " + path_;
  const client::Descriptor file(or_fail(::open(path_.c_str(), O_RDONLY | O_CLOEXEC), action));
  std::string text;
  std::array<char, 64 << 10> chunk;
  while (const ssize_t size = or_fail(::read(file.get(), chunk.data(), chunk.size()), action)) {
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return text;
}

void Draft::discard() const {
  ::unlink(path_.c_str());
}

std::string_view without_editor_marks(std::string_view saved, std::string_view original) {
  if (!original.starts_with(protocol::byte_order_mark)) {
    saved = protocol::without_byte_order_mark(saved);
  }
  if (saved.ends_with('\n') && !original.ends_with('\n')) {
    saved.remove_suffix(saved.ends_with("\r\n") && !original.ends_with('\r') ? 2 : 1);
  }
  return saved;
}

}  // namespace haricot::command
