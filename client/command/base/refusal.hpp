// Why a job was not stored, and what to do about it.
#pragma once

#include "client/command/base/exit.hpp"
#include "haricot/client.hpp"

namespace haricot::command {

Failure refusal(Client& server, const PutResult& result);

}  // namespace haricot::command
