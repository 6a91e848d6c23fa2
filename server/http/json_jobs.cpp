// The JSON of jobs, live or finished, and of what searches and repairs find.
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "server/http/json.hpp"
#include "server/http/json_values.hpp"
#include "storage/text/headline.hpp"
#include "storage/text/label.hpp"

namespace haricot::server::http::json {
namespace {

static_assert(storage::Search::preview_size >= preview_size + 3, "a character may run past it");

value describe_failure(const Engine& engine, const storage::Candidate& job) {
  if (job.failure() == storage::Failure::none) {
    return nullptr;
  }
  const storage::TimePoint at = job.job != nullptr ? job.job->status().failed_at : job.time();
  object fields;
  fields["cause"] = name_of(job.failure());
  fields["at"] = value_of(figure::Date{engine.clock().to_wall(at)});
  fields["error_bytes"] = job.error().size();
  fields["error_preview"] = as_text(job.error(), preview_size);
  fields["error_headline"] = as_text(storage::text::headline_of(job.error()));
  fields["error_is_old"] = job.error_is_old();
  return fields;
}

/// `body` may be only its start.
object describe_job(const Engine& engine, const storage::Candidate& job, std::string_view body,
                    std::string_view label) {
  const bool is_live = job.job != nullptr;
  const storage::JobImage image = is_live ? job.job->image() : job.finished->image().job;
  object fields = is_live ? describe(job_figures(), JobFacts(engine, *job.job))
                          : describe(finished_figures(), {engine, job.finished->image()});
  fields["body_preview"] = as_text(body, preview_size);
  fields["body_lost"] = image.body_is_lost;
  fields["label"] = as_text(label);
  fields["rule"] = image.rule != nullptr ? describe(*image.rule) : value();
  fields["error_bytes"] = image.error.size();
  fields["failure"] = describe_failure(engine, job);
  if (is_live) {
    fields["mark"] = engine.context().marks().issue();
  }
  return fields;
}

template <class Value>
boost::json::array describe_all(std::span<const Figure<Facts<Value>>> table, const Engine& engine,
                                const std::vector<Value>& values) {
  boost::json::array list;
  for (const Value& each : values) {
    list.emplace_back(describe(table, {engine, each}));
  }
  return list;
}

}  // namespace

Response job(const Engine& engine, const storage::Candidate& job) {
  object fields = describe_job(engine, job, job.body(), storage::text::label_of(job.body()));
  fields["last_attempts"] =
      describe_all(attempt_figures(), engine, attempts_of(engine.queue(), job));
  return respond(fields);
}

Response counts(const Engine& engine, const storage::Search& search, std::string_view mark) {
  object fields = describe(count_figures(), search);
  fields["groups"] = describe_all(group_figures(), engine, search.groups());
  fields["mark"] = mark;
  return respond(fields);
}

Response repair(const storage::Sweep::Outcome& outcome) {
  object fields = describe(repair_figures(), outcome);
  boost::json::array& jobs = fields["jobs"].emplace_array();
  for (const auto& [id, key] : outcome.listed) {
    jobs.emplace_back(object{{"id", number(id)}, {"key", as_text(key)}});
  }
  return respond(fields);
}

void Page::add(const Engine& engine, const storage::Search::Hit& hit) {
  if (const std::optional<storage::Candidate> job = hit.find_in(engine.queue())) {
    append_item(text_, describe_job(engine, *job, hit.preview, hit.label));
  }
}

void Page::add(const Engine& engine, storage::Job& job) {
  append_item(text_, describe_job(engine, {&job}, job.body(), storage::text::label_of(job.body())));
}

Response Page::finish(const storage::Search& search, std::string_view mark) {
  text_ += fmt::format(R"(],"next":{},"too_large":{},"mark":"{}"}})",
                       serialize(text_or_null(search.next())), search.too_large(), mark);
  return respond(std::move(text_));
}

}  // namespace haricot::server::http::json
