#include "server/http/metrics.hpp"

#include <fmt/format.h>

#include "server/http/exchange.hpp"
#include "server/report/figures.hpp"
#include "storage/overloaded.hpp"

namespace haricot::server::http {
namespace {

double seconds(storage::Duration time) {
  return std::chrono::duration<double>(std::max(time, storage::Duration(0))).count();
}

/// No label needs escaping: the only ones that come from outside are tubes' names, which can hold
/// no quote, backslash or line break.
class Exposition {
 public:
  std::string text;

  void open(const figure::Metric& metric, bool is_histogram = false) {
    const char* const scalar = metric.name.ends_with("_total") ? "counter" : "gauge";
    add("# HELP {0} {1}.\n# TYPE {0} {2}\n", metric.name, metric.help,
        is_histogram ? "histogram" : scalar);
  }

  /// `tube` is empty for a figure of the server.
  void sample(const figure::Metric& metric, std::string_view tube, const figure::Value& value) {
    const auto line = [&](auto number) {
      if (!tube.empty()) {
        add("{}{{tube=\"{}\"{}{}}} {}\n", metric.name, tube, metric.label.empty() ? "" : ",",
            metric.label, number);
      } else if (!metric.label.empty()) {
        add("{}{{{}}} {}\n", metric.name, metric.label, number);
      } else {
        add("{} {}\n", metric.name, number);
      }
    };
    std::visit(storage::Overloaded{
                   [](figure::Unused /*unused*/) {},
                   [&](figure::None /*none*/) { line(0); },
                   [&](std::uint64_t number) { line(number); },
                   [&](storage::Duration time) { line(seconds(time)); },
                   [&](figure::Date date) { line(date.wall / std::nano::den); },
                   [](const figure::Text& /*no metric*/) {},
                   [&](const storage::Histogram* times) { histogram(metric.name, *times); },
               },
               value);
  }

 private:
  void histogram(std::string_view name, const storage::Histogram& times) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < storage::Histogram::bounds.size(); ++i) {
      const storage::Duration bound = storage::Histogram::bounds[i];
      count += times.in_bucket(i);
      add("{}_bucket{{le=\"{}\"}} {}\n", name,
          bound == storage::Duration::max() ? "+Inf" : fmt::to_string(seconds(bound)), count);
    }
    add("{0}_sum {1}\n{0}_count {2}\n", name, times.total_seconds(), count);
  }

  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::memory_buffer line;
    fmt::format_to(fmt::appender(line), format, std::forward<Values>(values)...);
    text.append(line.data(), line.size());
  }
};

void add_server(Exposition& out, const Engine& engine) {
  const ServerFacts facts(engine);
  std::string_view opened;
  for (const Figure<ServerFacts>& row : server_figures()) {
    const figure::Value value = row.metric.name.empty() ? figure::Unused() : row.read(facts);
    if (!std::holds_alternative<figure::Unused>(value)) {
      if (std::exchange(opened, row.metric.name) != row.metric.name) {
        out.open(row.metric, std::holds_alternative<const storage::Histogram*>(value));
      }
      out.sample(row.metric, {}, value);
    }
  }
}

/// Its labels are the API's error codes, so it is no row of the table.
void add_readiness(Exposition& out, const Engine& engine) {
  const std::optional<Refusal> obstacle = engine.obstacle_to_puts();
  figure::Metric metric{"haricot_refusing_puts",
                        "1 for the reason that /readyz gives, otherwise 0"};
  out.open(metric);
  for (const Fault& reason : {fault::draining, fault::out_of_memory, fault::disk_full}) {
    metric.label = fmt::format(R"(reason="{}")", reason.code);
    const bool holds = obstacle && problem_of(*obstacle).fault.code == reason.code;
    out.sample(metric, {}, std::uint64_t{holds ? 1U : 0U});
  }
}

/// The format wants all samples of a metric together, so the tubes are walked once for each.
class Scrape {
 public:
  Scrape(const Engine& engine, bool with_tubes)
      : queue_(&engine.queue()), rest_(with_tubes ? tube_figures() : Rows()) {
    add_server(out_, engine);
    add_readiness(out_, engine);
  }

  std::string_view operator()() {
    if (std::exchange(begun_, true)) {
      out_.text.clear();
    }
    while (!rest_.empty() && out_.text.size() < slice_size) {
      const std::string_view name = rest_.front().metric.name;
      const Rows rows(rest_.begin(), std::ranges::find_if(rest_, [&](const auto& row) {
                        return row.metric.name != name;
                      }));
      if (name.empty() || add_samples(rows)) {
        rest_ = rest_.subspan(rows.size());
        last_tube_.clear();
      }
    }
    return out_.text;
  }

 private:
  using Rows = std::span<const Figure<TubeFacts>>;

  /// For the rows of one metric. True once all tubes are done.
  bool add_samples(Rows rows) {
    if (last_tube_.empty()) {
      out_.open(rows.front().metric);
    }
    return queue_->tubes().with_recent().visit_after(last_tube_, [&](const storage::Tube& tube) {
      const TubeFacts facts = TubeFacts::with_history(*queue_, tube);
      for (const Figure<TubeFacts>& row : rows) {
        out_.sample(row.metric, tube.name, row.read(facts));
      }
      return out_.text.size() < slice_size;
    });
  }

  const storage::Queue* queue_;
  /// The tubes' figures that are not finished.
  Rows rest_;
  std::string last_tube_;
  Exposition out_;
  bool begun_ = false;
};

}  // namespace

Body scrape(const Engine& engine, bool with_tubes) {
  return {std::nullopt, Scrape(engine, with_tubes)};
}

}  // namespace haricot::server::http
