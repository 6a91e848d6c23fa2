// The JSON of /api/v1, as docs/openapi.yaml describes it. The handlers need no Boost.JSON.
#pragma once

#include "server/http/routes.hpp"
#include "server/report/sequence_figures.hpp"
#include "server/report/settings_report.hpp"
#include "server/report/triage_figures.hpp"

namespace haricot::server::http::json {

Response error(const Problem& problem);
/// The answer's response, or its problem as an error.
Response response_for(Answer answer);
Response routes(std::span<const Route> table, bool clustered);
Response cluster(const ClusterStatus& cluster);
Response server(const Engine& engine, bool read_only, const Permit* permit);
Response tube(const Engine& engine, const storage::Tube& tube);
Response settings(const storage::TubeSettings& settings);
/// For a tube or a pattern: its own settings, those in effect, and where each comes from.
Response origins(const storage::Tubes& tubes, std::string_view name);
Response patterns(const PatternPage& page);
Response lanes(const Engine& engine, const storage::Tube& tube, std::size_t limit);
Response trend(Engine& engine, std::span<const Trends::Sample> samples, const Trends::Span& span);
Response connections(const Engine& engine, const ConnectionPage& page);

/// Its body must be in memory.
Response job(const Engine& engine, const storage::Candidate& job);
/// `mark` is from before the search.
Response counts(const Engine& engine, const storage::Search& search, std::string_view mark);
Response repair(const storage::Sweep::Outcome& outcome);
Response put(result::Number job);
Response schedule(result::ScheduleShown shown);
Response count(std::uint64_t jobs);
/// For a backup or a restore.
Response started(std::uint64_t id);

/// A list that is written over several turns.
class Page {
 public:
  explicit Page(std::string_view name);
  /// For a group's figures, and then the list of its jobs.
  explicit Page(const storage::GroupProgress& group);

  void add(const Engine& engine, const storage::Tube& tube);
  /// It leaves out a job that has since left its state.
  void add(const Engine& engine, const storage::Search::Hit& hit);
  /// Its body must be in memory.
  void add(const Engine& engine, storage::Job& job);
  void add(const Engine& engine, const ScheduleFacts& schedule);
  void add(const Engine& engine, const storage::GroupProgress& group);
  void add(const Engine& engine, const storage::KeyKept& key);
  /// With no cursor.
  Response finish();
  Response finish(const std::optional<std::string>& next);
  Response finish(const storage::Search& search, std::string_view mark);

 private:
  std::string text_;
};

/// Reads an object of a tube's settings as parameters, with `default` for null.
std::optional<Problem> read_settings(std::string_view text, std::vector<Parameter>& settings);

}  // namespace haricot::server::http::json
