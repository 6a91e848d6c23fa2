// Turns a selection of jobs into the words of a request. As in arguments.hpp, a value that the
// server would refuse is a `bad_argument` error here.
#pragma once

#include "haricot/values.hpp"

namespace haricot::client {

JobScope scope_of(State state);
std::optional<JobOutcome> find_outcome(std::string_view name);

/// The `name=value` options for this filter, each with a space before it.
std::string options_of(const JobFilter& filter);
/// The filter's options, and those for the age and the mark.
std::string options_of(const JobSelection& selection);
/// ` group-by=...` for `error`, `label`, `cause`, `tube`, `outcome` or a JSON Pointer.
std::string grouping_option(std::string_view group_by);

std::string_view checked_tubes(const JobSelection& selection);
/// `<tubes> <scope>` and the options.
std::string words_of(const JobSelection& selection);

}  // namespace haricot::client
