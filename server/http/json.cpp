#include "server/http/json.hpp"

#include <ctime>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "server/report/reports.hpp"

namespace haricot::server::http::json {
namespace {

using boost::json::object;
using boost::json::value;
using storage::JobState;

/// In bytes, of a body or an error text.
constexpr std::size_t preview_size = 200;

/// The characters that begin within `limit` bytes, with U+FFFD for each byte that is not UTF-8.
value as_text(std::string_view bytes, std::size_t limit = SIZE_MAX) {
  namespace utf = boost::locale::utf;
  std::string text;
  for (std::size_t at = 0; at < std::min(bytes.size(), limit);) {
    const char* const first = bytes.data() + at;
    const char* next = first;
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.data() + bytes.size());
    const bool valid = code != utf::illegal && code != utf::incomplete;
    text += valid ? std::string_view(first, next) : "\xef\xbf\xbd";
    at += valid ? static_cast<std::size_t>(next - first) : 1;
  }
  return value(boost::json::string_view(text));
}

value text_or_null(std::string_view bytes, std::size_t limit = SIZE_MAX) {
  return bytes.empty() ? value() : as_text(bytes, limit);
}

value or_null(std::optional<std::uint32_t> count) {
  return count ? value(*count) : value();
}

std::int64_t millis(storage::Duration time) {
  return std::max(time, storage::Duration(0)) / storage::Millis(1);
}

/// RFC 3339, in UTC.
value date(const Engine& engine, storage::TimePoint time) {
  const std::int64_t wall = millis(storage::Duration(engine.clock.to_wall(time)));
  const std::time_t seconds = wall / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return as_text(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900,
                             parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
                             parts.tm_sec, wall % 1000));
}

object describe(const storage::Census& census) {
  object counts;
  for (const JobState state : storage::job_states) {
    counts[name_of(state)] = census.in(state);
  }
  return counts;
}

object describe(const storage::RetryRule& rule) {
  object fields;
  fields["max_attempts"] = or_null(rule.max_attempts);
  fields["backoff"] = rule.backoff ? as_text(format_backoff(*rule.backoff)) : value();
  fields["jitter"] = or_null(rule.jitter);
  return fields;
}

object describe(const storage::TubeSettings& settings) {
  object fields = describe(settings.rule);
  fields["max_jobs"] = or_null(settings.max_jobs);
  fields["max_reserved"] = or_null(settings.max_reserved);
  return fields;
}

object describe_totals(const auto& totals) {
  object fields;
  fields["puts"] = totals.puts;
  fields["deletes"] = totals.deletes;
  fields["failures"] = totals.failures;
  fields["exhausted"] = totals.exhausted;
  return fields;
}

object describe(const storage::Queue& queue, const storage::Tube& tube) {
  const storage::Job* next = tube.first(JobState::ready);
  object fields;
  fields["name"] = as_text(tube.name);
  fields["jobs"] = describe(tube.census);
  fields["bytes"] = tube.census.bytes;
  fields["watchers"] = tube.watchers.size();
  fields["next_job_wait_ms"] = next != nullptr ? value(millis(queue.now() - next->at())) : value();
  fields["pause_left_ms"] =
      tube.pause.active() ? value(millis(tube.pause.until - queue.now())) : value();
  fields["settings"] = describe(tube.settings);
  fields["totals"] = describe_totals(tube.totals);
  return fields;
}

object describe_failure(const Engine& engine, const storage::Job& job) {
  const storage::JobStatus status = job.status();
  object fields;
  fields["cause"] = name_of(status.failure);
  fields["at"] = date(engine, status.failed_at);
  fields["error_bytes"] = job.error().size();
  fields["error_preview"] = as_text(job.error(), preview_size);
  return fields;
}

object describe(const Engine& engine, const storage::Job& job) {
  const storage::JobStatus status = job.status();
  const storage::Worker* worker = job.holder() != nullptr ? job.holder()->worker : nullptr;
  const bool timed = status.state == JobState::delayed || status.state == JobState::reserved;
  object fields(24);
  fields["id"] = number(job.id());
  fields["tube"] = as_text(job.tube().name);
  fields["state"] = name_of(status.state);
  fields["pri"] = number(status.priority);
  fields["key"] = text_or_null(job.key());
  fields["bytes"] = job.body().size();
  fields["body_preview"] = as_text(job.body(), preview_size);
  fields["created_at"] = date(engine, job.created());
  fields["due_at"] = timed ? date(engine, status.at) : value();
  fields["ttr_ms"] = job.ttr().count();
  fields["worker"] = worker != nullptr ? as_text(worker->address()) : value();
  fields["attempts"] = status.counters.attempts;
  fields["max_attempts"] =
      storage::RuleInEffect({job.rule(), &job.tube().settings.rule}).max_attempts();
  fields["rule"] = job.rule() != nullptr ? describe(*job.rule()) : value();
  fields["failure"] =
      status.failure != storage::Failure::none ? describe_failure(engine, job) : value();
  fields["reserves"] = status.counters.reserves;
  fields["timeouts"] = status.counters.timeouts;
  fields["releases"] = status.counters.releases;
  fields["buries"] = status.counters.buries;
  fields["kicks"] = status.counters.kicks;
  return fields;
}

