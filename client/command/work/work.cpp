// `haricot work`: one thread that waits on signals, servers and children, and decides when to take
// jobs and when to stop.
#include <sys/signalfd.h>

#include <csignal>
#include <list>

#include <fmt/format.h>

#include "client/command/base/output.hpp"
#include "client/command/work/attempt.hpp"
#include "client/command/work/commands.hpp"

namespace haricot::command {
namespace {

client::Descriptor catch_signals() {
  // A parent can leave SIGCHLD ignored, and the kernel would then discard our children's statuses.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGUSR2, SIGCONT, SIGCHLD}) {
    ::sigaddset(&signals, number);
  }
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return client::Descriptor(
      or_fail(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), "catch signals"));
}

class Worker {
 public:
  explicit Worker(Context& context) : context_(context), options_(context.given.work) {
    for (Client& server : context.servers.all()) {
      if (Tubes tubes = context.share_of(server); !tubes.empty()) {
        feeds_.emplace_back(server, std::move(tubes), context.given);
      }
    }
    const std::size_t spares = file_limit_.spares_per_server(options_.concurrency, feeds_.size());
    for (Feed& feed : feeds_) {
      feed.limit_spares(spares);
    }
  }

  void run() {
    while (true) {
      read_signals();
      attempts_.remove_if([](Attempt& attempt) { return attempt.tend(); });
      // Start at most one job in each pass, so that signals and touches are not kept waiting.
      const bool has_started = wants_job() && start_one();
      if (is_stopping_ && attempts_.empty()) {
        return;
      }
      if (!has_started || !wants_job()) {
        rest();
      }
    }
  }

 private:
  bool wants_job() const {
    return !is_stopping_ && !is_paused_ && attempts_.size() < options_.concurrency;
  }

  void read_signals() {
    for (signalfd_siginfo caught{}; ::read(signals_.get(), &caught, sizeof caught) > 0;) {
      if (caught.ssi_signo == SIGTERM || caught.ssi_signo == SIGINT) {
        on_stop_signal();
      } else if (caught.ssi_signo == SIGUSR2 && !std::exchange(is_paused_, true)) {
        say("paused; SIGCONT resumes");
      } else if (caught.ssi_signo == SIGCONT && std::exchange(is_paused_, false)) {
        say("resumed");
      }
    }
  }

  void on_stop_signal() {
    stop();
    const std::string running = count_of(attempts_.size(), "running job");
    if (attempts_.empty()) {
      say("stopping");
    } else if (!std::exchange(was_told_to_stop_, true)) {
      say(fmt::format("stopping after {}; a second signal does not wait", running));
    } else {
      say("ending " + running);
      std::ranges::for_each(attempts_, &Attempt::abandon);
    }
  }

  void stop() {
    is_stopping_ = true;
    std::ranges::for_each(feeds_, &Feed::withdraw);
  }

  /// The servers take turns, so that a busy one cannot starve the others.
  bool start_one() {
    const bool may_be_done = options_.stop_when_empty && attempts_.empty();
    for (std::size_t asked = 0; asked < feeds_.size(); ++asked) {
      Feed& feed = feeds_[turn_++ % feeds_.size()];
      if (start_from(feed, may_be_done)) {
        return true;
      }
    }
    if (may_be_done && std::ranges::none_of(feeds_, &Feed::is_down)) {
      stop();
    }
    return false;
  }

  /// False if the feed has nothing. An error that retrying cannot fix stops the worker, after the
  /// running jobs have finished.
  bool start_from(Feed& feed, bool make_sure) {
    try {
      std::optional<Delivery> delivery = feed.take(make_sure);
      if (!delivery) {
        return false;
      }
      if (!delivery->is_held) {
        say(name_of(*delivery, context_) + " was not started: its TTR ran out first");
        feed.recycle(std::move(delivery->holder));
        return true;
      }
      attempts_.emplace_back(context_, feed, std::move(*delivery), reaper_, file_limit_);
    } catch (const Failure& failure) {
      context_.complain(failure);
    }
    if (++started_ == options_.max_jobs || context_.exit() != Exit::success) {
      stop();
    }
    return true;
  }

  /// Waits until there is something to do.
  void rest() {
    std::vector<pollfd> waits{{signals_.get(), POLLIN, 0}};
    client::Deadline deadline = client::never;
    for (Feed& feed : feeds_) {
      if (wants_job()) {
        feed.wait();
        deadline = std::min(deadline, feed.next_deadline());
      } else {
        feed.decline();
      }
      waits.push_back({feed.descriptor(), POLLIN, 0});
    }
    for (const Attempt& attempt : attempts_) {
      attempt.add_waits(waits);
      deadline = std::min(deadline, attempt.next_deadline());
    }
    client::wait_for(waits, deadline);
  }

  Context& context_;
  const WorkOptions& options_;
  FileLimit file_limit_;
  client::Descriptor signals_ = catch_signals();
  Reaper reaper_;
  std::vector<Feed> feeds_;
  std::list<Attempt> attempts_;
  std::size_t turn_ = 0;
  std::uint64_t started_ = 0;
  bool is_paused_ = false;
  bool is_stopping_ = false;
  bool was_told_to_stop_ = false;
};

}  // namespace

void work(Context& context) {
  Worker(context).run();
}

}  // namespace haricot::command
