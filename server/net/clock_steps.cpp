#include "server/net/clock_steps.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <cstring>

#include <spdlog/spdlog.h>

namespace haricot::server {
namespace {

/// The kernel's timers reach no further.
constexpr auto end_of_timers =
    std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds::max());

int make_wall_timer() {
  const int timer = ::timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
  if (timer < 0) {
    throw std::runtime_error(std::string("cannot make a timer: ") + std::strerror(errno));
  }
  return timer;
}

}  // namespace

ClockSteps::ClockSteps(asio::io_context& io, std::function<void()> stepped)
    : timer_(io.get_executor(), make_wall_timer()), stepped_(std::move(stepped)) {
  await();
}

// The timer never expires, but a step cancels it, which makes it readable until it is read. After a
// further step, setting it reports ECANCELED but succeeds; see timerfd_create(2).
void ClockSteps::await() {
  const itimerspec never{.it_value = {.tv_sec = end_of_timers.count()}};
  if (::timerfd_settime(timer_.native_handle(), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never,
                        nullptr) != 0 &&
      errno != ECANCELED) {
    spdlog::warn("cannot watch the wall clock: {}. If it is set forward, a schedule may run late",
                 std::strerror(errno));
    return;
  }
  timer_.async_wait(asio::posix::descriptor_base::wait_read, [this](const ErrorCode& error) {
    if (!error) {
      std::uint64_t expirations = 0;
      [[maybe_unused]] const auto ignored =
          ::read(timer_.native_handle(), &expirations, sizeof expirations);
      // First, so that no step falls between the reading of the clock and the next wait.
      await();
      stepped_();
    }
  });
}

}  // namespace haricot::server
