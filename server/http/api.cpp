// The handlers for the server, its tubes and its connections.
#include "server/http/api.hpp"

#include <fmt/format.h>

#include "server/http/json.hpp"
#include "server/http/parameters.hpp"
#include "server/http/tube_search.hpp"
#include "server/report/triage_figures.hpp"

namespace haricot::server::http::api {
namespace {

Plan pause_for(const Call& call, std::uint32_t seconds) {
  const auto render = [call](const Result& result) -> Rendered {
    if (is(result, Status::not_found)) {
      return no_tube(call);
    }
    return is(result, Status::paused) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{{.verb = Verb::pause_tube,
                   .may_make_tube = known_tube(call) != nullptr,
                   .delay = seconds,
                   .tube = call.tube},
                  render};
}

Plan pause_all_for(const Call& /*call*/, std::uint32_t seconds) {
  const auto render = [](const Result& result) {
    return is(result, Status::paused) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{{.verb = Verb::pause_all, .delay = seconds}, render};
}

Plan with_length_of_pause(const Call& call, Plan (*pause)(const Call&, std::uint32_t seconds)) {
  const auto text = call.request.parameter("seconds");
  const storage::Millis time =
      text ? protocol::parse_seconds(*text).value_or(storage::Millis(0)) : protocol::longest_wait;
  if (time == storage::Millis(0)) {
    return bad_value("seconds", text.value_or(""),
                     "a time such as 90, 10s or 5m, above 0 and up to 4294967295 seconds");
  }
  // A pause is kept in whole seconds.
  const storage::Seconds whole = std::chrono::ceil<storage::Seconds>(time);
  return pause(call, static_cast<std::uint32_t>(whole.count()));
}

}  // namespace

Plan list_routes(const Call& call) {
  return json::routes(route_table(), call.engine.context().cluster() != nullptr);
}

Plan read_server(const Call& call) {
  return json::server(call.engine, call.guard.read_only(), call.permit.get());
}

Plan pause_all(const Call& call) {
  return with_length_of_pause(call, pause_all_for);
}

Plan resume_all(const Call& call) {
  return pause_all_for(call, 0);
}

// Tubes

Plan list_tubes(const Call& call) {
  TubeSearch::Terms terms{.within = call.own_tubes()};
  const std::string_view sort = call.request.parameter("sort").value_or("name");
  const std::string_view after = call.request.parameter("after").value_or("");
  terms.contains = call.request.parameter("contains").value_or("");
  if (auto problem = read_page_size(call, terms.limit)) {
    return *problem;
  }
  if (auto problem = read_switch(call, "attention", terms.needs_attention)) {
    return *problem;
  }
  if (!terms.sort_by(sort)) {
    return bad_value("sort", sort, TubeSearch::sort_keys);
  }
  if (!terms.start_after(after)) {
    return bad_value("after", after, "the 'next' of a page of tubes");
  }
  return Slices([&engine = call.engine, search = TubeSearch(std::move(terms)),
                 page = json::Page("tubes")]() mutable -> Slice {
    const storage::Queue& queue = engine.queue();
    if (!search.run(queue)) {
      return Pending::unfinished;
    }
    for (std::size_t i = 0; i < items_per_turn; ++i) {
      const storage::Tube* tube = search.take(queue);
      if (tube == nullptr) {
        return page.finish(search.next());
      }
      page.add(engine, *tube);
    }
    return Pending::unfinished;
  });
}

Plan read_tube(const Call& call) {
  const storage::Tube* tube = known_tube(call);
  return tube != nullptr ? Answer(json::tube(call.engine, *tube)) : no_tube(call);
}

Plan list_lanes(const Call& call) {
  std::size_t limit = 0;
  if (auto problem = read_page_size(call, limit)) {
    return *problem;
  }
  const storage::Tube* tube = known_tube(call);
  return tube != nullptr ? Answer(json::lanes(call.engine, *tube, limit)) : no_tube(call);
}

Plan pause_tube(const Call& call) {
  return with_length_of_pause(call, pause_for);
}

Plan resume_tube(const Call& call) {
  return pause_for(call, 0);
}

Plan read_trend(const Call& call) {
  const std::string_view span = call.request.parameter("span").value_or("hour");
  const bool is_day = protocol::is_word(span, "day");
  if (!is_day && !protocol::is_word(span, "hour")) {
    return bad_value("span", span, "hour or day");
  }
  if (!call.tube.empty() && known_tube(call) == nullptr) {
    return no_tube(call);
  }
  Trends& trends = call.engine.trends();
  const Trends::Series series = call.tube.empty() && !call.own_tubes().is_all()
                                    ? trends.sum_over(call.engine.queue(), call.own_tubes())
                                    : trends.series_of(call.engine.queue(), call.tube);
  return json::trend(call.engine, is_day ? series.day : series.hour,
                     is_day ? Trends::day : Trends::hour);
}

// Connections

Plan list_connections(const Call& call) {
  Command command{.verb = Verb::list_connections};
  std::size_t limit = 0;
  bool only_workers = false;
  auto problem = read_page_size(call, limit);
  problem = problem ? problem : read_switch(call, "workers", only_workers);
  problem = problem ? problem : read_options(call.request.query, command);
  if (problem) {
    return *problem;
  }
  const storage::ClientId after{command.options->after};
  return json::connections(
      call.engine, server::list_connections(call.engine.queue(), after, limit, only_workers));
}

Plan close_connection(const Call& call) {
  const auto render = [call](const Result& result) -> Rendered {
    if (is(result, Status::not_found)) {
      return Problem{fault::not_found, fmt::format("there is no connection {}", number(call.id))};
    }
    return is(result, Status::closed) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{{.verb = Verb::close_connection, .id = number(call.id)}, render};
}

}  // namespace haricot::server::http::api
