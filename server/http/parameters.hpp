// What the handlers of the API share: reading parameters, and the answers that many can give.
#pragma once

#include "server/http/api.hpp"

namespace haricot::server::http::api {

using protocol::Command;
using protocol::Status;
using protocol::Verb;
using Rendered = std::optional<Answer>;

/// How many jobs or tubes become JSON in one turn.
inline constexpr std::size_t items_per_turn = 50;

Problem no_tube(const Call& call);
Problem no_job(const Call& call);
Problem no_schedule(const Call& call);
Problem unknown_mark();

/// Nothing unless the result is that of a put.
Rendered render_put(const Result& result);
/// Whatever the bytes are, a browser saves them and never shows or runs them.
Response attachment(std::string_view file, Body body);

/// The API also knows the tubes that have lately vanished, as empty ones.
const storage::Tube* known_tube(const Call& call);

/// Reads a command's options from parameters, by the protocol's own rules. A parameter is its
/// option's name with `_` for `-`. It passes over those that a handler reads.
std::optional<Problem> read_options(std::span<const Parameter> parameters, Command& command);

std::optional<Problem> read_state(const Call& call, std::string_view choices,
                                  protocol::Choice& choice);
/// For a command that takes a tube, options and perhaps a state.
std::optional<Problem> read_selection(const Call& call, Command& command);
std::optional<Problem> read_page_size(const Call& call, std::size_t& size);

// These two leave the value alone if the parameter is not given.
std::optional<Problem> read_switch(const Call& call, std::string_view name, bool& value);
std::optional<Problem> read_mark(const Call& call, std::optional<storage::Mark>& mark);

}  // namespace haricot::server::http::api
