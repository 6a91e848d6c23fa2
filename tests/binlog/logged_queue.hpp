// A queue with a log and one client, for tests that need no server.
#pragma once

#include "binlog/recover/open.hpp"
#include "tests/binlog/picture.hpp"

namespace haricot::test {

/// 2027-01-15, a little after the fixtures were made.
inline constexpr storage::WallClock test_clock{storage::Seconds(1'800'000'000)};

inline binlog::OpenOptions test_options(storage::WallClock clock = test_clock,
                                        std::uint32_t segment_size = binlog::min_segment_size) {
  return {{segment_size, storage::Millis(0)}, clock, binlog::Salt{42}};
}

class LoggedQueue final : private storage::Worker {
 public:
  explicit LoggedQueue(binlog::Disk& disk, storage::WallClock wall_clock = test_clock,
                       std::uint32_t segment_size = binlog::min_segment_size)
      : clock(wall_clock),
        opened(binlog::open_log(disk, queue, test_options(wall_clock, segment_size))),
        client(queue.connect(*this)) {
    rest();
  }

  /// Null if it is refused.
  storage::Job* try_put(std::string_view body, storage::Seconds delay = {}) {
    const storage::SharedBody block = storage::SharedBody::copy_of(body);
    const storage::JobImage image{.ttr = storage::Seconds(60),
                                  .status = {.delay = delay},
                                  .body = body,
                                  .shared_body = &block};
    storage::PutResult result = queue.put(client, image);
    while (result.verdict == storage::Verdict::later) {
      take_turn();
      result = queue.put(client, image);
    }
    return queue.find_job(result.id);
  }

  storage::Job& put(std::string_view body, storage::Seconds delay = {}) {
    storage::Job* job = try_put(body, delay);
    storage::invariant(job != nullptr, "the test's put was refused");
    return *job;
  }

  /// One turn of a server, after which a put that waits must ask again to keep its claim. False if
  /// there is nothing left to do.
  bool take_turn() const {
    binlog::Log& log = *opened.log;
    log.compact();
    log.flush();
    return log.do_one_task() || log.next_deadline() <= queue.now();
  }

  /// Compacts, syncs and prepares until there is nothing left to do.
  void rest() const {
    while (take_turn()) {
    }
  }

  Picture picture() const { return picture_of(queue, clock); }

  storage::WallClock clock;
  storage::Queue queue{storage::TimePoint()};
  binlog::Opened opened;
  storage::Client& client;

 private:
  void reserved(const storage::Job& /*job*/) noexcept override {}
  void wait_ended(storage::WaitEnd /*end*/) noexcept override {}
  std::string address() const override { return {}; }
};

}  // namespace haricot::test
