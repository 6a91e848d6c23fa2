// The table of a live job's figures.
#include "server/report/figure_rows.hpp"

namespace haricot::server {
namespace {

using namespace figure;
using Job = const JobFacts&;

bool has_deadline(Job j) {
  return j.status.is_waiting
             ? j.status.at > j.now
             : j.status.state == JobState::delayed || j.status.state == JobState::reserved;
}

Value name_if_any(const storage::Group* group) {
  return unless_empty(group != nullptr ? group->name : "");
}

Value job_time_left(Job j) {
  return has_deadline(j) ? Value(time_left(j.status.at, j.now)) : None();
}

Value date_if(bool has_one, Job j, storage::TimePoint time) {
  return has_one ? Value(Date{j.source.clock().to_wall(time)}) : None();
}

Text worker_of(Job j) {
  const storage::Worker* worker = j.job.holder() != nullptr ? j.job.holder()->worker : nullptr;
  return {worker != nullptr ? worker->address() : ""};
}

// clang-format off
Table<JobFacts> job_rows() {
  return {
      {"id", "id", {}, [](Job j) { return number(j.job.id()); }},
      {"tube", "tube", {}, [](Job j) { return Text{j.job.tube().name, Text::Quoting::as_a_name}; }},
      {"state", "state", {}, [](Job j) { return bare(name_of(j.status.state)); }},
      {"pri", "pri", {}, [](Job j) { return count(number(j.status.priority)); }},
      {"age", "", {}, [](Job j) { return j.now - j.job.created(); }},
      {"delay", "", {}, [](Job j) { return Duration(j.status.delay); }},
      {"ttr", "", {}, [](Job j) { return Duration(j.job.ttr()); }},
      {"time-left", "", {}, job_time_left},
      {"file", "", {}, [](Job j) { return count(j.source.file_of(j.job)); }},
      {"reserves", "reserves", {}, [](Job j) { return count(j.status.counters.reserves); }},
      {"timeouts", "timeouts", {}, [](Job j) { return count(j.status.counters.timeouts); }},
      {"releases", "releases", {}, [](Job j) { return count(j.status.counters.releases); }},
      {"buries", "buries", {}, [](Job j) { return count(j.status.counters.buries); }},
      {"kicks", "kicks", {}, [](Job j) { return count(j.status.counters.kicks); }},

      {"bytes", "bytes", {}, [](Job j) { return j.job.body_size(); }},
      {"attempts", "attempts", {}, [](Job j) { return count(j.status.counters.attempts); }},
      {"max-attempts", "max_attempts", {}, [](Job j) {
         return count(storage::RuleInEffect({j.job.rule(), &j.job.tube().settings().rule}).max_attempts());
       }},
      {"rule", "", {}, [](Job j) { return Text{j.job.rule() != nullptr ? format_rule(*j.job.rule()) : ""}; }},
      {"ttr-ms", "ttr_ms", {}, [](Job j) { return Duration(j.job.ttr()); }},
      {"time-left-ms", "", {}, job_time_left},
      {"key", "key", {}, [](Job j) { return Text{std::string(j.job.key())}; }},
      {"worker", "worker", {}, worker_of},
      {"failure", "", {}, [](Job j) { return Text{std::string(name_of(j.status.failure))}; }},
      {"failed-at", "", {},
       [](Job j) { return date_if(j.status.failure != storage::Failure::none, j, j.status.failed_at); }},

      {"body-lost", "", {}, [](Job j) { return j.job.body_is_lost() ? Value(bare("true")) : Unused(); }},
      {"lane", "lane", {}, [](Job j) { return unless_empty(j.job.lane()); }},
      {"place", "place", {},
       [](Job j) { return j.job.place() != j.job.id() ? Value(number(j.job.place())) : Unused(); }},
      {"expires-in-ms", "", {}, [](Job j) { return j.status.has_expiry() ? Value(j.status.expires - j.now) : Unused(); }},
      {"group", "group", {}, [](Job j) { return name_if_any(j.job.group()); }},
      {"wait-for", "wait_for", {}, [](Job j) { return name_if_any(j.job.wait_for()); }},
      {"waiting", "", {}, [](Job j) { return j.status.is_waiting ? Value(Switch{true}) : Unused(); }},
      {"", "waiting", {}, [](Job j) { return Switch{j.status.is_waiting}; }},
      {"", "expires_at", {}, [](Job j) { return date_if(j.status.has_expiry(), j, j.status.expires); }},
      {"", "created_at", {}, [](Job j) { return date_if(true, j, j.job.created()); }},
      {"", "due_at", {}, [](Job j) { return date_if(has_deadline(j), j, j.status.at); }},
  };
}
// clang-format on

}  // namespace

std::span<const Figure<JobFacts>> job_figures() {
  static const Table<JobFacts> table = job_rows();
  return table;
}

}  // namespace haricot::server
