#include "server/http/json.hpp"

#include <ctime>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/ranges.h>

#include "protocol/words.hpp"
#include "server/report/figures.hpp"
#include "storage/overloaded.hpp"

namespace haricot::server::http::json {
namespace {

using boost::json::object;
using boost::json::value;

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

value text_or_null(std::string_view bytes) {
  return bytes.empty() ? value() : as_text(bytes);
}

std::int64_t millis(storage::Duration time) {
  return std::max(time, storage::Duration(0)) / storage::Millis(1);
}

/// RFC 3339, in UTC.
value date(figure::Date time) {
  const std::int64_t wall = millis(storage::Duration(time.wall));
  const std::time_t seconds = wall / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return as_text(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900,
                             parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
                             parts.tm_sec, wall % 1000));
}

value value_of(const figure::Value& figure) {
  return std::visit(storage::Overloaded{
                        [](std::uint64_t number) { return value(number); },
                        [](storage::Duration time) { return value(millis(time)); },
                        [](figure::Date time) { return date(time); },
                        [](const figure::Text& text) { return text_or_null(text.text); },
                        [](figure::Switch it) { return value(it.is_on); },
                        [](const auto& /*nothing to show*/) { return value(); },
                    },
                    figure);
}

template <class Subject>
object describe(std::span<const Figure<Subject>> table, const Subject& subject) {
  object fields(table.size());
  for (const Figure<Subject>& row : table) {
    std::string_view inner = row.json;
    const std::string_view key = protocol::take_until(inner, '.');
    if (!inner.empty()) {
      fields.emplace(key, object()).first->value().as_object()[inner] = value_of(row.read(subject));
    } else if (!key.empty()) {
      fields[key] = value_of(row.read(subject));
    }
  }
  return fields;
}

template <class Subject>
boost::json::array describe_each(std::span<const Figure<Subject>> table,
                                 const std::vector<Subject>& subjects) {
  boost::json::array list;
  for (const Subject& subject : subjects) {
    list.emplace_back(describe(table, subject));
  }
  return list;
}

/// A visitor for the table of settings.
auto add_settings_to(object& fields) {
  return [&fields](const protocol::Setting& setting, const auto& member) {
    if (member || setting.always_reported) {
      fields[json_name(setting)] = member ? value_of(figure::of_setting(*member)) : value();
    }
  };
}

object describe(const storage::RetryRule& rule) {
  object fields;
  protocol::for_each_rule_setting(add_settings_to(fields), rule);
  return fields;
}

object describe(const storage::TubeSettings& settings) {
  object fields;
  protocol::for_each_setting(add_settings_to(fields), settings);
  return fields;
}

object describe(const Engine& engine, const storage::Tube& tube) {
  object fields = describe(tube_figures(), TubeFacts::with_history(engine.queue(), tube));
  fields["settings"] = describe(tube.settings);
  fields["mark"] = engine.context().marks().issue();
  return fields;
}

object describe_failure(const JobFacts& facts) {
  object fields;
  fields["cause"] = name_of(facts.status.failure);
  fields["at"] = date({facts.source.clock().to_wall(facts.status.failed_at)});
  fields["error_bytes"] = facts.job.error().size();
  fields["error_preview"] = as_text(facts.job.error(), preview_size);
  return fields;
}

object describe(const Engine& engine, const storage::Job& job) {
  const JobFacts facts(engine, job);
  object fields = describe(job_figures(), facts);
  fields["body_preview"] = as_text(job.body(), preview_size);
  fields["body_lost"] = job.body_is_lost();
  fields["rule"] = job.rule() != nullptr ? describe(*job.rule()) : value();
  fields["failure"] =
      facts.status.failure != storage::Failure::none ? describe_failure(facts) : value();
  fields["mark"] = engine.context().marks().issue();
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

Response response_for(Answer answer) {
  const Problem* problem = std::get_if<Problem>(&answer);
  return problem != nullptr ? error(*problem) : std::get<Response>(std::move(answer));
}

Response routes(std::span<const Route> table, bool clustered) {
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
  fields["clustered"] = clustered;
  return respond(fields);
}

Response cluster(const ClusterStatus& cluster) {
  object fields = describe(cluster_figures(), cluster);
  fields["nodes"] = describe_each(node_figures(), cluster.nodes);
  fields["etcd"] = describe_each(etcd_figures(), cluster.etcd);
  return respond(fields);
}

Response server(const Engine& engine, bool read_only) {
  const std::optional<Refusal> obstacle = engine.obstacle_to_puts();
  object fields = describe(server_figures(), ServerFacts(engine));
  fields["read_only"] = read_only;
  fields["restoring"] = engine.queue().suspension().restoring();
  fields["refusing_puts"] = obstacle ? describe(problem_of(*obstacle)) : value();
  return respond(fields);
}

Response tube(const Engine& engine, const storage::Tube& tube) {
  return respond(describe(engine, tube));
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

Response started(std::uint64_t id) {
  object fields;
  fields["id"] = id;
  return respond(fields, 201);
}

Response count(std::uint64_t jobs) {
  object fields;
  fields["count"] = jobs;
  return respond(fields);
}

Page::Page(std::string_view name) : text_(fmt::format(R"({{"{}":[)", name)) {}

void Page::add(const Engine& engine, const storage::Tube& tube) {
  append_item(text_, describe(engine, tube));
}

void Page::add(const Engine& engine, const storage::Job& job) {
  append_item(text_, describe(engine, job));
}

Response Page::finish(const std::optional<std::string>& next) {
  text_ += fmt::format(R"(],"next":{}}})", serialize(text_or_null(next.value_or(""))));
  return respond(std::move(text_));
}

std::optional<Problem> read_settings(std::string_view text, std::vector<Parameter>& settings) {
  boost::system::error_code failure;
  const value document = boost::json::parse(protocol::without_byte_order_mark(text), failure);
  if (failure || !document.is_object()) {
    return Problem{fault::bad_request,
                   fmt::format(R"(the body must be a JSON object, such as {{"max_attempts":5}}{})",
                               failure ? ": " + failure.message() : "")};
  }
  std::vector<std::string> known;
  protocol::for_each_setting([&](const auto& setting) { known.push_back(json_name(setting)); });
  for (const auto& member : document.get_object()) {
    const std::string name = canonical_name(member.key());
    const value& given = member.value();
    if (std::ranges::count(known, name) == 0) {
      return Problem{fault::bad_request, fmt::format("unknown setting '{}'. A tube has: {}", name,
                                                     fmt::join(known, " "))};
    }
    settings.push_back({name, word_for(given)});
  }
  return std::nullopt;
}

}  // namespace haricot::server::http::json
