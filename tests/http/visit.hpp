// An HTTP client without a socket.
#pragma once

#include "server/http/json.hpp"
#include "tests/server/transcript.hpp"

namespace haricot::server::http {

/// One request, from its head to its answer.
class Visit {
 public:
  /// `line` is a method and a target. The target is below /api/v1 unless it starts with a slash.
  Visit(Engine& engine, const Guard& guard, std::string_view line, std::string body = "")
      : call_{engine, guard, request_} {
    request_.method = protocol::take_until(line, ' ');
    request_.body = std::move(body);
    request_.authorization = "Bearer secret";
    const std::string target = (line.starts_with('/') ? "" : "/api/v1/") + std::string(line);
    std::string_view query = std::string_view(target).substr(1);
    for (std::string_view path = protocol::take_until(query, '?'); !path.empty();) {
      request_.path.emplace_back(protocol::take_until(path, '/'));
    }
    while (!query.empty()) {
      std::string_view value = protocol::take_until(query, '&');
      const std::string name = canonical_name(protocol::take_until(value, '='));
      request_.query.push_back({name, std::string(value)});
    }
    const auto admission = admit(call_);
    if (const Problem* problem = std::get_if<Problem>(&admission)) {
      start(*problem, Dependence::none);
    } else {
      const Route& route = *std::get<const Route*>(admission);
      start(plan_for(route, call_), route.dependence);
    }
  }

  void start(Plan plan, Dependence dependence) {
    outcome_ = "waiting";
    exchange_
        .emplace(call_.engine, std::move(plan), dependence, std::bind_front(&Visit::deliver, this))
        .proceed();
  }

  /// The status and the body, or "waiting", or "closed".
  std::string outcome() const {
    run_turns(call_.engine);
    return outcome_;
  }

  /// Of the response, as lines.
  const std::string& headers() const { return headers_; }
  bool wind_up() { return exchange_.value().wind_up(); }

 private:
  void deliver(std::optional<Answer> answer) {
    if (!answer) {
      outcome_ = "closed";
      return;
    }
    const Response response = json::response_for(std::move(*answer));
    headers_ = "Content-Type: " + response.content_type;
    for (const Header& header : response.headers) {
      headers_ += "\n" + header.name + ": " + header.value;
    }
    outcome_ = std::to_string(response.status) + " ";
    for (std::string_view slice = response.body.next(); !slice.empty();
         slice = response.body.next()) {
      outcome_ += slice;
    }
  }

  Request request_;
  Call call_;
  std::optional<Exchange> exchange_;
  std::string outcome_;
  std::string headers_;
};

}  // namespace haricot::server::http
