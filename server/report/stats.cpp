#include "server/report/stats.hpp"

#include <fmt/format.h>

#include "protocol/yaml.hpp"
#include "server/report/figures.hpp"
#include "storage/overloaded.hpp"

namespace haricot::server {
namespace {

using protocol::Yaml;

void add_text(Yaml& yaml, std::string_view key, const figure::Text& value) {
  switch (value.quoting) {
    case figure::Text::Quoting::always:
      return yaml.quoted(key, value.text);
    case figure::Text::Quoting::never:
      return yaml.bare(key, value.text);
    case figure::Text::Quoting::as_a_name:
      return yaml.name(key, value.text);
  }
}

void add_value(Yaml& yaml, std::string_view key, const figure::Value& value) {
  const auto add_time = [&](storage::Duration time) {
    const storage::Millis unit = key.ends_with("-ms") ? storage::Millis(1) : storage::Seconds(1);
    yaml.number(key, std::max(time, storage::Duration(0)) / unit);
  };
  std::visit(storage::Overloaded{
                 [](figure::Unused /*unused*/) {},
                 [&](figure::None /*none*/) { yaml.number(key, 0); },
                 [&](std::uint64_t number) { yaml.number(key, number); },
                 add_time,
                 [&](figure::Date date) { add_time(storage::Duration(date.wall)); },
                 [&](const figure::Text& text) { add_text(yaml, key, text); },
                 [&](figure::Switch it) { yaml.bare(key, protocol::format_value(it.is_on)); },
                 [](const storage::Histogram* /*for metrics only*/) {},
             },
             value);
}

template <class Subject>
void add_figures(Yaml& yaml, std::span<const Figure<Subject>> table, const Subject& subject) {
  for (const Figure<Subject>& row : table) {
    if (!row.key.empty()) {
      add_value(yaml, row.key, row.read(subject));
    }
  }
}

template <class Subject>
std::string yaml_of(std::span<const Figure<Subject>> table, const Subject& subject) {
  Yaml yaml;
  add_figures(yaml, table, subject);
  return yaml.text();
}

template <class Subject>
void add_list(Yaml& yaml, std::string_view key, std::span<const Figure<Subject>> table,
              const std::vector<Subject>& subjects) {
  yaml.list(key, subjects.empty());
  for (const Subject& subject : subjects) {
    yaml.next_map();
    add_figures(yaml, table, subject);
  }
}

}  // namespace

std::string server_stats(const ReportSource& source) {
  return yaml_of(server_figures(), ServerFacts(source));
}

std::string cluster_stats(const ClusterStatus& cluster) {
  Yaml yaml;
  add_figures(yaml, cluster_figures(), cluster);
  add_list(yaml, "nodes", node_figures(), cluster.nodes);
  return yaml.text();
}

std::string etcd_stats(const ClusterStatus& cluster) {
  Yaml yaml;
  add_list(yaml, "members", etcd_figures(), cluster.etcd);
  return yaml.text();
}

std::string tube_stats(const ReportSource& source, const storage::Tube& tube) {
  return yaml_of(tube_figures(),
                 TubeFacts{tube, source.queue().now(), source.queue().suspension().pause});
}

std::string job_stats(const ReportSource& source, const storage::Job& job) {
  return yaml_of(job_figures(), JobFacts(source, job));
}

std::string job_list(const ReportSource& source, const storage::JobPage& page) {
  Yaml yaml;
  yaml.quoted("next", page.next ? std::to_string(*page.next) : "");
  yaml.list("jobs", page.jobs.empty());
  for (const storage::Job* job : page.jobs) {
    yaml.next_map();
    add_figures(yaml, job_figures(), JobFacts(source, *job));
  }
  return yaml.text();
}

std::string general_help() {
  std::map<std::string_view, std::string_view> summaries;
  for (const protocol::CommandRow& row : protocol::command_table()) {
    summaries[row.name] = row.summary.substr(0, row.summary.find_first_of(".;"));
  }
  std::string text = "Type help <command> for a command's arguments.\r\n";
  for (const auto& entry : summaries) {
    text += fmt::format("{:<21}{}\r\n", entry.first, entry.second);
  }
  return text;
}

std::string command_help(const protocol::CommandRow& row) {
  return fmt::format("{}\r\n{}.\r\n", protocol::usage_of(row), row.summary);
}

}  // namespace haricot::server
