#include "server/commands/searches.hpp"

namespace haricot::server {
namespace {

using protocol::Choice;
using Finished = storage::Selection::Finished;

Finished finished_jobs_of(Choice choice) {
  if (choice == Choice::finished) {
    return Finished::all;
  }
  return choice == Choice::failures ? Finished::open_failures : Finished::none;
}

}  // namespace

std::vector<storage::JobState> states_of(Choice choice) {
  using enum storage::JobState;
  switch (choice) {
    case Choice::ready:
      return {ready};
    case Choice::delayed:
      return {delayed};
    case Choice::reserved:
      return {reserved};
    case Choice::buried:
    case Choice::failures:
      return {buried};
    case Choice::finished:
      return {};
    // Jobs of one state go before those of a state that they may turn into meanwhile.
    case Choice::live:
      return {delayed, ready, reserved, buried};
    default:
      return {delayed, ready, buried};
  }
}

std::optional<storage::Search> search_for(const protocol::Command& command,
                                          const storage::Queue& queue,
                                          const std::optional<storage::Mark>& mark,
                                          const protocol::TubeSet& within) {
  const protocol::Options& options = *command.options;
  storage::Scan scan({std::string(command.tube), states_of(command.choice),
                      finished_jobs_of(command.choice), options.filter, options.older_than,
                      mark.value_or(storage::Mark::of(queue)), mark.has_value(), within});
  if (!scan.go_on_from(options.cursor)) {
    return std::nullopt;
  }
  const std::uint64_t limit = options.limit.value_or(default_page_size);
  return command.verb == protocol::Verb::count_jobs
             ? storage::Search(std::move(scan), limit, options.group_by)
             : storage::Search(std::move(scan), limit);
}

storage::Scan::Progress Searches::run(Running& running, storage::Queue& queue) const {
  if (!running.place && under_way() >= max_at_once) {
    return storage::Scan::Progress::unfinished;
  }
  running.place = places_;
  const storage::Scan::Progress progress = running.search.run(
      queue, storage::Scan::work_per_turn / static_cast<std::size_t>(under_way()));
  if (progress == storage::Scan::Progress::at_end) {
    running.place.reset();
  }
  return progress;
}

}  // namespace haricot::server
