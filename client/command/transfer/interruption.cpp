#include "client/command/transfer/interruption.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "client/command/base/exit.hpp"

namespace haricot::command {
namespace {

constexpr std::array stop_signals{SIGHUP, SIGINT, SIGTERM};
constexpr unsigned seconds_to_tidy_up = 2;

std::atomic<int> received_signal = 0;
std::atomic<const char*> file_to_remove = nullptr;

/// Not `std::signal`, which would have system calls start again.
void handle_signal(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  ::sigaction(signal, &action, nullptr);
}

/// What nohup, or a shell that runs us in the background, has ignored stays ignored.
void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : stop_signals) {
    struct sigaction present{};
    ::sigaction(signal, nullptr, &present);
    if (present.sa_handler != SIG_IGN) {
      handle_signal(signal, handler);
    }
  }
}

void die_of_signal(int /*alarm*/) {
  if (const char* path = file_to_remove.load()) {
    ::unlink(path);
  }
  handle_signal(received_signal, SIG_DFL);
  std::raise(received_signal);
}

void note_signal(int signal) {
  if (received_signal.exchange(signal) == 0) {
    handle_signal(SIGALRM, die_of_signal);
    ::alarm(seconds_to_tidy_up);
  }
}

}  // namespace

Interruption::Interruption() {
  handle_stop_signals(note_signal);
}

Interruption::~Interruption() {
  handle_stop_signals(SIG_DFL);
  if (received_signal != 0) {
    std::raise(received_signal);
  }
}

void stop_if_interrupted() {
  if (received_signal != 0) {
    throw Failure(Exit::failure, "interrupted");
  }
}

bool should_try_again(int descriptor, short events) {
  pollfd wanted{descriptor, events, 0};
  return (errno == EAGAIN && ::poll(&wanted, 1, -1) > 0) || errno == EINTR;
}

void remove_if_interrupted(const char* path) {
  file_to_remove = path;
}

}  // namespace haricot::command
