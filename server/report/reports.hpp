// The texts of stats, lists and help. beanstalkd's keys come first and in its order, because some
// clients depend on that.
#pragma once

#include <string>

#include "protocol/command.hpp"
#include "storage/listing.hpp"

namespace haricot::server {

class Engine;

std::string server_stats(const Engine& engine);
std::string tube_stats(const storage::Queue& queue, const storage::Tube& tube);
std::string job_stats(const Engine& engine, const storage::Job& job);

std::string job_list(const Engine& engine, const storage::JobPage& page);
std::string tube_list(const storage::Queue& queue);
std::string watch_list(const storage::Client& client);

std::string general_help();
std::string command_help(const protocol::CommandRow& row);

std::string_view name_of(storage::JobState state);
std::string_view name_of(storage::Failure failure);

}  // namespace haricot::server
