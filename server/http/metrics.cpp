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

/// Such as `node="q1"`.
std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    text += c == '"' || c == '\\' || c == '\n' ? "\\" : "";
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

class Exposition {
 public:
  std::string text;

  void open(const figure::Metric& metric, bool is_histogram = false) {
    const char* const scalar = metric.name.ends_with("_total") ? "counter" : "gauge";
    add("# HELP {0} {1}.\n# TYPE {0} {2}\n", metric.name, metric.help,
        is_histogram ? "histogram" : scalar);
  }

  /// `subject` is the labels that say whose figure it is, if any.
  void sample(const figure::Metric& metric, std::string_view subject, const figure::Value& value) {
    const auto line = [&](auto number) {
      if (!subject.empty()) {
        add("{}{{{}{}{}}} {}\n", metric.name, subject, metric.label.empty() ? "" : ",",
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
                   [](figure::Switch /*no metric*/) {},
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

/// In a cluster each node gives its own. The leader's would jump to another process's at a
/// failover.
bool is_of_process(std::string_view metric) {
  return metric.starts_with("process_") || metric == "haricot_build_info" ||
         metric == "haricot_dropped_log_lines_total" || metric == "haricot_handovers_total";
}

/// For the metrics whose name is `wanted`.
template <class Subject>
void add_table(Exposition& out, std::span<const Figure<Subject>> table, const Subject& subject,
               const std::function<bool(std::string_view)>& wanted) {
  std::string_view opened;
  for (const Figure<Subject>& row : table) {
    const bool shown = !row.metric.name.empty() && wanted(row.metric.name);
    const figure::Value value = shown ? row.read(subject) : figure::Unused();
    if (!std::holds_alternative<figure::Unused>(value)) {
      if (std::exchange(opened, row.metric.name) != row.metric.name) {
        out.open(row.metric, std::holds_alternative<const storage::Histogram*>(value));
      }
      out.sample(row.metric, {}, value);
    }
  }
}

/// For the nodes, or the members of etcd.
template <class Subject>
void add_list(Exposition& out, std::span<const Figure<Subject>> table,
              const std::vector<Subject>& subjects, auto labels_of) {
  for (const Figure<Subject>& row : table) {
    if (!row.metric.name.empty()) {
      out.open(row.metric);
      for (const Subject& subject : subjects) {
        out.sample(row.metric, labels_of(subject), row.read(subject));
      }
    }
  }
}

/// Two nodes may have one name, but not one address too.
std::string labels_of_node(const NodeStatus& node) {
  return label("node", node.name) + "," + label("address", node.address);
}

/// The metrics that have texts as labels, which no row of a table can give.
void add_info(Exposition& out, const ClusterStatus& cluster) {
  constexpr std::uint64_t one = 1;
  figure::Metric info{"haricot_cluster_info", "Always 1; the labels give --cluster and --node"};
  out.open(info);
  out.sample(info, label("name", cluster.name) + "," + label("node", cluster.node), one);

  info = {"haricot_cluster_node_info", "Always 1; the labels give the node's role and version"};
  out.open(info);
  for (const NodeStatus& node : cluster.nodes) {
    info.label = label("role", name_of(node.role)) + "," + label("version", node.version);
    out.sample(info, labels_of_node(node), one);
  }
}

void add_cluster(Exposition& out, const ClusterStatus& cluster) {
  add_info(out, cluster);
  add_table(out, cluster_figures(), cluster, [](std::string_view /*any*/) { return true; });
  add_list(out, node_figures(), cluster.nodes, labels_of_node);
  add_list(out, etcd_figures(), cluster.etcd,
           [](const EtcdStatus& member) { return label("member", member.url); });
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
  Scrape(const Engine& engine, bool with_tubes, const protocol::TubeSet& within)
      : queue_(&engine.queue()), within_(within), rest_(with_tubes ? tube_figures() : Rows()) {
    const bool alone = engine.context().cluster() == nullptr;
    add_table(out_, server_figures(), ServerFacts(engine, within),
              [alone](std::string_view metric) { return alone || !is_of_process(metric); });
    add_readiness(out_, engine);
  }

  bool prepare() {
    if (std::exchange(is_taken_, false)) {
      out_.text.clear();
    }
    for (looks_ = 0; !rest_.empty() && may_go_on();) {
      const std::string_view name = rest_.front().metric.name;
      const Rows rows(rest_.begin(), std::ranges::find_if(rest_, [&](const auto& row) {
                        return row.metric.name != name;
                      }));
      if (name.empty() || add_samples(rows)) {
        rest_ = rest_.subspan(rows.size());
        last_tube_.clear();
      }
    }
    return rest_.empty() || out_.text.size() >= slice_size;
  }

  std::string_view next() {
    while (!prepare()) {
    }
    is_taken_ = true;
    return out_.text;
  }

 private:
  using Rows = std::span<const Figure<TubeFacts>>;

  /// Most tubes lack some metrics, so the size of the text does not bound the work.
  static constexpr std::size_t looks_per_turn = 2048;

  bool may_go_on() const { return out_.text.size() < slice_size && looks_ < looks_per_turn; }

  /// For the rows of one metric. True once all tubes are done.
  bool add_samples(Rows rows) {
    if (last_tube_.empty()) {
      out_.open(rows.front().metric);
    }
    return within_.visit_after(queue_->tubes().with_recent(), last_tube_,
                               [&](const storage::Tube& tube) {
                                 const TubeFacts facts = TubeFacts::with_earlier(*queue_, tube);
                                 // A tube's name holds nothing that would need escaping.
                                 labels_.assign("tube=\"").append(tube.name) += '"';
                                 for (const Figure<TubeFacts>& row : rows) {
                                   out_.sample(row.metric, labels_, row.read(facts));
                                 }
                                 ++looks_;
                                 return may_go_on();
                               });
  }

  const storage::Queue* queue_;
  protocol::TubeSet within_;
  /// The tubes' figures that are not finished.
  Rows rest_;
  std::string last_tube_;
  std::string labels_;
  Exposition out_;
  std::size_t looks_ = 0;
  bool is_taken_ = false;
};

}  // namespace

Body scrape(const Engine& engine, bool with_tubes, const protocol::TubeSet& within) {
  const auto state = std::make_shared<Scrape>(engine, with_tubes, within);
  return {std::nullopt, [state] { return state->next(); }, [state] { return state->prepare(); }};
}

Body scrape_node(const Engine& front, const ClusterStatus& cluster, Body from_leader) {
  Exposition out;
  add_table(out, server_figures(), ServerFacts(front), is_of_process);
  add_cluster(out, cluster);
  return {std::nullopt, [own = Body::of(std::move(out.text)), rest = std::move(from_leader)] {
            const std::string_view slice = own.next();
            return slice.empty() ? rest.next() : slice;
          }};
}

}  // namespace haricot::server::http
