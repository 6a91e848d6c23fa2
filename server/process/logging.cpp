#include "server/process/logging.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include <spdlog/details/null_mutex.h>
#include <spdlog/formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "server/process/spool.hpp"

namespace haricot::server {
namespace {

/// Whoever gets a refusal looks in the log for the reason, so a line gets a head start on the
/// reply. Only one that has none before it does: a stall costs this once.
constexpr std::chrono::milliseconds head_start{10};

/// Global because the logger is, and a signal handler takes no argument. Null until it is set up.
Spool* log_lines = nullptr;

class SpoolSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    // There is only one such line, and it says why the server exits.
    const bool is_last = message.level == spdlog::level::critical;
    const bool goes_first = message.level > spdlog::level::debug && log_lines->is_idle();
    log_lines->add({line.data(), line.size()},
                   is_last ? Spool::WhenFull::keep : Spool::WhenFull::drop);
    if (goes_first) {
      log_lines->await_idle(head_start);
    }
  }

  void flush_() override {}
};

/// Standard error is left in the mode that it came in, which other processes share.
bool write_line(std::string_view line) {
  while (!line.empty()) {
    if (const ssize_t size = ::write(STDERR_FILENO, line.data(), line.size()); size > 0) {
      line.remove_prefix(static_cast<std::size_t>(size));
    } else if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
      pollfd room{STDERR_FILENO, POLLOUT, 0};
      ::poll(&room, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

/// For a line about the log itself, which cannot take the usual way.
spdlog::memory_buf_t warning_line(spdlog::formatter& formatter, std::string_view text) {
  spdlog::memory_buf_t line;
  formatter.format({"", spdlog::level::warn, {text.data(), text.size()}}, line);
  return line;
}

bool write_loss(spdlog::formatter& formatter, std::uint64_t count) {
  spdlog::memory_buf_t text;
  fmt::format_to(std::back_inserter(text),
                 "dropped {} log lines, which standard error did not take", count);
  const auto line = warning_line(formatter, {text.data(), text.size()});
  return write_line({line.data(), line.size()});
}

void finish_and_abort(int signal) {
  finish_logging();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void set_up_logging(LogFormat format) {
  const std::shared_ptr<spdlog::formatter> for_losses = make_log_formatter(format);
  log_lines = &Spool::start(
      write_line, [for_losses](std::uint64_t count) { return write_loss(*for_losses, count); });
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("haricotd", std::make_shared<SpoolSink>()));
  spdlog::set_formatter(make_log_formatter(format));
  // spdlog's own handler would write to standard error, and wait for it.
  const std::shared_ptr<spdlog::formatter> for_errors = make_log_formatter(format);
  spdlog::default_logger()->set_error_handler([for_errors](const std::string& /*cause*/) {
    const auto line = warning_line(*for_errors, "a log line could not be made");
    log_lines->add({line.data(), line.size()});
  });
  std::signal(SIGABRT, finish_and_abort);
}

void finish_logging() {
  if (log_lines != nullptr) {
    log_lines->drain();
  }
}

std::uint64_t dropped_log_lines() {
  return log_lines != nullptr ? log_lines->lost() : 0;
}

}  // namespace haricot::server
