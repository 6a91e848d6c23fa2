#include "server/report/triage_figures.hpp"

#include <fmt/ranges.h>

#include "storage/attempts.hpp"

namespace haricot::server {
namespace {

constexpr std::size_t max_listed_for_a_connection = 20;

std::string_view name_of(storage::Ending ending) {
  constexpr auto names =
      std::to_array<std::string_view>({"running", "done", "failed", "retried", "released",
                                       "timeout", "disconnect", "buried", "taken"});
  return names.at(static_cast<std::size_t>(ending));
}

std::string_view name_of(storage::Sweep::Obstacle obstacle) {
  constexpr auto names = std::to_array<std::string_view>(
      {"", "disk-full", "max-memory", "", "max-jobs", "draining", "max-tubes", "max-bytes"});
  return names.at(static_cast<std::size_t>(obstacle));
}

figure::Text text_of(std::string_view text, figure::Text::Quoting quoting = {}) {
  return {std::string(text), quoting};
}

figure::Text last_worker_of(const storage::JobImage& job) {
  return text_of(storage::attempt_log::last(job.attempts).value_or(storage::Attempt()).worker);
}

}  // namespace

std::vector<DatedAttempt> attempts_of(const storage::Queue& queue, const storage::Candidate& job) {
  const bool is_live = job.job != nullptr;
  const storage::TimePoint created =
      is_live ? job.job->created() : job.finished->image().job.created;
  std::vector<DatedAttempt> dated;
  for (const storage::Attempt& each : storage::attempt_log::read(job.attempts())) {
    // One that was noted while it ran, and has had no end, was returned or lost with its server.
    const bool is_open = each.ending == storage::Ending::running;
    dated.push_back({each, created + each.start, is_open ? "interrupted" : name_of(each.ending)});
  }
  if (is_live && job.job->state() == storage::JobState::reserved) {
    storage::Attempt running = queue.running_attempt(*job.job);
    if (storage::attempts::report_on(*job.job) != storage::Report::none) {
      running.error = dated.back().attempt.error;
      dated.pop_back();
    }
    dated.push_back({running, job.job->reserved_at(), name_of(running.ending)});
  }
  return dated;
}

ConnectionPage list_connections(const storage::Queue& queue, storage::ClientId after,
                                std::size_t limit, bool only_workers) {
  std::vector<std::pair<storage::ClientId, const storage::Client*>> later;
  for (const storage::Client& client : queue.clients()) {
    if (client.id > after && client.worker != nullptr &&
        (!only_workers || client.worker->roles().is_worker)) {
      later.emplace_back(client.id, &client);
    }
  }
  const auto end = later.begin() + static_cast<std::ptrdiff_t>(std::min(limit, later.size()));
  std::partial_sort(later.begin(), end, later.end());
  ConnectionPage page;
  std::transform(later.begin(), end, std::back_inserter(page.clients),
                 [](const auto& each) { return each.second; });
  page.next = end != later.end() ? std::to_string(number(page.clients.back()->id)) : "";
  return page;
}

std::vector<std::string_view> watched_by(const storage::Client& client) {
  if (!client.watches) {
    return {storage::default_tube_name};
  }
  std::vector<std::string_view> names;
  for (const storage::Tube* tube : client.watches->tubes(max_listed_for_a_connection)) {
    names.emplace_back(tube->name);
  }
  return names;
}

std::vector<std::uint64_t> held_by(const storage::Client& client) {
  std::vector<std::uint64_t> ids;
  client.held.visit_in_order([&](const storage::Job& job) {
    ids.push_back(number(job.id()));
    return ids.size() < max_listed_for_a_connection;
  });
  return ids;
}

// clang-format off
std::span<const Figure<Facts<storage::FinishedImage>>> finished_figures() {
  using It = const Facts<storage::FinishedImage>&;
  using enum figure::Text::Quoting;
  static const std::vector<Figure<Facts<storage::FinishedImage>>> table = {
      {"id", "id", {}, [](It f) { return number(f.of.job.id); }},
      {"tube", "tube", {}, [](It f) { return text_of(f.of.job.tube, as_a_name); }},
      {"state", "state", {}, [](It) { return text_of("finished", never); }},
      {"outcome", "outcome", {}, [](It f) { return text_of(name_of(f.of.finish.outcome), never); }},
      {"pri", "pri", {}, [](It f) { return std::uint64_t{number(f.of.job.status.priority)}; }},
      {"age", "", {}, [](It f) { return f.source.queue().now() - f.of.job.created; }},
      {"ttr", "", {}, [](It f) { return storage::Duration(f.of.job.ttr); }},
      {"ttr-ms", "ttr_ms", {}, [](It f) { return storage::Duration(f.of.job.ttr); }},
      {"reserves", "reserves", {}, [](It f) { return std::uint64_t{f.of.job.status.counters.reserves}; }},
      {"bytes", "bytes", {}, [](It f) { return f.of.job.body_size(); }},
      {"attempts", "attempts", {}, [](It f) { return std::uint64_t{f.of.job.status.counters.attempts}; }},
      {"rule", "", {}, [](It f) { return text_of(f.of.job.rule != nullptr ? format_rule(*f.of.job.rule) : ""); }},
      {"key", "key", {}, [](It f) { return text_of(f.of.job.key); }},
      {"worker", "worker", {}, [](It f) { return last_worker_of(f.of.job); }},
      {"failure", "", {}, [](It f) { return text_of(name_of(f.of.job.status.failure)); }},
      {"", "created_at", {}, [](It f) { return f.date(f.of.job.created); }},
      {"finished-at", "finished_at", {}, [](It f) { return f.date(f.of.finish.at); }},
      {"rerun-as", "rerun_as", {},
       [](It f) { return number(f.of.rerun_as) > 0 ? figure::Value(number(f.of.rerun_as)) : figure::None(); }},
      {"body-lost", "", {},
       [](It f) { return f.of.job.body_is_lost ? figure::Value(figure::Switch{true}) : figure::Unused(); }},
      {"lane", "lane", {}, [](It f) { return figure::unless_empty(f.of.job.lane); }},
  };
  return table;
}

std::span<const Figure<Facts<DatedAttempt>>> attempt_figures() {
  using It = const Facts<DatedAttempt>&;
  static const std::vector<Figure<Facts<DatedAttempt>>> table = {
      {"number", "number", {}, [](It a) { return std::uint64_t{a.of.attempt.number}; }},
      {"worker", "worker", {}, [](It a) { return text_of(a.of.attempt.worker); }},
      {"started-at-ms", "started_at", {}, [](It a) { return a.date(a.of.started); }},
      {"length-ms", "length_ms", {}, [](It a) { return storage::Duration(a.of.attempt.length); }},
      {"ending", "ending", {}, [](It a) { return text_of(a.of.ending); }},
      {"error", "error", {}, [](It a) { return text_of(a.of.attempt.error); }},
  };
  return table;
}

std::span<const Figure<storage::Search>> count_figures() {
  static const std::vector<Figure<storage::Search>> table = {
      {"count", "count", {}, &storage::Search::count},
      {"finished", "finished", {}, &storage::Search::finished},
      {"too-large", "too_large", {}, &storage::Search::too_large},
      {"ungrouped", "ungrouped", {}, &storage::Search::ungrouped},
  };
  return table;
}

std::span<const Figure<Facts<storage::Search::Group>>> group_figures() {
  using It = const Facts<storage::Search::Group>&;
  static const std::vector<Figure<Facts<storage::Search::Group>>> table = {
      {"key", "key", {}, [](It g) { return text_of(g.of.key); }},
      {"count", "count", {}, [](It g) { return g.of.count; }},
      {"finished", "finished", {}, [](It g) { return g.of.finished; }},
      {"first-at", "first_at", {}, [](It g) { return g.date(g.of.first); }},
      {"last-at", "last_at", {}, [](It g) { return g.date(g.of.last); }},
      {"id", "id", {}, [](It g) { return number(g.of.id); }},
      {"tube", "tube", {}, [](It g) { return text_of(g.of.tube, figure::Text::Quoting::as_a_name); }},
      {"error", "error", {}, [](It g) { return text_of(g.of.error); }},
  };
  return table;
}

std::span<const Figure<storage::Sweep::Outcome>> repair_figures() {
  using It = const storage::Sweep::Outcome&;
  static const std::vector<Figure<storage::Sweep::Outcome>> table = {
      {"count", "count", {}, [](It r) { return r.count; }},
      {"stopped", "stopped", {}, [](It r) { return text_of(name_of(r.stopped)); }},
      {"no-body", "no_body", {}, [](It r) { return r.no_body; }},
      {"key-taken", "key_taken", {}, [](It r) { return r.key_taken; }},
  };
  return table;
}

std::span<const Figure<Facts<storage::Client>>> connection_figures() {
  using It = const Facts<storage::Client>&;
  using enum figure::Text::Quoting;
  static const std::vector<Figure<Facts<storage::Client>>> table = {
      // A text in JSON, since a cluster's ids are too large for JavaScript's numbers.
      {"id", "id", {}, [](It c) { return text_of(std::to_string(number(c.of.id)), never); }},
      {"address", "address", {}, [](It c) { return text_of(c.of.worker->address()); }},
      {"worker", "worker", {}, [](It c) { return figure::Switch{c.of.worker->roles().is_worker}; }},
      {"producer", "producer", {}, [](It c) { return figure::Switch{c.of.worker->roles().is_producer}; }},
      {"waiting", "waiting", {}, [](It c) { return figure::Switch{c.of.waiting()}; }},
      {"idle-ms", "idle_ms", {}, [](It c) { return c.of.idle_for(c.source.queue().now()); }},
      {"using", "using", {}, [](It c) { return text_of(c.of.used->name, as_a_name); }},
      {"watching", "watching", {}, [](It c) { return c.of.watches ? c.of.watches->size() : 1; }},
      {"watched", "", {}, [](It c) { return text_of(fmt::to_string(fmt::join(watched_by(c.of), " "))); }},
      {"holding", "holding", {}, [](It c) { return c.of.held.size(); }},
      {"held", "", {}, [](It c) { return text_of(fmt::to_string(fmt::join(held_by(c.of), " "))); }},
  };
  return table;
}
// clang-format on

}  // namespace haricot::server
