#include "bench/table.hpp"

#include <sys/utsname.h>

#include <array>
#include <fstream>

#include <fmt/format.h>

#include "bench/counters.hpp"
#include "bench/format.hpp"

namespace haricot::bench {
namespace {

struct Table {
  Contrast contrast;
  // The headings of the two sides, and of their ratio.
  std::string_view baseline;
  std::string_view subject;
  std::string_view ratio;
  std::string_view legend;
};

constexpr auto tables = std::to_array<Table>({
    {Contrast::servers, "beanstalkd", "Haricot", "Ratio",
     "Ratio is times better than beanstalkd. Pairs are beanstalkd / Haricot. Floor is the ratio\n"
     "of a server that keeps no queue, and Share is how much of that Haricot reaches."},
    {Contrast::counts, "beanstalkd", "Haricot", "Ratio",
     "For each job, in all of the server's threads. Ratio is how many times fewer Haricot needs.\n"
     "Floor is the count of a server that keeps no queue. A run takes each count once.\n"
     "Instructions are those in user space, under Valgrind."},
    {Contrast::generator, "Generator", "Command", "Ratio",
     "Ratio is the command's rate over that of the load generator's 4 x 64 pipelined puts."},
    {Contrast::sizes, "Usual size", "Ten times", "Growth",
     "Haricot alone. Growth is the second figure over the first. Pairs are usual / ten times."},
    {Contrast::disk, "In memory", "--max-disk", "Ratio",
     "Haricot alone, with -b. Under --max-disk, --max-memory is a tenth of the bodies. Ratio is\n"
     "the second figure over the first."},
    {Contrast::history, "No history", "--history", "Ratio",
     "Haricot alone. The history is full, so each delete drops an older job from it. Ratio is\n"
     "the second figure over the first."},
    {Contrast::search, "In memory", "--max-disk", "Ratio",
     "count-jobs, with -b. Under --max-disk, --max-memory is about a quarter of the bodies.\n"
     "Ratio is the second figure over the first."},
    {Contrast::tenants, "Plain tube", "Tenants", "Ratio",
     "Ratio is the tenants' figure over that of Haricot's plain tube. The last column is times\n"
     "better than beanstalkd's plain tube."},
    {Contrast::timing, "Plain", "With it", "Ratio",
     "Plain is Haricot with no schedule, or with as many plain jobs that are left alone, and\n"
     "beanstalkd has the same."},
    {Contrast::cluster, "beanstalkd", "Cluster", "Ratio",
     "Three nodes and three etcd members, beside one beanstalkd -b -f0. Ratio is times better\n"
     "than that. Pairs are beanstalkd / cluster. CPU is that of all six processes."},
    {Contrast::backlog, "Few jobs", "Many jobs", "Growth",
     "A cluster alone, with a thousand times as many jobs in the second figure. Growth is the\n"
     "second over the first."},
});

struct Column {
  std::string_view heading;
  std::string (*cell)(const Result&);
};

std::string both(const std::string& first, const std::string& second) {
  return first == "-" && second == "-" ? "-" : first + " / " + second;
}

std::string name_cell(const Result& result) {
  return std::string(result.workload->name);
}

std::string title_cell(const Result& result) {
  return format_title(*result.workload, result.size);
}

std::string figure_cell(const Result& result) {
  return std::string(result.workload->figure.name);
}

template <Series Result::* side>
std::string value_cell(const Result& result) {
  const Figure& figure = result.workload->figure;
  return format_value((result.*side).median(figure.field), figure.unit);
}

std::string ratio_cell(const Result& result) {
  return result.error.empty() ? format_ratio(result.ratio().median) : "failed";
}

std::string range_cell(const Result& result) {
  return format_range(result.ratio());
}

std::string spread_cell(const Result& result) {
  const auto field = result.workload->figure.field;
  return both(format_percent(result.baseline.spread(field)),
              format_percent(result.subject.spread(field)));
}

template <Series Result::* side, Series Result::* base = &Result::baseline>
std::string times_better_cell(const Result& result) {
  return format_ratio(result.times_better(result.*side, result.*base).median);
}

std::string share_cell(const Result& result) {
  return format_percent(result.times_better(result.subject, result.floor).median);
}

template <double Sample::* field>
std::string both_times_cell(const Result& result) {
  return both(format_value(result.baseline.median(field), Unit::time),
              format_value(result.subject.median(field), Unit::time));
}

std::string generator_cell(const Result& result) {
  return format_percent(result.subject.median(&Sample::generator_busy));
}

// Those after the ones that every table has.
std::vector<Column> further_columns(const Plan& plan, Contrast contrast) {
  constexpr Column p99{"p99", both_times_cell<&Sample::p99>};
  constexpr Column cpu{"CPU per job", both_times_cell<&Sample::cpu_per_job>};
  constexpr Column beanstalkd{"beanstalkd", value_cell<&Result::beanstalkd>};
  constexpr Column floor{"Floor", times_better_cell<&Result::floor>};
  constexpr Column floor_count{"Floor", value_cell<&Result::floor>};
  constexpr Column share{"Share", share_cell};
  switch (contrast) {
    case Contrast::servers:
      if (plan.earlier.empty()) {
        return {floor, share, p99, cpu};
      }
      return {{"Earlier", times_better_cell<&Result::earlier>}, floor, share, p99, cpu};
    case Contrast::counts:
      if (plan.earlier.empty()) {
        return {floor_count};
      }
      return {{"Earlier", value_cell<&Result::earlier>}, floor_count};
    case Contrast::cluster:
      return {p99, cpu};
    case Contrast::sizes:
      return {p99};
    case Contrast::tenants:
      return {beanstalkd, {"Beside it", times_better_cell<&Result::subject, &Result::beanstalkd>}};
    case Contrast::timing:
      return {beanstalkd};
    default:
      return {};
  }
}

// A page of the manual has no room for it.
bool shows_generator(const Table& table, Layout layout) {
  return layout == Layout::terminal &&
         (table.contrast == Contrast::servers || table.contrast == Contrast::cluster);
}

std::vector<Column> choose_columns(const Plan& plan, const Table& table, Layout layout) {
  std::vector<Column> columns{{"Workload", layout == Layout::markdown ? title_cell : name_cell},
                              {"Figure", figure_cell},
                              {table.baseline, value_cell<&Result::baseline>},
                              {table.subject, value_cell<&Result::subject>},
                              {table.ratio, ratio_cell}};
  if (plan.runs > 1) {
    columns.push_back({"Range", range_cell});
  } else if (table.contrast != Contrast::counts) {
    columns.push_back({"Spread", spread_cell});
  }
  for (const Column& column : further_columns(plan, table.contrast)) {
    columns.push_back(column);
  }
  if (shows_generator(table, layout)) {
    columns.push_back({"Generator", generator_cell});
  }
  return columns;
}

std::string format_legend(const Plan& plan, const Table& table, Layout layout) {
  std::string legend(table.legend);
  if (table.contrast == Contrast::servers && !plan.earlier.empty()) {
    legend += "\nEarlier is the ratio of the earlier haricotd.";
  }
  if (table.contrast == Contrast::counts) {
    legend += kernel_counts_system_calls()
                  ? "\nSystem calls are counted by the kernel, at full speed."
                  : "\nSystem calls are counted by strace, which slows the server.";
  }
  if (shows_generator(table, layout)) {
    legend +=
        "\nGenerator is how busy the load's core was against Haricot. Near 100%, it may be "
        "the limit.";
  }
  return legend;
}

// Empty if none of the results belongs in it.
std::string format_table(const Plan& plan, const Table& table, const std::vector<Result>& results,
                         Layout layout) {
  const std::vector<Column> columns = choose_columns(plan, table, layout);
  std::vector<Row> rows(1);
  for (const Column& column : columns) {
    rows.front().emplace_back(column.heading);
  }
  for (const Result& result : results) {
    if (result.workload->contrast == table.contrast) {
      Row& row = rows.emplace_back();
      for (const Column& column : columns) {
        row.push_back(column.cell(result));
      }
    }
  }
  if (rows.size() == 1) {
    return {};
  }
  return fmt::format("{}\n{}\n\n", format_grid(rows, layout), format_legend(plan, table, layout));
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (const std::size_t colon = line.find(": ");
        line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "an unnamed processor";
}

std::string describe_run(const Plan& plan) {
  const std::string_view method =
      plan.runs > 1
          ? "Figures and ratios are medians of the runs. Range is the lowest and the highest ratio."
          : "Medians; spread is the range of the rounds over their median, for each side.";
  utsname system{};
  ::uname(&system);
  return fmt::format(
      "{}\nRun with --runs {} --rounds {} --seconds {} --scale {} on {}, {} cores, {} {} {}.\n",
      method, plan.runs, plan.rounds, plan.seconds, plan.scale, processor_name(),
      ::sysconf(_SC_NPROCESSORS_ONLN), system.sysname, system.release, system.machine);
}

}  // namespace

std::string format_tables(const Plan& plan, const std::vector<Result>& results, Layout layout) {
  std::string text;
  for (const Table& table : tables) {
    text += format_table(plan, table, results, layout);
  }
  return text + describe_run(plan);
}

}  // namespace haricot::bench
