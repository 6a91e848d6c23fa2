#include "server/http/routes.hpp"

#include <fmt/ranges.h>

#include "server/commands/rights.hpp"
#include "server/http/assets.hpp"
#include "server/http/metrics.hpp"
#include "server/http/parameters.hpp"
#include "server/http/settings_script.hpp"

namespace haricot::server::http {
namespace {

constexpr const char* plain_text = "text/plain; charset=utf-8";

Plan health(const Call& /*call*/) {
  return Response{200, plain_text, Body::view("ok\n")};
}

std::optional<Problem> why_not_ready(const Engine& engine) {
  std::optional<Refusal> obstacle;
  if (const Cluster* cluster = engine.context().cluster()) {
    const ClusterStatus status = cluster->status();
    if (status.leader.empty()) {
      return Problem{fault::no_leader, "this node hears from no leader. See GET /api/v1/cluster"};
    }
    obstacle = status.obstacle;
  } else {
    obstacle = engine.obstacle_to_puts();
  }
  return obstacle ? std::optional(problem_of(*obstacle)) : std::nullopt;
}

Plan readiness(const Call& call) {
  if (const std::optional<Problem> problem = why_not_ready(call.engine)) {
    return Response{503, plain_text,
                    Body::of(fmt::format("{}: {}\n", problem->fault.code, problem->message))};
  }
  return health(call);
}

Response exposition(Body body) {
  return {200, "text/plain; version=0.0.4; charset=utf-8", std::move(body)};
}

/// Monitoring needs a node's own metrics most when there is no leader, so a node that knows of
/// none gives them at once.
Plan metrics_of_node(const Call& call) {
  const auto conclude = [call](std::optional<Response> queue) -> Answer {
    if (queue && queue->status != 200) {
      return std::move(*queue);
    }
    return exposition(
        scrape_node(call.engine, call.cluster_status(), queue ? std::move(queue->body) : Body()));
  };
  if (call.engine.context().cluster()->status().leader.empty()) {
    return conclude(std::nullopt);
  }
  return Forwarding{envelope::pack(call.request, call.guard.read_only(), call.permit.get()),
                    conclude};
}

Plan metrics(const Call& call) {
  const std::string_view tubes = call.request.parameter("tubes").value_or("true");
  const bool with_tubes = protocol::is_word(tubes, "true");
  if (!with_tubes && !protocol::is_word(tubes, "false")) {
    return bad_value("tubes", tubes, "true or false");
  }
  if (call.engine.remote() != nullptr) {
    return metrics_of_node(call);
  }
  return exposition(scrape(call.engine, with_tubes, call.own_tubes()));
}

Plan dashboard(const Call& call) {
  const std::string_view name = call.name.empty() ? "index.html" : call.name;
  if (const Asset& script = settings_script(); script.name == name) {
    return Response{200, std::string(script.content_type), Body::view(script.bytes)};
  }
  for (const Asset& asset : assets()) {
    if (asset.name == name) {
      return Response{200, std::string(asset.content_type), Body::view(asset.bytes)};
    }
  }
  return Problem{fault::not_found, "the dashboard has no such file"};
}

using protocol::Verb;

constexpr Clearance anyone = Clearance::open;
constexpr Clearance looks = Clearance::look;
constexpr Clearance changes = Clearance::change;
constexpr Dependence at_once = Dependence::none;
constexpr Dependence gated = Dependence::committed;
constexpr Place node = Place::node;
constexpr Place leader = Place::leader;
constexpr bool selecting = true;

// clang-format off
constexpr auto routes = std::to_array<Route>({
    {"GET", "/", anyone, at_once, node, Verb::help, dashboard},
    {"GET", "/assets/{file}", anyone, at_once, node, Verb::help, dashboard},
    {"GET", "/healthz", anyone, at_once, node, Verb::help, health},
    {"GET", "/readyz", anyone, at_once, node, Verb::help, readiness},
    {"GET", "/metrics", looks, at_once, node, Verb::stats, metrics, "tubes"},
    {"GET", "/api/v1", looks, at_once, node, Verb::help, api::list_routes},
    {"GET", "/api/v1/server", looks, at_once, leader, Verb::stats, api::read_server},
    {"POST", "/api/v1/server/pause", changes, gated, leader, Verb::pause_all, api::pause_all,
     "seconds"},
    {"POST", "/api/v1/server/resume", changes, gated, leader, Verb::pause_all, api::resume_all},
    {"GET", "/api/v1/server/trend", looks, at_once, leader, Verb::stats, api::read_trend, "span"},
    {"GET", "/api/v1/tubes", looks, gated, leader, Verb::list_tubes, api::list_tubes,
     "contains attention sort after limit"},
    {"GET", "/api/v1/tubes/{tube}", looks, gated, leader, Verb::stats_tube, api::read_tube},
    {"GET", "/api/v1/tubes/{tube}/settings", looks, gated, leader, Verb::show_settings,
     api::read_settings},
    {"PATCH", "/api/v1/tubes/{tube}/settings", changes, gated, leader, Verb::configure_tube,
     api::configure_tube, "", Payload::json},
    {"POST", "/api/v1/tubes/{tube}/pause", changes, gated, leader, Verb::pause_tube,
     api::pause_tube, "seconds"},
    {"POST", "/api/v1/tubes/{tube}/resume", changes, gated, leader, Verb::pause_tube,
     api::resume_tube},
    {"GET", "/api/v1/tubes/{tube}/lanes", looks, gated, leader, Verb::list_lanes, api::list_lanes,
     "limit"},
    {"GET", "/api/v1/tubes/{tube}/trend", looks, at_once, leader, Verb::stats_tube,
     api::read_trend, "span"},
    {"POST", "/api/v1/tubes/{tube}/kick", changes, gated, leader, Verb::kick_tube, api::kick_tube,
     "state limit mark", Payload::none, selecting},
    {"POST", "/api/v1/tubes/{tube}/flush", changes, gated, leader, Verb::flush_tube,
     api::flush_tube, "state older_than limit mark", Payload::none, selecting},
    {"POST", "/api/v1/tubes/{tube}/move", changes, gated, leader, Verb::move_jobs, api::move_jobs,
     "state to older_than limit mark", Payload::none, selecting},
    {"POST", "/api/v1/tubes/{tube}/set", changes, gated, leader, Verb::set_jobs, api::set_jobs,
     "state pri older_than limit mark", Payload::none, selecting},
    {"POST", "/api/v1/tubes/{tube}/rerun", changes, gated, leader, Verb::rerun_jobs,
     api::rerun_jobs, "older_than limit mark", Payload::none, selecting},
    {"GET", "/api/v1/tubes/{tube}/count", looks, gated, leader, Verb::count_jobs, api::count_jobs,
     "state group_by limit older_than mark", Payload::none, selecting},
    {"GET", "/api/v1/tubes/{tube}/jobs", looks, gated, leader, Verb::find_jobs, api::list_jobs,
     "state after limit older_than mark", Payload::none, selecting},
    {"POST", "/api/v1/tubes/{tube}/jobs", changes, gated, leader, Verb::put_with, api::put_job,
     "pri delay ttr key lane max_attempts backoff jitter ttl on_duplicate group wait_for",
     Payload::job},
    {"GET", "/api/v1/tubes/{tube}/keys", looks, gated, leader, Verb::list_keys, api::list_keys,
     "after limit"},
    {"DELETE", "/api/v1/tubes/{tube}/keys", changes, gated, leader, Verb::free_key, api::free_key,
     "key"},
    {"GET", "/api/v1/patterns", looks, gated, leader, Verb::list_patterns, api::list_patterns,
     "after limit"},
    {"GET", "/api/v1/jobs/{id}", looks, gated, leader, Verb::show_job, api::read_job},
    {"DELETE", "/api/v1/jobs/{id}", changes, gated, leader, Verb::delete_job, api::delete_job,
     "state mark force"},
    {"GET", "/api/v1/jobs/{id}/body", looks, gated, leader, Verb::peek, api::read_body, "limit"},
    {"GET", "/api/v1/jobs/{id}/error", looks, gated, leader, Verb::peek_error, api::read_error},
    {"POST", "/api/v1/jobs/{id}/retry", changes, gated, leader, Verb::kick_job, api::retry_job,
     "state mark"},
    {"PUT", "/api/v1/jobs/{id}/body", changes, gated, leader, Verb::edit_job, api::edit_job,
     "state mark", Payload::job},
    {"POST", "/api/v1/jobs/{id}/move", changes, gated, leader, Verb::move_job, api::move_job,
     "to state mark"},
    {"POST", "/api/v1/jobs/{id}/set", changes, gated, leader, Verb::set_job, api::set_job,
     "pri state mark"},
    {"POST", "/api/v1/jobs/{id}/release", changes, gated, leader, Verb::force_release,
     api::release_job},
    {"POST", "/api/v1/jobs/{id}/report", changes, gated, leader, Verb::report, api::report_job,
     "tube retried ran", Payload::piece},
    {"GET", "/api/v1/history/{id}", looks, gated, leader, Verb::show_job, api::read_finished},
    {"GET", "/api/v1/history/{id}/body", looks, gated, leader, Verb::peek_finished,
     api::read_finished_body, "limit"},
    {"GET", "/api/v1/history/{id}/error", looks, gated, leader, Verb::show_job,
     api::read_finished_error},
    {"POST", "/api/v1/history/{id}/rerun", changes, gated, leader, Verb::rerun_job, api::rerun_job,
     "once"},
    {"GET", "/api/v1/schedules", looks, gated, leader, Verb::list_schedules, api::list_schedules,
     "after limit"},
    {"GET", "/api/v1/schedules/{schedule}", looks, gated, leader, Verb::show_schedule,
     api::read_schedule},
    {"PUT", "/api/v1/schedules/{schedule}", changes, gated, leader, Verb::add_schedule,
     api::put_schedule, "cron tz every tube missed overlap paused "
     "pri delay ttr key lane max_attempts backoff jitter ttl on_duplicate group wait_for",
     Payload::job},
    {"DELETE", "/api/v1/schedules/{schedule}", changes, gated, leader, Verb::remove_schedule,
     api::remove_schedule},
    {"GET", "/api/v1/schedules/{schedule}/body", looks, gated, leader, Verb::peek_schedule,
     api::read_schedule_body},
    {"POST", "/api/v1/schedules/{schedule}/pause", changes, gated, leader, Verb::pause_schedule,
     api::pause_schedule},
    {"POST", "/api/v1/schedules/{schedule}/resume", changes, gated, leader, Verb::resume_schedule,
     api::resume_schedule},
    {"POST", "/api/v1/schedules/{schedule}/run", changes, gated, leader, Verb::run_schedule,
     api::run_schedule},
    {"GET", "/api/v1/groups", looks, gated, leader, Verb::list_groups, api::list_groups,
     "after limit"},
    {"GET", "/api/v1/groups/{group}", looks, gated, leader, Verb::show_group, api::read_group,
     "limit"},
    {"GET", "/api/v1/connections", looks, at_once, leader, Verb::list_connections,
     api::list_connections, "workers after limit"},
    {"DELETE", "/api/v1/connections/{id}", changes, gated, leader, Verb::close_connection,
     api::close_connection},
    {"POST", "/api/v1/backups", changes, gated, leader, Verb::backup_begin, api::begin_backup},
    {"GET", "/api/v1/backups/{id}", looks, gated, leader, Verb::backup_read, api::read_backup,
     "offset"},
    {"DELETE", "/api/v1/backups/{id}", changes, gated, leader, Verb::backup_end, api::end_backup},
    {"POST", "/api/v1/restores", changes, gated, leader, Verb::restore_begin, api::begin_restore},
    {"DELETE", "/api/v1/restores", changes, gated, leader, Verb::restore_abandon,
     api::abandon_restore},
    {"POST", "/api/v1/restores/{id}", changes, gated, leader, Verb::restore_write,
     api::write_restore, "offset", Payload::piece},
    {"POST", "/api/v1/restores/{id}/end", changes, gated, leader, Verb::restore_end,
     api::end_restore},
    {"GET", "/api/v1/cluster", looks, at_once, node, Verb::stats_cluster, api::read_cluster},
    {"POST", "/api/v1/cluster/step-down", changes, gated, leader, Verb::step_down, api::step_down},
});
// clang-format on

static_assert(std::ranges::all_of(routes,
                                  [](const Route& route) {
                                    return (route.method == "GET") != (route.clearance == changes);
                                  }),
              "GET changes nothing, and all else is guarded as a change");

/// The segment that varies, or the empty one if the path fits a pattern that has none.
std::optional<std::string_view> match(std::string_view pattern, std::span<const std::string> path) {
  std::string_view variable;
  pattern.remove_prefix(1);
  for (const std::string& segment : path) {
    const std::string_view expected = protocol::take_until(pattern, '/');
    if (expected.starts_with('{')) {
      variable = segment;
    } else if (expected.empty() || expected != segment) {
      return std::nullopt;
    }
  }
  return pattern.empty() ? std::optional(variable) : std::nullopt;
}

constexpr std::string_view like_a_tube = "up to 200 letters, digits and -+/;.$_(), not - first";

std::optional<Problem> bind_tube(const Route& route, std::string_view tube, Call& call) {
  call.tube = tube;
  const protocol::Field field = protocol::row_of(route.like).fields[0];
  const bool is_good = field == protocol::Field::pattern
                           ? protocol::is_tube_or_pattern(tube)
                           : protocol::is_tube_name(tube) ||
                                 (field == protocol::Field::tubes && tube == protocol::all_tubes);
  return is_good ? std::nullopt : std::optional(bad_value("tube", tube, like_a_tube));
}

std::optional<Problem> bind(const Route& route, std::string_view variable, Call& call) {
  const auto has = [&](std::string_view segment) {
    return route.path.find(segment) != std::string_view::npos;
  };
  // Clients resolve the segments "." and ".." away, and both are good names.
  const std::string_view name = variable.substr(variable.starts_with('~') ? 1 : 0);
  if (has("{tube}")) {
    return bind_tube(route, name, call);
  }
  if (has("{id}")) {
    const auto id = protocol::parse_number<std::uint64_t>(variable);
    call.id = storage::JobId{id.value_or(0)};
    return id ? std::nullopt : std::optional(bad_value("id", variable, "a whole number"));
  }
  call.name = has("{file}") ? variable : name;
  if (has("{schedule}") && !protocol::is_tube_name(name)) {
    return bad_value("schedule", name, like_a_tube);
  }
  if (has("{group}") && !protocol::is_key(name)) {
    return bad_value("group", name, "up to 200 printable ASCII bytes");
  }
  if (route.like == Verb::add_schedule) {
    const auto tube = call.request.parameter("tube");
    return bind_tube(route, tube.value_or(storage::default_tube_name), call);
  }
  return std::nullopt;
}

/// A mistyped `older_than` must not go unnoticed, and flush everything.
std::optional<Problem> check_parameters(const Route& route, std::span<const Parameter> query) {
  const std::string names = route.all_parameters();
  const std::string known = fmt::format(" {} ", names);
  for (const Parameter& each : query) {
    if (each.name.empty() || each.name.find(' ') != std::string::npos ||
        known.find(" " + each.name + " ") == std::string::npos) {
      return Problem{fault::bad_request, fmt::format("unknown parameter '{}'. This route takes: {}",
                                                     each.name, names.empty() ? "none" : names)};
    }
    if (each.name != "where" && std::ranges::count(query, each.name, &Parameter::name) > 1) {
      return Problem{fault::bad_request, fmt::format("{} is given more than once", each.name)};
    }
  }
  return std::nullopt;
}

std::optional<Problem> let_in(Call& call, Clearance needed) {
  std::optional<Problem> problem = call.guard.check(call.request, needed, call.permit);
  if (problem && problem->fault.code == fault::unauthorized.code && call.guard.has_rules()) {
    call.engine.context().warn(
        Warning::stranger, fmt::format("refused an HTTP request from {}: no access rule matches it",
                                       call.request.identify().description()));
  }
  return problem;
}

// A job that is hidden and one that does not exist must be answered in the same words. A report's
// handler sees to that itself, since it may be on a job that has gone.
std::optional<Problem> check_route_rights(const Route& route, const Call& call) {
  const storage::Queue& queue = call.engine.queue();
  const protocol::Command command{
      .verb = route.like, .id = number(call.id), .tube = call.tube, .name = call.name};
  const protocol::Need::On subject = protocol::row_of(route.like).need.on;
  const bool is_for_job = subject == protocol::Need::On::job;
  if (route.like == Verb::report) {
    return std::nullopt;
  }
  if (is_for_job && !queue.find_job(call.id) && !queue.history().find(call.id)) {
    return api::no_job(call);
  }
  const std::optional<Denial> denial =
      check_rights(command, *call.permit, {}, call.engine.context());
  if (denial && denial->is_hidden) {
    if (subject == protocol::Need::On::schedule) {
      return api::no_schedule(call);
    }
    return is_for_job ? api::no_job(call) : api::no_tube(call);
  }
  return denial ? std::optional(Problem{fault::forbidden, denial->reason}) : std::nullopt;
}

/// For the log. Of the bodies, only settings belong there.
std::string line_of(const Route& route, const Request& request) {
  std::string line = fmt::format("{} /{}", request.method, fmt::join(request.path, "/"));
  for (const Parameter& each : request.query) {
    line +=
        fmt::format("{}{}={}", &each == request.query.data() ? '?' : '&', each.name, each.value);
  }
  return route.payload == Payload::json ? line + ' ' + request.body : line;
}

Problem no_route(const std::string& other_methods) {
  if (other_methods.empty()) {
    return {fault::not_found,
            "there is no such route. GET /api/v1 lists them. Write a / in a tube's name as %2F"};
  }
  return {
      fault::method_not_allowed, "this path takes " + other_methods, {{"Allow", other_methods}}};
}

}  // namespace

ClusterStatus Call::cluster_status() const {
  ClusterStatus status = engine.context().cluster()->status();
  if (permit && !permit->allows(row_of(Verb::stats_etcd).need.rights, protocol::all_tubes)) {
    status.etcd.clear();
  }
  return status;
}

std::string Route::all_parameters() const {
  return std::string(parameters) +
         (selects ? " contains error where label reason cause outcome rerun" : "");
}

std::span<const Route> route_table() {
  return routes;
}

std::variant<const Route*, Problem> admit(Call& call) {
  const Request& request = call.request;
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::string other_methods;
  for (const Route& route : routes) {
    const auto variable = match(route.path, request.path);
    if (variable && route.method == method) {
      auto problem = let_in(call, route.clearance);
      problem = problem ? problem : bind(route, *variable, call);
      // Probes and shared links pick up parameters of their own.
      if (!problem && route.clearance != anyone) {
        problem = check_parameters(route, request.query);
      }
      if (problem) {
        return *problem;
      }
      return &route;
    }
    if (variable) {
      other_methods += other_methods.empty() ? "" : ", ";
      other_methods += route.method == "GET" ? "GET, HEAD" : route.method;
    }
  }
  return let_in(call, looks).value_or(no_route(other_methods));
}

Plan plan_here(const Route& route, const Call& call) {
  if (!call.permit) {
    return route.handler(call);
  }
  if (std::optional<Problem> problem = check_route_rights(route, call)) {
    return *problem;
  }
  Plan plan = route.handler(call);
  if (Mutation* mutation = std::get_if<Mutation>(&plan)) {
    mutation->permit = call.permit;
    mutation->line = line_of(route, call.request);
  }
  return plan;
}

Plan plan_for(const Route& route, const Call& call) {
  if (route.place == Place::node || call.engine.remote() == nullptr) {
    return plan_here(route, call);
  }
  const auto conclude = [&route](std::optional<Response> response) -> std::optional<Answer> {
    if (response) {
      return std::move(*response);
    }
    // The change may have been made, so any answer might be false.
    if (route.clearance == changes) {
      return std::nullopt;
    }
    return Problem{fault::no_leader, "no leader has answered. See GET /api/v1/cluster"};
  };
  return Forwarding{envelope::pack(call.request, call.guard.read_only(), call.permit.get()),
                    conclude};
}

std::string canonical_name(std::string_view name) {
  std::string canonical(name);
  std::ranges::transform(name, canonical.begin(),
                         [](char c) { return c == '-' ? '_' : protocol::to_lower(c); });
  return canonical;
}

}  // namespace haricot::server::http
