// The handlers for the settings of tubes and patterns.
#include "server/http/json.hpp"
#include "server/http/parameters.hpp"

namespace haricot::server::http::api {

Plan read_settings(const Call& call) {
  return json::origins(call.engine.queue().tubes(), call.tube);
}

Plan configure_tube(const Call& call) {
  std::vector<Parameter> settings;
  Command command{.verb = Verb::configure_tube, .tube = call.tube};
  auto problem = json::read_settings(call.request.body, settings);
  problem = problem ? problem : read_options(settings, command);
  if (problem) {
    return *problem;
  }
  const auto render = [call](const Result& result) {
    return is(result, Status::configured)
               ? Rendered(json::settings(*call.engine.queue().tubes().stored(call.tube).settings))
               : std::nullopt;
  };
  return Mutation{std::move(command), render};
}

Plan list_patterns(const Call& call) {
  std::size_t limit = 0;
  if (auto problem = read_page_size(call, limit)) {
    return *problem;
  }
  const std::string after(call.request.parameter("after").value_or(""));
  if (!after.empty() && !protocol::is_pattern(after)) {
    return bad_value("after", after, "the 'next' of a page of patterns");
  }
  return json::patterns(
      server::list_patterns(call.engine.queue().tubes(), call.own_tubes(), after, limit));
}

}  // namespace haricot::server::http::api
