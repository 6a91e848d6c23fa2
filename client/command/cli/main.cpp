// haricot: puts, works, inspects, retries and moves jobs.
#include <fcntl.h>

#include <csignal>

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/cli/command_line.hpp"

namespace haricot::command {
namespace {

/// Opens /dev/null for each standard stream that is closed. Otherwise a socket could get that
/// descriptor, and the server would be sent our output as commands.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) {
      or_fail(::open("/dev/null", O_RDWR), "open /dev/null");
    }
  }
}

Exit run(std::span<const char* const> words) {
  fill_closed_streams();
  std::signal(SIGPIPE, SIG_IGN);
  auto parsed = parse_command_line(words);
  if (const Exit* exit = std::get_if<Exit>(&parsed)) {
    return *exit;
  }
  Context context(std::move(std::get<Invocation>(parsed)));
  try {
    context.given.run(context);
    flush_output();
  } catch (const Error& error) {
    context.complain(explain(error));
  } catch (const Failure& failure) {
    context.complain(failure);
  }
  return context.exit();
}

int end_with(const Failure& failure) {
  say(failure.what());
  return static_cast<int>(failure.exit());
}

}  // namespace
}  // namespace haricot::command

int main(int argc, char** argv) {
  using namespace haricot::command;
  try {
    return static_cast<int>(run({argv, static_cast<std::size_t>(argc)}));
  } catch (const ReaderLeft&) {
    return static_cast<int>(Exit::failure);
  } catch (const Failure& failure) {
    return end_with(failure);
  } catch (const haricot::Error& error) {
    return end_with(explain(error));
  } catch (const std::exception& error) {
    return end_with({Exit::failure, error.what()});
  }
}
