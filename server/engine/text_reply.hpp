// Renders a command's result in the text protocol.
#pragma once

#include "server/commands/result.hpp"
#include "server/engine/outbox.hpp"
#include "server/report/source.hpp"

namespace haricot::server {

/// `outbox` must have had `make_room` called. Then only the results of commands that change nothing
/// allocate, and if that fails the outbox is as it was. A pending result adds nothing.
void write_reply(const Result& result, const ReportSource& source, Outbox& outbox);

}  // namespace haricot::server
