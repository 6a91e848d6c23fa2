#include "server/net/helper_thread.hpp"

#include <sys/eventfd.h>

#include "server/process/process.hpp"

namespace haricot::server {
namespace {

int make_eventfd() {
  const int descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (descriptor < 0) {
    throw std::runtime_error(std::string("cannot make an eventfd: ") + std::strerror(errno));
  }
  return descriptor;
}

}  // namespace

HelperThread::HelperThread(asio::io_context& io) : ended_(io.get_executor(), make_eventfd()) {
  ::sem_init(&called_, 0, 0);
  thread_ = std::thread([this] { run(); });
}

HelperThread::~HelperThread() {
  task_ = nullptr;
  ::sem_post(&called_);
  thread_.join();
  ::sem_destroy(&called_);
}

void HelperThread::start(BlockingTask& task, Done done) {
  ended_.async_read_some(asio::buffer(&count_of_ended_, sizeof count_of_ended_),
                         [this](const ErrorCode& error, std::size_t /*size*/) {
                           if (error != asio::error::operation_aborted) {
                             finish();
                           }
                         });
  done_ = std::move(done);
  task_ = &task;
  ::sem_post(&called_);
}

void HelperThread::run() {
  while (true) {
    while (::sem_wait(&called_) != 0) {
    }
    BlockingTask* task = task_;
    if (task == nullptr) {
      return;
    }
    const storage::TimePoint began = monotonic_now();
    try {
      task->run();
    } catch (...) {
      failure_ = std::current_exception();
    }
    took_ = monotonic_now() - began;
    task_ = nullptr;
    ::eventfd_write(ended_.native_handle(), 1);
  }
}

void HelperThread::finish() {
  storage::invariant(task_ == nullptr, "a task is reported that has not ended");
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  std::exchange(done_, nullptr)(took_);
}

}  // namespace haricot::server
