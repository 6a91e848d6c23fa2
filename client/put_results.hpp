// Reads the reply to a command that puts a job.
#pragma once

#include <functional>

#include "client/connection.hpp"

namespace haricot::client {

/// For the replies that say that a job was stored, or why there was no place for it.
PutResult put_result_of(Connection& connection, const Reply& reply);

/// Runs `put`, which must not be repeated. If its reply is lost, the result is `unknown`.
std::optional<PutResult> put_once(const std::function<std::optional<PutResult>()>& put);

}  // namespace haricot::client