object describe(const Problem& problem) {
  object fields;
  fields["code"] = problem.fault.code;
  fields["message"] = as_text(problem.message);
  return fields;
}

Response respond(std::string text, unsigned status = 200) {
  return {status, "application/json", Body::of(std::move(text += '\n'))};
}

Response respond(const object& fields, unsigned status = 200) {
  return respond(serialize(fields), status);
}

void append_item(std::string& list, const object& item) {
  list += list.ends_with('[') ? "" : ",";
  list += serialize(item);
}

/// A setting as the protocol would have it typed.
std::string word_for(const value& given) {
  if (given.is_string()) {
    return std::string(given.get_string());
  }
  // Some tools write 5 as 5.0, which Boost.JSON would write back as 5E0.
  if (given.is_double()) {
    return fmt::format("{}", given.get_double());
  }
  return given.is_null() ? "default" : serialize(given);
}

}  // namespace

Response error(const Problem& problem) {
  object fields;
  fields["error"] = describe(problem);
  Response response = respond(fields, problem.fault.status);
  response.headers = problem.headers;
  return response;
}

Response routes(std::span<const Route> table) {
  boost::json::array list;
  for (const Route& route : table) {
    object& entry = list.emplace_back(object()).get_object();
    entry["method"] = route.method;
    entry["path"] = route.path;
    boost::json::array& parameters = entry["parameters"].emplace_array();
    for (std::string_view names = route.parameters; !names.empty();) {
      parameters.emplace_back(protocol::take_word(names));
    }
  }
  object fields;
  fields["routes"] = std::move(list);
  return respond(fields);
}

Response server(const Engine& engine, bool read_only) {
  const storage::Queue& queue = engine.queue();
  const std::optional<Problem> obstacle = obstacle_to_puts(engine);
  object fields;
  fields["version"] = HARICOT_VERSION;
  fields["time"] = date(engine, queue.now());
  fields["uptime_ms"] = millis(queue.now() - engine.started());
  fields["read_only"] = read_only;
  fields["refusing_puts"] = obstacle ? describe(*obstacle) : value();
  fields["jobs"] = describe(queue.census());
  fields["bytes"] = queue.census().bytes;
  fields["tubes"] = queue.tube_count();
  fields["connections"] = engine.counts.connections;
  fields["producers"] = engine.counts.producers;
  fields["workers"] = engine.counts.workers;
  fields["max_job_bytes"] = engine.limits().max_job_size;
  fields["binlog_bytes"] =
      engine.log() != nullptr ? value(engine.log()->figures().file_bytes) : value();
  fields["totals"] = describe_totals(queue.totals());
  return respond(fields);
}

Response tube(const storage::Queue& queue, const storage::Tube& tube) {
  return respond(describe(queue, tube));
}

Response settings(const storage::TubeSettings& settings) {
  return respond(describe(settings));
}

Response job(const Engine& engine, const storage::Job& job) {
  return respond(describe(engine, job));
}

Response put(storage::JobId id, bool created) {
  object fields;
  fields["id"] = number(id);
  fields["created"] = created;
  return respond(fields, created ? 201 : 200);
}

Response count(std::uint64_t jobs) {
  object fields;
  fields["count"] = jobs;
  return respond(fields);
}

Page::Page(std::string_view name) : text_(fmt::format(R"({{"{}":[)", name)) {}

void Page::add(const storage::Queue& queue, const storage::Tube& tube) {
  append_item(text_, describe(queue, tube));
}

void Page::add(const Engine& engine, const storage::Job& job) {
  append_item(text_, describe(engine, job));
}

Response Page::finish(const std::optional<std::string>& next) {
  text_ += fmt::format(R"(],"next":{}}})", serialize(text_or_null(next.value_or(""))));
  return respond(std::move(text_));
}

std::optional<Problem> read_settings(std::string_view text, std::vector<Parameter>& settings) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  boost::system::error_code failure;
  const value document = boost::json::parse(text, failure);
  if (failure || !document.is_object()) {
    return Problem{fault::bad_request,
                   fmt::format(R"(the body must be a JSON object, such as {{"max_attempts":5}}{})",
                               failure ? ": " + failure.message() : "")};
  }
  const object known = describe(storage::TubeSettings());
  for (const auto& member : document.get_object()) {
    const std::string name = canonical_name(member.key());
    const value& given = member.value();
    if (!known.contains(name)) {
      return Problem{fault::bad_request,
                     fmt::format("unknown setting '{}'. A tube has: max_attempts backoff jitter "
                                 "max_jobs max_reserved",
                                 name)};
    }
    settings.push_back({name, word_for(given)});
  }
  return std::nullopt;
}

}  // namespace haricot::server::http::json
