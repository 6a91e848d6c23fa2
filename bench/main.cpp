// haricot-bench: measures haricotd beside beanstalkd, and against itself as its load grows.
#include <algorithm>
#include <array>
#include <fstream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "bench/chart.hpp"
#include "bench/format.hpp"
#include "bench/rounds.hpp"
#include "bench/table.hpp"

namespace haricot::bench {
namespace {

struct Options {
  Plan plan;
  std::vector<std::string> names;
  std::string folder = "build/bench-data";
  std::string chart;
  bool counts = false;
  bool growth = false;
  bool cluster = false;
  bool disk = false;
  bool history = false;
  bool tenants = false;
  bool timing = false;
  bool list = false;
  bool markdown = false;
};

void declare(CLI::App& app, Options& options) {
  Plan& plan = options.plan;
  app.add_option("workload", options.names, "Workloads to run; by default, every comparison");
  app.add_option("--haricotd", plan.haricotd, "The server to measure")->check(CLI::ExistingFile);
  app.add_option("--haricot", plan.haricot, "The command to measure; by default, the one beside it")
      ->check(CLI::ExistingFile);
  app.add_option("--beanstalkd", plan.beanstalkd, "The server to compare it with")
      ->check(CLI::ExistingFile);
  app.add_option("--earlier", plan.earlier, "An earlier haricotd, to compare in the same rounds")
      ->check(CLI::ExistingFile);
  app.add_option("--etcd", plan.etcd, "The etcd program; without it, no cluster is measured")
      ->check(CLI::ExistingFile);
  app.add_flag("--list", options.list, "List the workloads and exit");
  app.add_flag("--counts", options.counts, "Count instructions and system calls, a round each");
  app.add_flag("--growth", options.growth, "Run the growth workloads, which need no beanstalkd");
  app.add_flag("--cluster", options.cluster, "Run the cluster's workloads");
  app.add_flag("--disk", options.disk, "Run the workloads of a backlog that is larger than memory");
  app.add_flag("--history", options.history, "Run the workloads of the history and of searches");
  app.add_flag("--tenants", options.tenants, "Run the workloads of weights, lanes and patterns");
  app.add_flag("--timing", options.timing, "Run the workloads of schedules, expiry and groups");
  app.add_option("--runs", plan.runs, "Whole runs to take the median of")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  app.add_option("--rounds", plan.rounds, "Rounds to take the median of, in each run")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--seconds", plan.seconds, "Length of a round, for the workloads that are timed")
      ->check(CLI::Range(0.001, 300.0))
      ->capture_default_str();
  app.add_option("--scale", plan.scale, "Shrink the counts of jobs, tubes and idle clients")
      ->check(CLI::Range(0.0001, 1.0))
      ->capture_default_str();
  app.add_option("--dir", options.folder,
                 "Where binlogs and etcd's data go; it should be on a real disk")
      ->capture_default_str();
  app.add_flag("--markdown", options.markdown, "Print the tables as Markdown");
  app.add_option("--chart", options.chart, "Draw the ratios in this SVG file");
  // `./dev bench --haricotd OTHER` comes after the script's own --haricotd.
  for (const char* name : {"--haricotd", "--haricot", "--beanstalkd", "--etcd"}) {
    app.get_option(name)->take_last();
  }
  app.footer(
      "Examples:\n"
      "  ./dev bench pipelined restart\n"
      "  ./dev bench --growth --rounds 1 --scale 0.1\n"
      "  ./dev bench --counts\n"
      "  ./dev bench --cluster\n"
      "  ./dev bench --runs 3 --markdown --chart ratios.svg\n"
      "It exits 1 if a server gave a wrong reply or none.");
}

void print_list(std::string_view heading, std::span<const Workload> workloads) {
  fmt::print("{}\n", heading);
  for (const Workload& workload : workloads) {
    fmt::print("  {:<{}}{}: {}\n", workload.name, name_width, format_title(workload, workload.size),
               workload.figure.name);
  }
}

auto all_workloads() {
  return std::array{comparison_workloads(), pheanstalk_workloads(), count_workloads(),
                    growth_workloads(),     stall_workloads(),      command_workloads(),
                    backup_workloads(),     cluster_workloads(),    handover_workloads(),
                    disk_workloads(),       history_workloads(),    tenant_workloads(),
                    timing_workloads()};
}

const Workload& find_workload(std::string_view name) {
  for (const auto group : all_workloads()) {
    for (const Workload& workload : group) {
      if (workload.name == name) {
        return workload;
      }
    }
  }
  throw std::runtime_error(fmt::format("there is no workload '{}'; see --list", name));
}

// Whether the flags choose it, as against its name.
bool is_in_chosen_group(const Workload& workload, const Options& options) {
  const bool is_default = options.names.empty() && !options.counts && !options.growth &&
                          !options.cluster && !options.disk && !options.history &&
                          !options.tenants && !options.timing;
  if (workload.contrast == Contrast::counts) {
    return options.counts;
  }
  if (workload.name.starts_with("disk-")) {
    return options.disk;
  }
  if (workload.name.starts_with("history") || workload.contrast == Contrast::search) {
    return options.history;
  }
  if (workload.name == "tube-memory" || workload.contrast == Contrast::tenants) {
    return options.tenants;
  }
  if (workload.contrast == Contrast::timing) {
    return options.timing || is_default;
  }
  if (needs_etcd(workload.contrast)) {
    return options.cluster || (is_default && !options.plan.etcd.empty());
  }
  return workload.contrast == Contrast::sizes ? options.growth : is_default;
}

std::vector<const Workload*> choose_workloads(const Options& options) {
  std::vector<const Workload*> chosen;
  chosen.reserve(options.names.size());
  for (const std::string& name : options.names) {
    chosen.push_back(&find_workload(name));
  }
  for (const auto group : all_workloads()) {
    for (const Workload& workload : group) {
      if (is_in_chosen_group(workload, options)) {
        chosen.push_back(&workload);
      }
    }
  }
  return chosen;
}

void require_programs(const Plan& plan, const std::vector<const Workload*>& workloads) {
  if (plan.haricotd.empty()) {
    throw std::runtime_error("name the server to measure with --haricotd PATH");
  }
  for (const Workload* workload : workloads) {
    if ((needs_beanstalkd(workload->contrast) || has_third_side(workload->contrast)) &&
        plan.beanstalkd.empty()) {
      throw std::runtime_error("name the server to compare with, with --beanstalkd PATH");
    }
    if (needs_etcd(workload->contrast) && plan.etcd.empty()) {
      throw std::runtime_error("name the etcd for a cluster, with --etcd PATH");
    }
  }
}

void write_file(const std::string& path, const std::string& content) {
  if (!(std::ofstream(path) << content << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app("Measures haricotd beside beanstalkd over loopback TCP.", "haricot-bench");
  declare(app, options);
  CLI11_PARSE(app, argc, argv);
  if (options.list) {
    print_list("Beside beanstalkd (the default):", comparison_workloads());
    print_list("With pheanstalk (by default):", pheanstalk_workloads());
    print_list("Instructions and system calls (--counts):", count_workloads());
    print_list("Costs, at two sizes (--growth):", growth_workloads());
    print_list("Stalls, at two sizes (--growth):", stall_workloads());
    print_list("The haricot command (rates by default, memory with --growth):",
               command_workloads());
    print_list("Backups, at two sizes (--growth):", backup_workloads());
    print_list("A backlog larger than memory (--disk):", disk_workloads());
    print_list("The history and searches (--history):", history_workloads());
    print_list("Many tenants (--tenants):", tenant_workloads());
    print_list("Schedules, expiry and groups (by default, or alone with --timing):",
               timing_workloads());
    print_list("A cluster (by default, or alone with --cluster):", cluster_workloads());
    print_list("Handovers (by default; the leader's also with --cluster):", handover_workloads());
    return 0;
  }
  const std::vector<const Workload*> workloads = choose_workloads(options);
  require_programs(options.plan, workloads);
  if (options.plan.haricot.empty()) {
    options.plan.haricot = std::filesystem::path(options.plan.haricotd).replace_filename("haricot");
  }
  options.plan.floor =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("haricot-floor");
  options.plan.machine = prepare_machine(options.folder);
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { interrupted = 1; });
  }

  const std::vector<Result> results = run_plan(options.plan, workloads);
  fmt::print(stderr, "\n");
  const Layout layout = options.markdown ? Layout::markdown : Layout::terminal;
  fmt::print("{}", format_tables(options.plan, results, layout));
  if (!options.chart.empty()) {
    write_file(options.chart, draw_chart(results));
  }
  const auto failed = [](const Result& result) { return !result.error.empty(); };
  return std::any_of(results.begin(), results.end(), failed) ? 1 : 0;
}

}  // namespace
}  // namespace haricot::bench

int main(int argc, char** argv) {
  try {
    return haricot::bench::run(argc, argv);
  } catch (const haricot::bench::Interrupted&) {
    std::fputs("\nharicot-bench: interrupted\n", stderr);
    return 130;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "haricot-bench: %s\n", error.what());
    return 1;
  }
}
