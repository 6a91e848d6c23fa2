#include "client/selection.hpp"

#include <array>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/options.hpp"

namespace haricot::client {
namespace {

// Each is indexed by its enum.
constexpr auto scope_names = std::to_array<std::string_view>(
    {"ready", "delayed", "reserved", "buried", "all", "live", "finished", "failures"});
constexpr auto cause_names =
    std::to_array<std::string_view>({"none", "failed", "released", "timeout", "disconnect",
                                     "buried", "expired", "flushed", "discarded"});
constexpr auto outcome_names = std::to_array<std::string_view>(
    {"done", "failed", "deleted", "flushed", "retried", "expired", "discarded"});

[[noreturn]] void reject_condition(std::string_view name, std::string_view value,
                                   std::string_view expected) {
  throw Error(Error::Kind::bad_argument,
              fmt::format("bad {} {}: expected {}", name, quoted(value), expected));
}

void add_condition(protocol::Filter& filter, std::string_view name,
                   std::optional<std::string_view> value) {
  const std::string_view expected = value ? protocol::set_filter(name, *value, filter) : "";
  if (!expected.empty()) {
    reject_condition(name, *value, expected);
  }
}

}  // namespace

JobScope scope_of(State state) {
  constexpr std::array scopes = {JobScope::ready, JobScope::delayed, JobScope::reserved,
                                 JobScope::buried};
  return scopes.at(static_cast<std::size_t>(state));
}

std::optional<JobOutcome> find_outcome(std::string_view name) {
  const auto* found = std::ranges::find(outcome_names, name);
  return found != outcome_names.end()
             ? std::optional(static_cast<JobOutcome>(found - outcome_names.begin()))
             : std::nullopt;
}

std::string options_of(const JobFilter& filter) {
  protocol::Filter checked;
  add_condition(checked, "contains", filter.contains);
  add_condition(checked, "error", filter.error);
  add_condition(checked, "label", filter.label);
  add_condition(checked, "reason", filter.reason);
  for (const std::string& where : filter.where) {
    add_condition(checked, "where", where);
  }
  if (filter.cause) {
    add_condition(checked, "cause", cause_names.at(static_cast<std::size_t>(*filter.cause)));
  }
  if (filter.outcome) {
    add_condition(checked, "outcome", outcome_names.at(static_cast<std::size_t>(*filter.outcome)));
  }
  if (filter.rerun) {
    add_condition(checked, "rerun", *filter.rerun ? "true" : "false");
  }
  return protocol::format_filter(checked);
}

std::string options_of(const JobSelection& selection) {
  const JobFilter& filter = selection.filter;
  require(selection.scope == JobScope::finished || selection.scope == JobScope::failures ||
              (!filter.outcome && !filter.rerun),
          "`outcome` and `rerun` are for finished jobs");
  std::string options = options_of(filter);
  if (checked_time(selection.older_than).count() > 0) {
    options += " older-than=" + protocol::format_seconds(selection.older_than);
  }
  if (selection.mark) {
    require(protocol::is_mark(selection.mark->text), "that is no mark from a server");
    options += " mark=" + selection.mark->text;
  }
  return options;
}

std::string grouping_option(std::string_view group_by) {
  std::string option = " group-by=" + protocol::percent_encoded(group_by);
  const auto parsed = protocol::parse_options(option, protocol::option::group_by);
  if (!parsed.bad_word.empty()) {
    reject_condition("grouping", group_by, parsed.expected);
  }
  return option;
}

std::string_view checked_tubes(const JobSelection& selection) {
  const std::string_view tube = selection.tube;
  return tube == every_tube ? tube : checked_tube(tube);
}

std::string words_of(const JobSelection& selection) {
  return fmt::format("{} {}{}", checked_tubes(selection),
                     scope_names.at(static_cast<std::size_t>(selection.scope)),
                     options_of(selection));
}

}  // namespace haricot::client
