// The workloads of the `haricot` command: its rate beside the load generator's, and its memory.
#include <fcntl.h>

#include <array>
#include <fstream>

#include <fmt/format.h>

#include "bench/command.hpp"
#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

enum class Input { lines, dump };

// The file has no name, so nothing is left to remove.
Descriptor make_input(const Trial& trial, Input input) {
  const std::filesystem::path path = trial.machine.folder / fmt::format("input-{}", ::getpid());
  std::ofstream file(path);
  Descriptor reader(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot make the input"));
  std::filesystem::remove(path);
  file << (input == Input::dump ? "{\"type\":\"dump\",\"version\":1}\n" : "");
  for (std::size_t job = 1; job <= trial.size; ++job) {
    const std::string body = fmt::format("{:x<{}}", job, usual_body_size);
    if (input == Input::lines) {
      file << body << '\n';
    } else {
      file << R"({"type":"job","id":)" << job << R"(,"tube":"default","state":"ready","pri":1024,)"
           << R"("ttr_ms":60000,"body":")" << body << "\"}\n";
    }
  }
  if (!(file << (input == Input::dump ? "{\"type\":\"end\"}\n" : "") << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
  return reader;
}

template <Input input>
Sample move_jobs(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  if (trial.command.empty()) {
    Load load(server);
    load.add({.role = Role::producer, .connections = 4, .depth = 64});
    return load.put(trial.size);
  }
  const Descriptor file = make_input(trial, input);
  using Words = std::vector<std::string>;
  const Words words = input == Input::lines ? Words{"put", "default", "--lines"} : Words{"load"};
  Sample sample = Command(trial, server, words, file.get()).await();
  if (server.connect().call("stats").count("current-jobs-ready") != trial.size) {
    throw std::runtime_error("the haricot command did not put every job once");
  }
  sample.jobs_per_second = static_cast<double>(trial.size) / sample.elapsed;
  return sample;
}

constexpr Figure peak_bytes{"peak resident bytes", &Sample::bytes_each, Unit::count};

constexpr auto command_table = std::to_array<Workload>({
    {"put-lines", "haricot put --lines, {} jobs",  //
     throughput, move_jobs<Input::lines>, 1'000'000, Contrast::generator},
    {"load", "haricot load, {} jobs",  //
     throughput, move_jobs<Input::dump>, 1'000'000, Contrast::generator},
    {"put-lines-memory", "haricot put --lines, {} jobs",  //
     peak_bytes, move_jobs<Input::lines>, 100'000, Contrast::sizes},
    {"load-memory", "haricot load, {} jobs",  //
     peak_bytes, move_jobs<Input::dump>, 100'000, Contrast::sizes},
});

}  // namespace

std::span<const Workload> command_workloads() {
  return command_table;
}

}  // namespace haricot::bench
