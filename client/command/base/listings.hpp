// Reads all pages of a server's schedules, groups or kept keys. Each `visit` may call the server.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

/// Whether the server has schedules, expiry, groups and kept keys.
bool has_schedules(Client& server);
/// Throws an `Error` that names the feature if no server has them.
void require_schedules_somewhere(Context& context, std::string_view feature);
/// As `Context::for_each_server`. An older server is skipped, unless all are.
void for_each_server_with_schedules(Context& context, std::string_view feature,
                                    const std::function<void(Client&)>& action);

void for_each_schedule(Client& server, const std::function<void(const ShownSchedule&)>& visit);
void for_each_group(Client& server, const std::function<void(const Stats&)>& visit);
/// Of a tube, or of `every_tube`. It ends when `visit` returns false.
void for_each_kept_key(Client& server, std::string_view tube,
                       const std::function<bool(const KeptKey&)>& visit);

}  // namespace haricot::command
