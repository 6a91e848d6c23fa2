#include "server/process/logging.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include <spdlog/details/null_mutex.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "server/process/spool.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

/// Whoever gets a refusal looks in the log for the reason, so a line gets a head start on the
/// reply. Only one that has none before it does: a stall costs this once.
constexpr std::chrono::milliseconds head_start{10};

/// Global because the logger is, and a signal handler takes no argument. Null until it is set up.
Spool* log_lines = nullptr;

/// The journal reads a line's priority from a leading `<N>`.
class SyslogPriority final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    constexpr std::string_view by_level = "776432";
    line.push_back(by_level.at(static_cast<std::size_t>(message.level)));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<SyslogPriority>();
  }
};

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

std::unique_ptr<spdlog::formatter> make_formatter() {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<SyslogPriority>('*');
  formatter->set_pattern(systemd::logs_to_journal() ? "<%*>%v" : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  return formatter;
}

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

bool write_loss(spdlog::formatter& formatter, std::uint64_t count) {
  spdlog::memory_buf_t text;
  fmt::format_to(std::back_inserter(text),
                 "dropped {} log lines, which standard error did not take", count);
  spdlog::memory_buf_t line;
  formatter.format({"", spdlog::level::warn, {text.data(), text.size()}}, line);
  return write_line({line.data(), line.size()});
}

void finish_and_abort(int signal) {
  finish_logging();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void set_up_logging() {
  const std::shared_ptr<spdlog::formatter> for_losses = make_formatter();
  log_lines = &Spool::start(
      write_line, [for_losses](std::uint64_t count) { return write_loss(*for_losses, count); });
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("haricotd", std::make_shared<SpoolSink>()));
  spdlog::set_formatter(make_formatter());
  // spdlog's own handler would write to standard error, and wait for it.
  spdlog::set_error_handler([](const std::string& /*cause*/) {
    log_lines->add("haricotd: a log line could not be made\n");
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
