// The pieces that every job passes through, each timed alone.
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>

#include <benchmark/benchmark.h>

#include "binlog/posix_disk.hpp"
#include "binlog/recover/open.hpp"
#include "protocol/request_reader.hpp"
#include "storage/queue.hpp"

namespace haricot {
namespace {

using storage::Job;
using storage::JobId;

const std::string body(100, 'x');

storage::JobImage image_of(std::uint64_t id, std::uint32_t priority = 0) {
  return {.id = JobId{id},
          .ttr = storage::Seconds(60),
          .status = {.priority = storage::Priority{priority}},
          .tube = "default",
          .body = body};
}

std::uint64_t backlog_of(const benchmark::State& state) {
  return static_cast<std::uint64_t>(state.range(0));
}

void parse(benchmark::State& state, const std::string& request) {
  protocol::RequestReader reader;
  for ([[maybe_unused]] auto _ : state) {
    std::string_view input = request;
    protocol::Command command;
    if (reader.read(input, body.size(), command) != protocol::Outcome::command) {
      state.SkipWithError("the request was refused");
      break;
    }
    benchmark::DoNotOptimize(command);
  }
}
BENCHMARK_CAPTURE(parse, put, "put 1024 0 60 100\r\n" + body + "\r\n");
BENCHMARK_CAPTURE(parse, delete, "delete 123456789\r\n");
BENCHMARK_CAPTURE(parse, put_with,
                  "put-with 100 tube=mail key=order-1 backoff=steps:1,5,30\r\n" + body + "\r\n");

/// Fills a heap with jobs of random priorities, and drains it.
void heap_fill_and_drain(benchmark::State& state) {
  storage::Tube tube;
  std::vector<Job::Owner> jobs;
  std::minstd_rand random;
  tube.ready.reserve(backlog_of(state));
  for (std::uint64_t id = 1; id <= backlog_of(state); ++id) {
    jobs.push_back(Job::make(image_of(id, static_cast<std::uint32_t>(random())), tube.home));
  }
  for ([[maybe_unused]] auto _ : state) {
    for (const Job::Owner& job : jobs) {
      tube.ready.add(*job);
    }
    while (!tube.ready.empty()) {
      tube.ready.erase(tube.ready.top());
    }
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(heap_fill_and_drain)->Arg(1000)->Arg(1'000'000)->Unit(benchmark::kMicrosecond);

void fill(storage::JobIndex& index, storage::Tube& tube, std::uint64_t count) {
  for (std::uint64_t id = 1; id <= count; ++id) {
    index.insert(Job::make(image_of(id), tube.home));
  }
}

void index_find_at_random(benchmark::State& state) {
  storage::Tube tube;
  storage::JobIndex index;
  fill(index, tube, backlog_of(state));
  std::minstd_rand random;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(index.find(JobId{1 + random() % backlog_of(state)}));
  }
}
BENCHMARK(index_find_at_random)->Arg(1000)->Arg(1'000'000);

/// A new job comes and the oldest goes. It includes the job's allocation.
void index_turn_over(benchmark::State& state) {
  storage::Tube tube;
  storage::JobIndex index;
  std::uint64_t newest = backlog_of(state);
  fill(index, tube, newest);
  for ([[maybe_unused]] auto _ : state) {
    index.insert(Job::make(image_of(++newest), tube.home));
    index.erase(*index.find(JobId{newest - backlog_of(state)}));
  }
}
BENCHMARK(index_turn_over)->Arg(1000)->Arg(1'000'000);

void encode_job(benchmark::State& state) {
  const storage::JobImage image = image_of(123'456'789);
  binlog::Encoder encoder;
  for ([[maybe_unused]] auto _ : state) {
    encoder.clear();
    encoder.add(storage::JobAdded{image}, {});
    benchmark::DoNotOptimize(encoder.pieces());
  }
}
BENCHMARK(encode_job);

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "haricot-micro-XXXXXX";
};

/// A start on a log of ready jobs, with its files in the page cache.
void replay(benchmark::State& state) {
  const TemporaryFolder folder;
  binlog::PosixDisk disk(folder.path());
  std::optional<storage::Queue> queue(std::in_place, storage::TimePoint());
  for (std::uint64_t id = 1; id <= backlog_of(state); ++id) {
    queue->apply(storage::JobAdded{image_of(id)});
  }
  using Stage = binlog::Checkpoint::Stage;
  binlog::create_log(disk, *queue, {}, Stage::importing)->enter_stage(Stage::live);

  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    queue.emplace(storage::TimePoint());
    state.ResumeTiming();
    const binlog::Opened opened = binlog::open_log(disk, *queue, {});
    if (queue->census().jobs != backlog_of(state)) {
      state.SkipWithError("jobs were lost");
      break;
    }
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(replay)->Arg(200'000)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace haricot
