#include "bench/table.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

using Row = std::vector<std::string>;

// The workload and the figure. The columns after them hold numbers and align right.
constexpr std::size_t text_columns = 2;

std::string with_commas(double number) {
  std::string digits = fmt::format("{:.0f}", std::abs(number));
  for (std::size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return number < 0 ? '-' + digits : digits;
}

std::string three_digits(double number) {
  if (!std::isfinite(number)) {
    return "-";
  }
  if (number == 0 || std::abs(number) >= 100) {
    return with_commas(number);
  }
  return fmt::format("{:.{}f}", number, std::abs(number) >= 10 ? 1 : 2);
}

std::string format_value(double value, Unit unit) {
  if (unit == Unit::count || !std::isfinite(value)) {
    return three_digits(value);
  }
  if (value >= 1) {
    return three_digits(value) + " s";
  }
  return value >= 1e-3 ? three_digits(value * 1e3) + " ms" : three_digits(value * 1e6) + " µs";
}

std::string percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.0f}%", 100 * share) : "-";
}

std::string both(const std::string& first, const std::string& second) {
  return first == "-" && second == "-" ? "-" : first + " / " + second;
}

std::string both_times(const Result& result, double Sample::* field) {
  return both(format_value(result.baseline.median(field), Unit::time),
              format_value(result.subject.median(field), Unit::time));
}

std::string verdict(const Result& result) {
  if (std::isnan(result.ratio()) || result.workload->must == 0) {
    return "-";
  }
  if (result.ratio() >= result.workload->aim) {
    return "aim";
  }
  return result.ratio() >= result.workload->must ? "must" : "neither";
}

std::string format_target(double ratio) {
  return ratio > 0 ? fmt::format("{:.1f}", ratio) : "-";
}

Row heading(Contrast contrast) {
  if (contrast == Contrast::sizes) {
    return {"Workload", "Figure", "Usual size", "Ten times", "Growth", "Spread", "p99"};
  }
  if (contrast == Contrast::backlog) {
    return {"Workload", "Figure", "Few jobs", "Many jobs", "Growth", "Spread"};
  }
  if (contrast == Contrast::disk) {
    return {"Workload", "Figure", "In memory", "--max-disk", "Ratio", "Spread"};
  }
  if (contrast == Contrast::history) {
    return {"Workload", "Figure", "No history", "--history", "Ratio", "Must", "Spread"};
  }
  if (contrast == Contrast::tenants) {
    return {"Workload", "Figure", "Plain tube", "Tenants",  "Ratio",
            "Must",     "Spread", "beanstalkd", "Beside it"};
  }
  if (contrast == Contrast::timing) {
    return {"Workload", "Figure", "Plain", "With it", "Ratio", "Must", "Spread", "beanstalkd"};
  }
  if (contrast == Contrast::search) {
    return {"Workload", "Figure", "In memory", "--max-disk", "Ratio", "Must", "Spread"};
  }
  if (contrast == Contrast::generator) {
    return {"Workload", "Figure", "Generator", "Command", "Ratio",
            "Must",     "Aim",    "Reached",   "Spread"};
  }
  return {
      "Workload", "Figure", "beanstalkd",  contrast == Contrast::cluster ? "Cluster" : "Haricot",
      "Ratio",    "Must",   "Aim",         "Reached",
      "Spread",   "p99",    "CPU per job", "Generator"};
}

Row make_row(const Result& result, Layout layout) {
  const Workload& workload = *result.workload;
  const Figure& figure = workload.figure;
  const std::string spread = both(percent(result.baseline.spread(figure.field)),
                                  percent(result.subject.spread(figure.field)));
  Row row{
      layout == Layout::markdown ? format_title(workload, result.size) : std::string(workload.name),
      std::string(figure.name), format_value(result.baseline.median(figure.field), figure.unit),
      format_value(result.subject.median(figure.field), figure.unit),
      result.error.empty() ? format_ratio(result.ratio()) : "failed"};
  if (workload.contrast == Contrast::sizes) {
    row.insert(row.end(), {spread, both_times(result, &Sample::p99)});
  } else if (workload.contrast == Contrast::backlog || workload.contrast == Contrast::disk) {
    row.push_back(spread);
  } else if (workload.contrast == Contrast::history) {
    row.insert(row.end(), {format_target(workload.must), spread});
  } else if (workload.contrast == Contrast::tenants) {
    const double beanstalkd = result.beanstalkd.median(figure.field);
    row.insert(row.end(),
               {format_target(workload.must), spread, format_value(beanstalkd, figure.unit),
                format_ratio(beanstalkd / result.subject.median(figure.field))});
  } else if (workload.contrast == Contrast::timing) {
    row.insert(row.end(), {format_value(workload.must, figure.unit), spread,
                           format_value(result.beanstalkd.median(figure.field), figure.unit)});
  } else if (workload.contrast == Contrast::search) {
    row.insert(row.end(), {format_value(workload.must, figure.unit), spread});
  } else if (workload.contrast == Contrast::generator) {
    row.insert(row.end(),
               {three_digits(workload.must), three_digits(workload.aim), verdict(result), spread});
  } else {
    row.insert(row.end(),
               {format_target(workload.must), format_target(workload.aim), verdict(result), spread,
                both_times(result, &Sample::p99), both_times(result, &Sample::cpu_per_job),
                percent(result.subject.median(&Sample::generator_busy))});
  }
  return row;
}

