// The tables of what is reported of finished jobs, attempts, groups, repairs and connections. See
// figures.hpp.
#pragma once

#include "server/report/figures.hpp"

namespace haricot::server {

/// A value, and the server that it is of.
template <class Value>
struct Facts {
  const ReportSource& source;
  const Value& of;

  figure::Date date(storage::TimePoint time) const { return {source.clock().to_wall(time)}; }
};

struct DatedAttempt {
  storage::Attempt attempt;
  storage::TimePoint started;
  std::string_view ending;
};

/// Oldest first. That of a reserved job is among them, also if nothing is noted of it yet.
std::vector<DatedAttempt> attempts_of(const storage::Queue& queue, const storage::Candidate& job);

/// The first `limit` by id, and the cursor for the rest, if there are more.
struct ConnectionPage {
  std::vector<const storage::Client*> clients;
  std::string next;
};
ConnectionPage list_connections(const storage::Queue& queue, storage::ClientId after,
                                std::size_t limit, bool only_workers);

/// Of a connection. Each gives up to 20.
std::vector<std::string_view> watched_by(const storage::Client& client);
std::vector<std::uint64_t> held_by(const storage::Client& client);

std::span<const Figure<Facts<storage::FinishedImage>>> finished_figures();
std::span<const Figure<Facts<DatedAttempt>>> attempt_figures();
std::span<const Figure<storage::Search>> count_figures();
std::span<const Figure<Facts<storage::Search::Group>>> group_figures();
std::span<const Figure<storage::Sweep::Outcome>> repair_figures();
std::span<const Figure<Facts<storage::Client>>> connection_figures();

}  // namespace haricot::server
