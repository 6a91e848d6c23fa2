// A server under --max-disk whose memory holds about 50 of the usual test's jobs.
#pragma once

#include <numeric>

#include <spdlog/spdlog.h>

#include "tests/backup/whole_server.hpp"

namespace haricot::test {

using testing::HasSubstr;
using testing::StartsWith;

class Backlog : public testing::Test {
 protected:
  static constexpr std::uint64_t max_memory = 256 * 1024;
  static constexpr std::size_t usual_size = 4000;

  Backlog() {
    spdlog::set_level(spdlog::level::off);
    restart();
  }

  /// As after a kill. A change to `setup` takes effect here.
  void restart() {
    setup.wall += server ? 1ms : 0ms;
    server.reset();
    server = std::make_unique<WholeServer>(setup);
    server->run();
  }

  template <class... Parts>
  std::string ask(const Parts&... parts) {
    return server->admin(parts...);
  }

  std::uint64_t figure(const char* key) {
    return std::stoull(server->admin.figures("stats", {key}));
  }
  storage::Job& job(std::uint64_t id) const { return *server->queue.find_job(storage::JobId{id}); }

  static std::string body_of(std::uint64_t id, std::size_t size = usual_size) {
    return fmt::format("{:.<{}}", fmt::format("<{}>", id), size);
  }

  std::string try_put(std::string_view options = "", std::size_t size = usual_size) {
    return server->admin.put(body_of(number(server->queue.highest_id()) + 1, size), options);
  }

  void put(std::size_t jobs, std::string_view options = "", std::size_t size = usual_size) {
    for (; jobs > 0; --jobs) {
      ASSERT_THAT(try_put(options, size), StartsWith("INSERTED"));
    }
  }

  /// Gives how many were taken.
  std::uint64_t put_until_refused(std::size_t size = usual_size) {
    std::uint64_t jobs = 0;
    while (try_put("", size) != "OUT_OF_MEMORY") {
      ++jobs;
    }
    return jobs;
  }

  void evict_all() const {
    while (!server->queue.bodies().evict_down_to(0)) {
    }
  }

  /// Reserves and deletes until no job is ready. It checks the bodies, and gives the ids.
  std::vector<std::uint64_t> drain() {
    std::vector<std::uint64_t> ids;
    for (std::string line; (line = ask("reserve-with-timeout 0")).starts_with("RESERVED");) {
      ids.push_back(std::stoull(line.substr(line.find(' '))));
      EXPECT_EQ(server->admin.block, body_of(ids.back(), server->admin.block.size()));
      EXPECT_EQ(ask(fmt::format("delete {}", ids.back())), "DELETED");
    }
    return ids;
  }

  static std::vector<std::uint64_t> ids(std::uint64_t first, std::uint64_t last) {
    std::vector<std::uint64_t> all(last - first + 1);
    std::iota(all.begin(), all.end(), first);
    return all;
  }

  SimulatedDisk disk;
  WholeServer::Setup setup{.disk = &disk,
                           .limits = {.max_job_size = 1 << 20, .max_memory = max_memory},
                           .max_disk = 64 << 20};
  std::unique_ptr<WholeServer> server;
};

}  // namespace haricot::test
