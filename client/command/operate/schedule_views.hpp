// A schedule as the command shows it.
#pragma once

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"

namespace haricot::command {

/// The server's figures, and the list `next` if there are next times.
Record record_of_schedule(const Client& server, const ShownSchedule& shown);

void print_next_times(const ShownSchedule& shown);
void print_schedule(const Client& server, const ShownSchedule& shown, std::string_view body);

Table table_of_schedules(bool with_servers);
std::vector<Table::Cell> row_of_schedule(const Client& server, const ShownSchedule& shown);

}  // namespace haricot::command
