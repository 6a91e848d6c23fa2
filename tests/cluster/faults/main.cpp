// haricot-cluster-load SEED PORT...
//
// Runs the simulator's clients against real nodes on the loopback address, until a list of the
// faults comes on standard input. Then it audits the queue, prints each fault's pause in seconds,
// and holds the history against the promise. tests/check/faults/ brings the faults about.
#include <unistd.h>

#include <iostream>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "tests/cluster/faults/socket_link.hpp"
#include "tests/cluster/load/checker.hpp"
#include "tests/cluster/load/load.hpp"

namespace haricot::test {
namespace {

constexpr Time between_long_sweeps = 3s;

class RealRun {
 public:
  RealRun(std::uint64_t seed, std::vector<std::uint16_t> ports)
      : ports_(std::move(ports)), load_(seed, ports_.size()) {
    load_.stage.pace = 40ms;
    load_.stage.largest_body = 200'000;
  }

  void run() {
    for (Time next_sweep{0}; !take_turn(STDIN_FILENO);) {
      if (now() > next_sweep) {
        next_sweep = now() + between(load_.stage.dice, 0s, 2 * between_long_sweeps);
        load_.stage.long_sweep_at = load_.stage.dice.below(ports_.size());
      }
    }
    read_faults();
    while (!load_.finish(now())) {
      take_turn(-1);
    }
    const History& history = load_.stage.history;
    for (const Time pause : measure_pauses(history)) {
      fmt::print("{:.3f}\n", seconds(pause));
    }
    check_jobs(history);
    check_connections(history);
    fmt::print(stderr, "the replies to {} requests keep the promise\n", history.operations.size());
    check_pauses(history);
  }

 private:
  Time now() const { return std::chrono::steady_clock::now().time_since_epoch() - start_; }

  /// Returns whether the other descriptor is readable. A client's time is read after its replies
  /// and before its requests, so the history never has a request in flight for too short a time.
  bool take_turn(int other) {
    links_.resize(load_.clients.size());
    Time due = now() + 50ms;
    std::vector<pollfd> interests;
    for (std::size_t index = 0; index < links_.size(); ++index) {
      Client& client = *load_.clients[index];
      const auto dial = [&] {
        return std::make_unique<SocketLink>(ports_[client.node()], &links_[index]);
      };
      due = std::min(due, client.step(now(), dial));
      interests.push_back(links_[index] != nullptr ? links_[index]->interest() : pollfd{-1});
    }
    interests.push_back({other, POLLIN});
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(due - now(), Time(0)));
    ::poll(interests.data(), interests.size(), static_cast<int>(wait.count()));
    for (std::size_t index = 0; index < links_.size(); ++index) {
      if (interests[index].revents != 0) {
        links_[index]->exchange();
      }
    }
    return interests.back().revents != 0;
  }

  /// A line for each, with its members in their order and the name last. Times are nanoseconds,
  /// and moments are on CLOCK_MONOTONIC.
  void read_faults() {
    const auto read_time = [] {
      Time::rep count = 0;
      std::cin >> count;
      return Time(count);
    };
    for (Fault fault; std::cin >> fault.lost >> fault.is_total;) {
      fault.pause_allowed = read_time();
      std::cin >> fault.leaves_majority >> fault.times_out;
      for (Time* moment : {&fault.began, &fault.struck, &fault.healed, &fault.ended}) {
        *moment = read_time() - start_;
      }
      std::getline(std::cin >> std::ws, fault.name);
      load_.stage.history.faults.push_back(fault);
    }
  }

  Time start_ = std::chrono::steady_clock::now().time_since_epoch();
  std::vector<std::uint16_t> ports_;
  /// For each client, or null.
  std::deque<SocketLink*> links_;
  Load load_;
};

}  // namespace
}  // namespace haricot::test

int main(int argc, char** argv) {
  using haricot::protocol::parse_number;
  const auto seed = parse_number<std::uint64_t>(argc > 2 ? argv[1] : "");
  std::vector<std::uint16_t> ports;
  for (int index = 2; index < argc; ++index) {
    ports.push_back(parse_number<std::uint16_t>(argv[index]).value_or(0));
  }
  if (!seed || std::ranges::count(ports, 0) > 0) {
    std::fputs("Usage: haricot-cluster-load SEED PORT...\n", stderr);
    return 2;
  }
  try {
    // The lone servers that soloists keep would log each refusal.
    spdlog::set_level(spdlog::level::off);
    haricot::test::RealRun(*seed, ports).run();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "the promise is broken: %s\n", failure.what());
    return 1;
  }
  return 0;
}
