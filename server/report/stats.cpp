#include "server/report/stats.hpp"

#include <fmt/format.h>

#include "protocol/yaml.hpp"
#include "server/report/sequence_figures.hpp"
#include "server/report/settings_report.hpp"
#include "server/report/triage_figures.hpp"
#include "storage/overloaded.hpp"
#include "storage/text/label.hpp"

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

template <class Value>
void add_list(Yaml& yaml, std::string_view key, std::span<const Figure<Facts<Value>>> table,
              const ReportSource& source, const std::vector<Value>& values) {
  yaml.list(key, values.empty());
  for (const Value& value : values) {
    yaml.next_map();
    add_figures(yaml, table, {source, value});
  }
}

void add_jobs(Yaml& yaml, const ReportSource& source, const auto& jobs) {
  yaml.list("jobs", jobs.empty());
  for (const storage::Job* job : jobs) {
    yaml.next_map();
    add_figures(yaml, job_figures(), JobFacts(source, *job));
  }
}

void add_job(Yaml& yaml, const ReportSource& source, const storage::Candidate& job,
             std::string_view label, std::string_view error) {
  if (job.job != nullptr) {
    add_figures(yaml, job_figures(), JobFacts(source, *job.job));
  } else {
    add_figures(yaml, finished_figures(), {source, job.finished->image()});
  }
  yaml.quoted("label", label);
  yaml.quoted("error", error);
  if (job.error_is_old()) {
    yaml.bare("error-is-old", "true");
  }
}

}  // namespace

std::string server_stats(const ReportSource& source, const protocol::TubeSet& within) {
  return yaml_of(server_figures(), ServerFacts(source, within));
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
  return yaml_of(tube_figures(), TubeFacts{source.queue(), tube});
}

std::string job_stats(const ReportSource& source, const storage::Job& job) {
  return yaml_of(job_figures(), JobFacts(source, job));
}

std::string job_list(const ReportSource& source, const storage::JobPage& page) {
  Yaml yaml;
  yaml.quoted("next", page.next ? std::to_string(*page.next) : "");
  add_jobs(yaml, source, page.jobs);
  return yaml.text();
}

std::string lane_list(const ReportSource& source, const result::LaneList& wanted) {
  Yaml yaml;
  yaml.number("count", wanted.tube->lane_count());
  add_list(yaml, "lanes", lane_figures(),
           TubeFacts{source.queue(), *wanted.tube}.largest_lanes(wanted.limit));
  return yaml.text();
}

std::string pattern_list(const ReportSource& source, const result::PatternList& wanted) {
  const PatternPage page =
      list_patterns(source.queue().tubes(), *wanted.within, *wanted.after, wanted.limit);
  Yaml yaml;
  yaml.quoted("next", page.next);
  yaml.list("patterns", page.patterns.empty());
  for (const storage::Pattern* pattern : page.patterns) {
    yaml.next_map();
    yaml.quoted("pattern", pattern->name);
    yaml.quoted("settings", format_settings(pattern->settings));
  }
  return yaml.text();
}

std::string settings_report(const ReportSource& source, std::string_view name) {
  const std::vector<GivenSetting> all = origins_of_settings(source.queue().tubes(), name);
  Yaml yaml;
  yaml.list("settings", all.empty());
  for (const GivenSetting& given : all) {
    yaml.next_map();
    yaml.quoted("name", given.setting.name);
    yaml.quoted("value", given.value);
    yaml.quoted("from", given.from);
  }
  return yaml.text();
}

std::string job_report(const ReportSource& source, const storage::Candidate& job) {
  Yaml yaml;
  add_job(yaml, source, job, storage::text::label_of(job.body()), job.error());
  add_list(yaml, "last-attempts", attempt_figures(), source, attempts_of(source.queue(), job));
  return yaml.text();
}

std::string search_report(const ReportSource& source, const storage::Search& search) {
  Yaml yaml;
  if (search.counts()) {
    add_figures(yaml, count_figures(), search);
    add_list(yaml, "groups", group_figures(), source, search.groups());
    return yaml.text();
  }
  const auto find = [&](const storage::Search::Hit& hit) { return hit.find_in(source.queue()); };
  yaml.quoted("next", search.next());
  yaml.number("too-large", search.too_large());
  yaml.list("jobs",
            std::ranges::none_of(search.hits(), [&](auto& hit) { return find(hit).has_value(); }));
  for (const storage::Search::Hit& hit : search.hits()) {
    if (const std::optional<storage::Candidate> job = find(hit)) {
      yaml.next_map();
      add_job(yaml, source, *job, hit.label, hit.headline);
    }
  }
  return yaml.text();
}

std::string repair_report(const storage::Sweep::Outcome& outcome) {
  Yaml yaml;
  add_figures(yaml, repair_figures(), outcome);
  yaml.list("jobs", outcome.listed.empty());
  for (const auto& [id, key] : outcome.listed) {
    yaml.next_map();
    yaml.number("id", number(id));
    yaml.quoted("key", key);
  }
  return yaml.text();
}

std::string connection_list(const ReportSource& source, const result::Connections& wanted) {
  const ConnectionPage page = list_connections(source.queue(), wanted.after, wanted.limit, false);
  Yaml yaml;
  yaml.quoted("next", page.next);
  yaml.list("connections", page.clients.empty());
  for (const storage::Client* client : page.clients) {
    yaml.next_map();
    add_figures(yaml, connection_figures(), {source, *client});
    if (client == wanted.asker) {
      yaml.bare("self", "true");
    }
  }
  return yaml.text();
}

std::string schedule_report(result::ScheduleShown shown) {
  const ScheduleFacts facts(*shown.schedule);
  Yaml yaml;
  if (shown.change != result::ScheduleShown::Change::none) {
    yaml.bare("change", name_of(shown.change));
  }
  add_figures(yaml, schedule_figures(), facts);
  add_list(yaml, "next", schedule_time_figures(), facts.next_times());
  return yaml.text();
}

std::string schedule_list(const ReportSource& source, const result::ScheduleList& wanted) {
  const auto page = page_of(source.queue(), wanted);
  Yaml yaml;
  yaml.quoted("next", page.next);
  add_list(yaml, "schedules", schedule_figures(), page.items);
  return yaml.text();
}

std::string group_report(const ReportSource& source, const result::GroupShown& shown) {
  std::size_t looks = storage::Group::max_looks;
  Yaml yaml;
  add_figures(yaml, progress_figures(), shown.group->progress(*shown.within, looks));
  add_jobs(yaml, source, shown.group->holders(*shown.within, shown.limit));
  return yaml.text();
}

std::string group_list(const ReportSource& source, const result::GroupList& wanted) {
  const auto page = page_of(source.queue(), wanted);
  Yaml yaml;
  yaml.quoted("next", page.next);
  add_list(yaml, "groups", progress_figures(), page.items);
  return yaml.text();
}

std::string key_list(const ReportSource& source, const result::KeyList& wanted) {
  const auto page = page_of(source.queue(), wanted);
  Yaml yaml;
  yaml.quoted("next", page.next);
  add_list(yaml, "keys", kept_key_figures(), source, page.items);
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
