// Sends the commands for history, searches and repairs, which beanstalkd and the first releases of
// Haricot lack. For such a server each function throws an `unsupported` that names the `feature`.
#pragma once

#include "client/connection.hpp"

namespace haricot::client {

bool knows_newer_commands(Connection& connection);
void require_newer_commands(Connection& connection, std::string_view feature);

/// The same for the later release that has patterns, lanes and the settings from `weight` on.
bool knows_patterns(Connection& connection);
void require_patterns(Connection& connection, std::string_view feature);

/// And for the one that has schedules, expiry, groups, kept keys and the settings from `ttl` on.
bool knows_schedules(Connection& connection);
void require_schedules(Connection& connection, std::string_view feature);

/// These two are `Connection::ask` and `Connection::change`.
Reply ask_newer(Connection& connection, std::string_view feature, const std::string& line,
                Expected expected);
Reply change_newer(Connection& connection, std::string_view feature, std::string line,
                   Expected expected);

/// A change whose `line` is followed by a block. It first makes sure that the server knows the
/// command, because one that does not would run the block as commands.
Reply change_with_block(Connection& connection, std::string_view feature, std::string line,
                        std::string_view block, Expected expected);

/// For a command that takes a selection, and so may scan for long. `search` reads, and is repeated
/// on another node; `change_in_bulk` is not. Both throw an `unknown_mark`. A search gives OK, or
/// NOT_FOUND for a tube that an access rule hides.
Reply search(Connection& connection, std::string_view feature, const std::string& line);
Reply change_in_bulk(Connection& connection, std::string_view feature, const std::string& line,
                     Expected expected);

/// For a DRAINING in reply to a command that adds these things.
Error takes_nothing_new(const Connection& connection, std::string_view things);

/// For a finished job.
Error body_not_kept(const Connection& connection, JobId id);

}  // namespace haricot::client
