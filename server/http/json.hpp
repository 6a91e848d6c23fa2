// The JSON of /api/v1, as docs/openapi.yaml describes it. Only json.cpp needs Boost.JSON.
#pragma once

#include "server/http/routes.hpp"

namespace haricot::server::http::json {

Response error(const Problem& problem);
/// The answer's response, or its problem as an error.
Response response_for(Answer answer);
Response routes(std::span<const Route> table, bool clustered);
Response cluster(const ClusterStatus& cluster);
Response server(const Engine& engine, bool read_only);
Response tube(const Engine& engine, const storage::Tube& tube);
Response settings(const storage::TubeSettings& settings);
Response job(const Engine& engine, const storage::Job& job);
Response put(storage::JobId id, bool created);
Response count(std::uint64_t jobs);
/// For a backup or a restore.
Response started(std::uint64_t id);

/// A list that is written over several turns.
class Page {
 public:
  explicit Page(std::string_view name);

  void add(const Engine& engine, const storage::Tube& tube);
  void add(const Engine& engine, const storage::Job& job);
  Response finish(const std::optional<std::string>& next);

 private:
  std::string text_;
};

/// Reads an object of a tube's settings as parameters, with `default` for null.
std::optional<Problem> read_settings(std::string_view text, std::vector<Parameter>& settings);

}  // namespace haricot::server::http::json
