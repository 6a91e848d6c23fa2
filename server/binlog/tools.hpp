// `haricotd --check` and `haricotd --salvage`. Both report on standard output.
#pragma once

#include "server/config/options.hpp"

namespace haricot::server {

ExitCode check_log(const std::string& folder, const Options& options);
ExitCode salvage_log(const std::string& folder, const std::string& new_folder,
                     const Options& options);

}  // namespace haricot::server
