#include "server/http/json.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>

#include "protocol/words.hpp"
#include "server/http/json_values.hpp"

namespace haricot::server::http::json {
namespace {

object describe_tube(const Engine& engine, const storage::Tube& tube) {
  const TubeFacts facts = TubeFacts::with_earlier(engine.queue(), tube);
  object fields = describe(tube_figures(), facts);
  fields["attention"] = array_of(facts.attention());
  fields["settings"] = describe(engine.queue().tubes().settings_for(tube.name));
  fields["mark"] = engine.context().marks().issue();
  return fields;
}

object describe_problem(const Problem& problem) {
  object fields;
  fields["code"] = problem.fault.code;
  fields["message"] = as_text(problem.message);
  if (!problem.parameter.empty()) {
    fields["parameter"] = as_text(problem.parameter);
  }
  if (!problem.expected.empty()) {
    fields["expected"] = problem.expected;
  }
  return fields;
}

object describe_rights(const Rights& rights) {
  object fields;
  fields["rule"] = as_text(rights.rule);
  fields["may"] = array_of(names_of(rights.may));
  fields["tubes"] = array_of(rights.tubes.entries());
  return fields;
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
  fields["error"] = describe_problem(problem);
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
    const std::string all = route.all_parameters();
    for (std::string_view names = all; !names.empty();) {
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

Response server(const Engine& engine, bool read_only, const Permit* permit) {
  const std::optional<Refusal> obstacle = engine.obstacle_to_puts();
  object fields = describe(server_figures(), ServerFacts(engine, tubes_of(permit)));
  fields["read_only"] = read_only;
  fields["restoring"] = engine.queue().suspension().restoring();
  fields["refusing_puts"] = obstacle ? describe_problem(problem_of(*obstacle)) : value();
  fields["rights"] = permit != nullptr ? describe_rights(*permit->rights) : value();
  return respond(fields);
}

Response tube(const Engine& engine, const storage::Tube& tube) {
  return respond(describe_tube(engine, tube));
}

Response settings(const storage::TubeSettings& settings) {
  return respond(describe(settings));
}

Response origins(const storage::Tubes& tubes, std::string_view name) {
  object fields;
  fields["own"] = describe(*tubes.stored(name).settings);
  fields["in_effect"] = describe(tubes.settings_for(name));
  object& from = fields["from"].emplace_object();
  for (const GivenSetting& given : origins_of_settings(tubes, name)) {
    from[json_name(given.setting)] = given.from;
  }
  return respond(fields);
}

Response patterns(const PatternPage& page) {
  boost::json::array list;
  for (const storage::Pattern* pattern : page.patterns) {
    object& entry = list.emplace_back(object()).get_object();
    entry["pattern"] = pattern->name;
    entry["settings"] = describe(pattern->settings);
  }
  object fields;
  fields["patterns"] = std::move(list);
  fields["next"] = text_or_null(page.next);
  return respond(fields);
}

Response lanes(const Engine& engine, const storage::Tube& tube, std::size_t limit) {
  object fields;
  fields["count"] = tube.lane_count();
  fields["lanes"] =
      describe_each(lane_figures(), TubeFacts{engine.queue(), tube}.largest_lanes(limit));
  return respond(fields);
}

Response trend(Engine& engine, std::span<const Trends::Sample> samples, const Trends::Span& span) {
  object fields;
  fields["step_ms"] = value_of(span.step);
  fields["end_at"] =
      samples.empty()
          ? value()
          : value_of(figure::Date{engine.clock().to_wall(engine.trends().end_of(span))});
  for (std::size_t i = 0; i < Trends::figure_names.size(); ++i) {
    boost::json::array& values = fields[Trends::figure_names[i]].emplace_array();
    for (const Trends::Sample& sample : samples) {
      values.emplace_back(sample[i]);
    }
  }
  return respond(fields);
}

Response connections(const Engine& engine, const ConnectionPage& page) {
  boost::json::array list;
  for (const storage::Client* client : page.clients) {
    object entry = describe(connection_figures(), {engine, *client});
    entry["watched"] = array_of(watched_by(*client));
    entry["held"] = array_of(held_by(*client));
    list.emplace_back(std::move(entry));
  }
  object fields;
  fields["connections"] = std::move(list);
  fields["next"] = text_or_null(page.next);
  return respond(fields);
}

Response put(result::Number job) {
  const bool created = job.status == protocol::Status::inserted;
  object fields;
  fields["id"] = job.value;
  fields["created"] = created;
  if (job.status == protocol::Status::replaced) {
    fields["replaced"] = true;
  }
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
  append_item(text_, describe_tube(engine, tube));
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
