// The handlers that find, count or change the jobs that match.
#include "server/http/json.hpp"
#include "server/http/parameters.hpp"

namespace haricot::server::http::api {
namespace {

/// It searches, and then writes what it has found, each over as many turns as that takes.
class SearchInSlices {
 public:
  SearchInSlices(Engine& engine, storage::Search search)
      : engine_(&engine), running_{std::move(search)}, mark_(engine.context().marks().issue()) {}

  Slice operator()() {
    using Progress = storage::Scan::Progress;
    if (!has_answer_) {
      const Progress progress = engine_->context().searches().run(running_, engine_->queue());
      has_answer_ = progress == Progress::at_end;
      return progress == Progress::awaits_body ? Pending::no_body_yet : Pending::unfinished;
    }
    const storage::Search& search = running_.search;
    if (search.counts()) {
      return json::counts(*engine_, search, mark_);
    }
    const std::size_t end = std::min(written_ + items_per_turn, search.hits().size());
    for (; written_ < end; ++written_) {
      page_.add(*engine_, search.hits()[written_]);
    }
    return end < search.hits().size() ? Slice(Pending::unfinished) : page_.finish(search, mark_);
  }

 private:
  Engine* engine_;
  Searches::Running running_;
  std::string mark_;
  bool has_answer_ = false;
  json::Page page_{"jobs"};
  std::size_t written_ = 0;
};

/// The history outlasts a tube, so what may be in it is sought under any name.
bool is_unknown(const Call& call, protocol::Choice choice) {
  return call.tube != protocol::all_tubes && choice != protocol::Choice::finished &&
         choice != protocol::Choice::failures && known_tube(call) == nullptr;
}

Plan search(const Call& call, Verb verb) {
  Command command{.verb = verb};
  std::size_t limit = 0;
  std::optional<storage::Mark> mark;
  auto problem = read_page_size(call, limit);
  problem = problem ? problem : read_selection(call, command);
  problem = problem ? problem : read_mark(call, mark);
  if (problem) {
    return *problem;
  }
  std::optional<storage::Search> found =
      search_for(command, call.engine.queue(), mark, call.own_tubes());
  if (!found) {
    return bad_value("after", command.options->cursor, "the 'next' of a page of jobs");
  }
  if (is_unknown(call, command.choice)) {
    return no_tube(call);
  }
  return Slices(SearchInSlices(call.engine, std::move(*found)));
}

Plan sweep(const Call& call, Verb verb) {
  Command command{.verb = verb};
  if (auto problem = read_selection(call, command)) {
    return *problem;
  }
  const auto render = [call](const Result& result) -> Rendered {
    if (is(result, Status::unknown_mark)) {
      return unknown_mark();
    }
    if (is(result, Status::not_found)) {
      return known_tube(call) != nullptr ? Answer(json::count(0)) : no_tube(call);
    }
    if (const auto* repaired = std::get_if<result::Repaired>(&result)) {
      return json::repair(*repaired->outcome);
    }
    const auto* swept = std::get_if<result::Swept>(&result);
    return swept != nullptr ? Rendered(json::count(swept->value)) : std::nullopt;
  };
  return Mutation{std::move(command), render};
}

}  // namespace

Plan list_jobs(const Call& call) {
  return search(call, Verb::find_jobs);
}

Plan count_jobs(const Call& call) {
  return search(call, Verb::count_jobs);
}

Plan kick_tube(const Call& call) {
  return sweep(call, Verb::kick_tube);
}

Plan flush_tube(const Call& call) {
  return sweep(call, Verb::flush_tube);
}

Plan move_jobs(const Call& call) {
  return sweep(call, Verb::move_jobs);
}

Plan set_jobs(const Call& call) {
  return sweep(call, Verb::set_jobs);
}

Plan rerun_jobs(const Call& call) {
  return sweep(call, Verb::rerun_jobs);
}

}  // namespace haricot::server::http::api
