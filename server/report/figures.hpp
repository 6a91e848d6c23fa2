// The tables of all that is reported of the server, a tube and a job. A figure is worked out in its
// row alone. YAML, JSON and the metrics each show the rows that have a name for them.
#pragma once

#include <functional>
#include <span>
#include <variant>

#include "server/report/source.hpp"

namespace haricot::server {

namespace figure {

/// Its feature is not in use. YAML and the metrics leave it out, and JSON has null.
struct Unused {};
/// There is no such thing just now. YAML and the metrics have 0, and JSON has null.
struct None {};

/// Nanoseconds since 1970. JSON has it as RFC 3339, the others in seconds.
struct Date {
  std::int64_t wall;
};

/// JSON has null for an empty one. The metrics have no texts.
struct Text {
  enum class Quoting : std::uint8_t { always, never, as_a_name };

  std::string text;
  /// In YAML.
  Quoting quoting = Quoting::always;
};

/// `true` or `false`. The metrics have none.
struct Switch {
  bool is_on;
};

/// A duration is never shown below 0. It is in whole seconds in YAML unless its key ends in `-ms`,
/// in milliseconds in JSON, and in seconds with a fraction in the metrics.
using Value = std::variant<Unused, None, std::uint64_t, storage::Duration, Date, Text, Switch,
                           const storage::Histogram*>;

inline Value of_setting(std::uint32_t count) {
  return std::uint64_t{count};
}
inline Value of_setting(std::uint64_t size) {
  return size;
}
inline Value of_setting(storage::Seconds time) {
  return static_cast<std::uint64_t>(time.count());
}
inline Value of_setting(storage::Millis time) {
  return Text{protocol::format_value(time), Text::Quoting::never};
}
inline Value of_setting(bool is_on) {
  return Switch{is_on};
}
Value of_setting(const auto& value) {
  return Text{protocol::format_value(value)};
}

inline Value unless_empty(std::string_view text) {
  return text.empty() ? Unused() : Value(Text{std::string(text)});
}

inline Value unless_zero(std::uint64_t number) {
  return number > 0 ? Value(number) : Unused();
}

struct Metric {
  /// A counter if it ends in `_total`. The rows of one metric stand together, and the first of them
  /// has the help.
  std::string_view name;
  std::string_view help;
  /// Such as `state="ready"`.
  std::string label;
};

}  // namespace figure

template <class Subject>
struct Figure {
  /// The key in YAML. Rows are in its order: beanstalkd's keys first, and a new one last.
  std::string key;
  /// The key in JSON, with a dot after the name of an object that it is in.
  std::string json;
  figure::Metric metric;
  std::function<figure::Value(const Subject&)> read;
};

/// Over the tubes that a client may see.
struct TubeSums {
  std::uint64_t count = 0;
  storage::Census census;
  storage::TubeTotals totals;
  std::uint64_t finished = 0;
  std::uint64_t finished_failures = 0;
};

struct ServerFacts {
  explicit ServerFacts(const ReportSource& from, const protocol::TubeSet& within = {});

  const ReportSource& source;
  const Context& context;
  const storage::Queue& queue;
  const ServerCounts& counts;
  StorageFigures storage;
  bool sees_all_tubes;
  TubeSums tubes;
};

struct LaneFacts {
  const storage::Lane* lane;
  storage::Hold hold;
};

struct TubeFacts {
  /// For JSON and the metrics, whose counters go on from those of earlier tubes of that name.
  static TubeFacts with_earlier(const storage::Queue& queue, const storage::Tube& tube) {
    return {queue, tube, queue.tubes().with_recent().earlier_totals(tube)};
  }

  /// Every connection watches `default` from its start, so there only those count that work.
  std::uint64_t workers() const;
  /// Why its ready jobs are not being delivered. Empty if it has none, or nothing holds them.
  std::string_view held_back() const;
  /// Whether that is only its rate or its lanes' limits, so that it does as it should.
  bool is_paced() const;
  /// What an operator should look at.
  std::vector<std::string_view> attention() const;
  /// None unless some lane has a name.
  std::vector<LaneFacts> largest_lanes(std::size_t count) const;
  std::uint64_t finished_jobs() const;
  std::uint64_t finished_failures() const;

  const storage::Queue& queue;
  const storage::Tube& tube;
  storage::TubeTotals earlier{};
  storage::TimePoint now = queue.now();
};

struct JobFacts {
  JobFacts(const ReportSource& from, const storage::Job& of)
      : source(from), job(of), status(of.status()), now(from.queue().now()) {}

  const ReportSource& source;
  const storage::Job& job;
  storage::JobStatus status;
  storage::TimePoint now;
};

std::span<const Figure<ServerFacts>> server_figures();
std::span<const Figure<TubeFacts>> tube_figures();
std::span<const Figure<LaneFacts>> lane_figures();
std::span<const Figure<JobFacts>> job_figures();
std::span<const Figure<ClusterStatus>> cluster_figures();
std::span<const Figure<NodeStatus>> node_figures();
std::span<const Figure<EtcdStatus>> etcd_figures();

std::string_view name_of(NodeRole role);

}  // namespace haricot::server
