// A job's figures as the cells of a table.
#pragma once

#include "client/command/base/output.hpp"
#include "haricot/values.hpp"

namespace haricot::command {

Table::Cell cell(const Stats& stats, std::string_view key);
Table::Cell state_cell(const Stats& job);
Table::Cell outcome_cell(const Stats& job);
Table::Cell attempts_cell(const Stats& job);
Table::Cell time_left_cell(const Stats& job);
Table::Cell expiry_cell(const Stats& job);
/// The group that it still waits for.
Table::Cell awaited_cell(const Stats& job);
Table::Cell cause_cell(const Stats& job);
/// These two are empty for 0.
Table::Cell time_cell(const Stats& job, std::string_view key);
Table::Cell rerun_cell(const Stats& job);

/// The line that the server's searches give for this error. Cut short, to keep a row readable.
std::string headline(std::string_view error);

}  // namespace haricot::command
