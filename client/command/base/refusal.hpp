// Why a job or a schedule was not stored, and what to do about it.
#pragma once

#include "client/command/base/exit.hpp"
#include "haricot/client.hpp"

namespace haricot::command {

Failure refusal(Client& server, const PutResult& result);
Failure schedule_too_big(Client& server);

}  // namespace haricot::command