void add_further_sides(const Plan& plan, const Result& result, Row& row) {
  row.push_back(format_ratio(result.ratio(result.floor, result.baseline)));
  row.push_back(percent(result.ratio(result.subject, result.floor)));
  if (!plan.earlier.empty()) {
    row.push_back(format_ratio(result.ratio(result.earlier, result.baseline)));
  }
}

std::size_t count_characters(const std::string& utf8) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), starts_character));
}

std::string terminal_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - count_characters(row[column]), ' ');
      text += column < text_columns ? row[column] + padding : padding + row[column];
      text += column + 1 < row.size() ? "  " : "\n";
    }
  }
  return text;
}

std::string markdown_table(std::vector<Row> rows) {
  Row rule(rows.front().size(), "--:");
  std::fill_n(rule.begin(), text_columns, "---");
  rows.insert(rows.begin() + 1, rule);
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& cell : row) {
      text += "| " + cell + " ";
    }
    text += "|\n";
  }
  return text;
}

std::string_view legend(Contrast contrast) {
  if (contrast == Contrast::sizes) {
    return "Haricot alone. Growth is the second figure over the first. Pairs are usual / ten "
           "times.";
  }
  if (contrast == Contrast::generator) {
    return "Ratio is the command's rate over that of the load generator's 4 x 64 pipelined puts.";
  }
  if (contrast == Contrast::disk) {
    return "Haricot alone, with -b. Under --max-disk, --max-memory is a tenth of the bodies. Ratio "
           "is\nthe second figure over the first.";
  }
  if (contrast == Contrast::history) {
    return "Haricot alone. The history is full, so each delete drops an older job from it. Ratio "
           "is\n"
           "the second figure over the first, and Must is the least that it may be.";
  }
  if (contrast == Contrast::tenants) {
    return "Ratio is the tenants' figure over that of Haricot's plain tube, and Must is the most\n"
           "that it may be. The last column is times better than beanstalkd's plain tube.";
  }
  if (contrast == Contrast::timing) {
    return "Plain is Haricot with no schedule, or with as many plain jobs that are left alone, "
           "and\n"
           "beanstalkd has the same. Must is the most that the second figure may be.";
  }
  if (contrast == Contrast::search) {
    return "count-jobs, with -b. Under --max-disk, --max-memory is about a quarter of the bodies.\n"
           "Ratio is the second figure over the first. Must is the most that either may be.";
  }
  if (contrast == Contrast::cluster) {
    return "Three nodes and three etcd members, beside one beanstalkd -b -f0. Ratio is times "
           "better\n"
           "than that. Pairs are beanstalkd / cluster. CPU is that of all six processes.";
  }
  if (contrast == Contrast::backlog) {
    return "A cluster alone, with a thousand times as many jobs in the second figure. Growth is "
           "the\n"
           "second over the first. Pairs are few / many.";
  }
  return "Ratio is times better than beanstalkd. Pairs are beanstalkd / Haricot. Generator is how\n"
         "busy the load's core was against Haricot: near 100%, it may be the limit.";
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
  utsname system{};
  ::uname(&system);
  return fmt::format(
      "Medians; spread is the range of the rounds over their median.\n"
      "Run with --rounds {} --seconds {} --scale {} on {}, {} cores, {} {} {}.\n",
      plan.rounds, plan.seconds, plan.scale, processor_name(), ::sysconf(_SC_NPROCESSORS_ONLN),
      system.sysname, system.release, system.machine);
}

}  // namespace

std::string format_title(const Workload& workload, std::size_t size) {
  std::string sizes = with_commas(static_cast<double>(size));
  if (workload.contrast == Contrast::sizes) {
    sizes += " or " + with_commas(static_cast<double>(size * growth_factor));
  } else if (workload.contrast == Contrast::backlog) {
    sizes = with_commas(static_cast<double>(small_backlog(size))) + " or " + sizes;
  }
  return fmt::format(fmt::runtime(workload.title), sizes);
}

std::string format_ratio(double ratio) {
  return std::isfinite(ratio) ? three_digits(ratio) + "×" : "-";
}

std::string format_summary(const Result& result) {
  const Figure& figure = result.workload->figure;
  return fmt::format("{}: {} and {} ({})", figure.name,
                     format_value(result.baseline.median(figure.field), figure.unit),
                     format_value(result.subject.median(figure.field), figure.unit),
                     format_ratio(result.ratio()));
}

std::string format_tables(const Plan& plan, const std::vector<Result>& results, Layout layout) {
  std::string text;
  for (const Contrast contrast :
       {Contrast::servers, Contrast::generator, Contrast::sizes, Contrast::disk, Contrast::history,
        Contrast::search, Contrast::tenants, Contrast::timing, Contrast::cluster,
        Contrast::backlog}) {
    std::vector<Row> rows{heading(contrast)};
    for (const Result& result : results) {
      if (result.workload->contrast == contrast) {
        rows.push_back(make_row(result, layout));
        if (contrast == Contrast::servers) {
          add_further_sides(plan, result, rows.back());
        }
      }
    }
    if (contrast == Contrast::servers) {
      rows.front().insert(rows.front().end(), {"Floor", "Share"});
      if (!plan.earlier.empty()) {
        rows.front().emplace_back("Earlier");
      }
    }
    if (rows.size() > 1) {
      text += layout == Layout::markdown ? markdown_table(rows) : terminal_table(rows);
      text += fmt::format("\n{}\n\n", legend(contrast));
    }
  }
  return text + describe_run(plan);
}

}  // namespace haricot::bench
