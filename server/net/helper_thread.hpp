// A thread that runs one blocking task at a time for the reactor.
//
// Under `-f 0` a reply waits for the way there and back, so neither way takes a lock. Asio's `post`
// wakes the other thread while it holds one, which on a shared core doubles the context switches.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <functional>
#include <thread>

#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include "server/engine/durability.hpp"
#include "server/net/socket.hpp"

namespace haricot::server {

class HelperThread {
 public:
  /// It is given the time that the task took.
  using Done = std::function<void(storage::Duration)>;

  explicit HelperThread(asio::io_context& io);
  HelperThread(const HelperThread&) = delete;
  HelperThread& operator=(const HelperThread&) = delete;
  /// It waits for a task that has begun.
  ~HelperThread();

  bool is_idle() const { return !done_; }
  /// `done` runs on the reactor's thread, with this one idle again. If the task throws, that is
  /// thrown there instead.
  void start(BlockingTask& task, Done done);

 private:
  void run();
  void finish();

  /// An eventfd, to which the thread writes after each task.
  asio::posix::basic_stream_descriptor<Executor> ended_;
  std::uint64_t count_of_ended_ = 0;
  Done done_;

  sem_t called_{};
  /// Null at a call tells the thread to end. Resetting it publishes the results below.
  std::atomic<BlockingTask*> task_ = nullptr;
  storage::Duration took_{};
  std::exception_ptr failure_;

  std::thread thread_;
};

}  // namespace haricot::server
