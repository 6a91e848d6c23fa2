#include "server/handover/predecessor.hpp"

#include <unistd.h>

#include <spdlog/spdlog.h>

#include "server/handover/state/conditions.hpp"
#include "server/process/logging.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server::handover {
namespace {

constexpr storage::Millis tick{1};

/// A child that is stuck in the kernel outlasts even SIGKILL.
constexpr storage::Seconds patience_with_child{2};

}  // namespace

Predecessor::Predecessor(const Parts& parts) : parts_(parts), timer_(parts.io.get_executor()) {
  parts_.reactor.handover = this;
}

Predecessor::~Predecessor() {
  end_attempt();
  parts_.reactor.handover = nullptr;
}

void Predecessor::or_fail(auto step) {
  try {
    step();
  } catch (const Vanished&) {
    fail({});
  } catch (const Failure& failure) {
    fail(failure.what());
  } catch (const std::bad_alloc&) {
    fail("out of memory");
  }
}

void Predecessor::begin() {
  if (child_ != 0) {
    spdlog::warn("SIGUSR2 is ignored: a handover is under way");
    HeldSignals::forget(SIGUSR2);
    return;
  }
  parts_.reactor.report_status("handing over");
  or_fail([&] {
    check_process();
    signals_.emplace();
    const Child child = Child::start(parts_.options.arguments);
    child_ = child.pid;
    spdlog::info("handing over to {}, process {}", own_path(), child_);
    attempt_.emplace(parts_, child);
    run();
  });
}

void Predecessor::abandon() {
  if (attempt_) {
    end_attempt();
    spdlog::info("the handover is given up");
  }
}

void Predecessor::run_after(storage::Duration delay) {
  timer_.expires_after(delay);
  timer_.async_wait([this](const ErrorCode& error) {
    if (!error && child_ != 0 && parts_.reactor.serving()) {
      attempt_ ? or_fail([&] { run(); }) : await_childs_end();
    }
  });
}

void Predecessor::run() {
  run_after(attempt_->run() ? storage::Millis(0) : tick);
  if (attempt_->is_ready_to_pause()) {
    parts_.reactor.between_tasks([this] { or_fail([&] { pause(); }); });
  }
}

void Predecessor::pause() {
  HeldSignals::hold();
  const storage::TimePoint began = monotonic_now();
  attempt_->pause();
  leave(monotonic_now() - began);
}

// No destructor may run: they would read from the clients' sockets, and remove the socket files.
void Predecessor::leave(storage::Duration pause) const {
  HeldSignals::pass_on_to(child_);
  systemd::report_main_process(child_);
  systemd::finish_reports();
  // Freeing a large queue can take the kernel a second, and no client's close may wait for that.
  ::closefrom(STDERR_FILENO + 1);
  spdlog::info("handed over to process {}, after a pause of {} ms", child_,
               std::chrono::ceil<storage::Millis>(pause).count());
  finish_logging();
  std::_Exit(static_cast<int>(ExitCode::success));
}

void Predecessor::end_attempt() {
  if (child_ != 0) {
    ::kill(child_, SIGKILL);
  }
  parts_.reactor.between_tasks(nullptr);
  attempt_.reset();
  signals_.reset();
}

void Predecessor::fail(std::string reason) {
  end_attempt();
  failure_ = std::move(reason);
  failed_at_ = monotonic_now();
  parts_.reactor.begin_event();
  parts_.reactor.end_event();
  await_childs_end();
}

void Predecessor::await_childs_end() {
  const std::optional<std::string> end = child_ != 0 ? reap(child_) : "";
  if (!end && monotonic_now() < failed_at_ + patience_with_child) {
    return run_after(tick);
  }
  child_ = 0;
  if (failure_.empty()) {
    failure_ = "the new process " + end.value_or("has stopped listening to this one");
  }
  Context& context = parts_.reactor.engine().context();
  context.count_failed_handover();
  spdlog::error("no handover, and this process goes on serving: {}", failure_);
  // The number lets a script tell this failure from the last.
  const std::uint64_t number = context.counts().handovers + context.counts().failed_handovers;
  parts_.reactor.report_status(fmt::format("handover {} failed: {}", number, failure_));
}

}  // namespace haricot::server::handover
