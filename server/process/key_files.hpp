// Reads keys, certificates, tokens and passwords, and keeps what it has read. After `-u` such a
// file may be out of reach, so a handover passes the contents on.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace haricot::server::key_files {

/// By path.
using Contents = std::map<std::string, std::string>;

/// Nothing if it cannot be read, and then `errno` says why. At most 4 MiB are read.
std::optional<std::string> read(const std::string& path);

const Contents& all_that_were_read();

/// Until the next call, these stand in for the files that the process may not read.
void fall_back_on(Contents contents);

}  // namespace haricot::server::key_files
