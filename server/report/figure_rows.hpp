// What the tables of the server's, a tube's and a job's figures are built from.
#pragma once

#include <fmt/format.h>

#include "server/report/figures.hpp"

namespace haricot::server::figure {

using storage::Duration;
using storage::JobState;

template <class Subject>
using Table = std::vector<Figure<Subject>>;

template <class Subject>
void append(Table<Subject>& table, const Table<Subject>& rows) {
  table.insert(table.end(), rows.begin(), rows.end());
}

/// So that narrower integers need no cast in the tables.
inline Value count(std::uint64_t number) {
  return number;
}

inline Text bare(std::string_view text) {
  return {std::string(text), Text::Quoting::never};
}

/// A batch of commands sees one instant. Real time has moved on a little, and clients expect a
/// fresh delay of 3 to show 2 left.
inline Duration time_left(storage::TimePoint deadline, storage::TimePoint now) {
  return deadline - now - Duration(1);
}

inline Value length_of(const storage::Pause& pause) {
  return pause.active() ? Value(Duration(pause.length)) : Unused();
}

inline Value rest_of(const storage::Pause& pause, storage::TimePoint now) {
  return pause.active() ? Value(time_left(pause.until, now)) : Unused();
}

template <class Subject>
Table<Subject> census_rows(std::string_view metric, std::string_view help, auto census_of) {
  Table<Subject> rows = {
      {"current-jobs-urgent", "", {}, [=](const Subject& of) { return census_of(of).urgent; }}};
  for (const JobState state :
       {JobState::ready, JobState::reserved, JobState::delayed, JobState::buried}) {
    rows.push_back({fmt::format("current-jobs-{}", name_of(state)),
                    fmt::format("jobs.{}", name_of(state)),
                    {metric, help, fmt::format(R"(state="{}")", name_of(state))},
                    [=](const Subject& of) { return census_of(of).in(state); }});
  }
  return rows;
}

}  // namespace haricot::server::figure
