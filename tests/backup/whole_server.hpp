// A server with backups, in memory or on a simulated disk, and clients to talk to it.
#pragma once

#include <list>

#include "binlog/recover/open.hpp"
#include "server/backup/service.hpp"
#include "server/binlog/durability.hpp"
#include "server/engine/session.hpp"
#include "tests/backup/wire_client.hpp"
#include "tests/binlog/picture.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {

using namespace std::chrono_literals;

class WholeServer {
 public:
  struct Setup {
    /// Null for none.
    binlog::Disk* disk = nullptr;
    server::Limits limits{.max_job_size = 16 << 20};
    /// Since 1970, at the start. The monotonic clock then always shows an hour.
    storage::Duration wall = 1'800'000'000s;
    std::optional<std::uint64_t> max_disk;
    storage::History::Limits history;
  };

  WholeServer() : WholeServer(Setup()) {}
  explicit WholeServer(const Setup& setup)
      : clock{setup.wall - 1h},
        durability_(open(setup)),
        engine(queue, *durability_, setup.limits) {
    engine.set_time(queue.now(), clock);
  }

  WireClient& connect() { return connections_.emplace_back(*this); }
  void disconnect(WireClient& client) {
    connections_.remove_if([&](const Connection& each) { return &each == &client; });
  }

  /// Takes the turns that are due, and does the disk's work.
  void run() {
    engine.settle();
    for (bool had_task = true; had_task || engine.next_deadline() <= queue.now();) {
      server::BlockingTask* task = engine.run_turn();
      had_task = task != nullptr;
      if (had_task) {
        task->run();
        task->finish({});
      }
      while (server::BlockingTask* read = engine.next_read()) {
        reads.push_back(read);
      }
      had_task = (!holds_reads && finish_read()) || had_task;
    }
  }

  /// The oldest that is out. False if none is.
  bool finish_read() {
    if (reads.empty()) {
      return false;
    }
    reads.front()->run();
    reads.front()->finish({});
    reads.pop_front();
    ++reads_done;
    return true;
  }

  void pass(storage::Duration time) {
    engine.set_time(queue.now() + time, clock);
    run();
  }

  storage::Duration wall() const { return storage::Duration(clock.to_wall(queue.now())); }
  /// For a server on a disk.
  binlog::Log& log() const { return dynamic_cast<server::BinlogDurability&>(*durability_).log(); }
  Picture picture() const {
    return picture_of(queue, clock, queue.bodies().is_on() ? bodies_in(log()) : nullptr);
  }
  /// The client sends no more.
  static void end_input(WireClient& client) { dynamic_cast<Connection&>(client).end_input(); }

  /// The client takes no more replies.
  static void stop_reading(WireClient& client) { dynamic_cast<Connection&>(client).reads = false; }

  /// Reads of bodies then stay out until `finish_read`.
  bool holds_reads = false;
  std::list<server::BlockingTask*> reads;
  std::size_t reads_done = 0;

  storage::WallClock clock;
  storage::Queue queue{storage::TimePoint(1h)};

 private:
  class Connection final : public WireClient, private server::Stream {
   public:
    explicit Connection(WholeServer& server) : server_(server), session_(server.engine, *this) {}

    void end_input() { session_.end_input(); }

    bool reads = true;

   private:
    void transmit(std::string bytes) override {
      session_.receive(bytes);
      server_.engine.settle();
    }

    std::string& wait_for_input() override {
      server_.run();
      return input_;
    }

    void resume() override {
      for (std::array<std::string_view, 1> piece; reads && session_.output(piece) > 0;) {
        input_ += piece[0];
        session_.sent(piece[0].size());
      }
    }

    std::string address() const override { return "127.0.0.1:4000"; }

    WholeServer& server_;
    server::Session session_;
    std::string input_;
  };

  std::unique_ptr<server::Durability> open(const Setup& setup) {
    queue.history().set_limits(setup.history);
    if (setup.disk == nullptr) {
      return std::make_unique<server::MemoryDurability>();
    }
    if (setup.max_disk) {
      queue.bodies().turn_on(setup.limits.max_memory);
    }
    const binlog::OpenOptions options{
        {32 * 1024, storage::Millis(0), setup.max_disk}, clock, binlog::Salt{42}};
    return std::make_unique<server::BinlogDurability>(
        binlog::open_log(*setup.disk, queue, options).log);
  }

  std::unique_ptr<server::Durability> durability_;

 public:
  server::Engine engine;

 private:
  server::BackupService backups_{engine};
  std::list<Connection> connections_;

 public:
  WireClient& admin = connect();
};

/// Puts this many jobs of this size, each with a body of its own.
inline void fill(WireClient& client, std::size_t jobs, std::size_t size,
                 std::string_view options = "") {
  for (std::size_t job = 0; job < jobs; ++job) {
    ASSERT_THAT(client.put(fmt::format("{:.<{}}", job, size), options),
                testing::StartsWith("INSERTED"));
  }
}

/// Of a server with these jobs, and with a setting for the tube `mail`.
inline std::string backup_of(std::size_t jobs, std::size_t size) {
  WholeServer source;
  source.admin("configure-tube mail max-attempts=3");
  fill(source.admin, jobs, size);
  return source.admin.backup();
}

}  // namespace haricot::test
