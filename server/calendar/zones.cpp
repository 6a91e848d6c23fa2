#include "server/calendar/zones.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "protocol/words.hpp"

namespace haricot::server::calendar {
namespace {

namespace fs = std::filesystem;

/// Twice the longest name in the database.
constexpr std::size_t max_zone_name = 64;

/// These lie among the zones. The first two differ between machines, and the others are folders of
/// copies, of which `right` counts leap seconds.
constexpr auto not_zones =
    std::to_array<std::string_view>({"localtime", "posixrules", "posix", "right"});

fs::path zone_folder() {
  const char* folder = std::getenv("TZDIR");
  return folder != nullptr && *folder == '/' ? folder : "/usr/share/zoneinfo";
}

bool may_be_zone(std::string_view lower) {
  const auto fits = [](char c) {
    return protocol::is_letter(c) || protocol::is_digit(c) ||
           std::string_view("/_+-").find(c) != std::string_view::npos;
  };
  return !lower.empty() && lower.size() <= max_zone_name && !lower.ends_with('/') &&
         std::ranges::all_of(lower, fits) &&
         std::ranges::count(not_zones, lower.substr(0, lower.find('/'))) == 0;
}

std::optional<fs::path> find_entry(const fs::path& folder, std::string_view lower) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (fs::path name = entry->path().filename(); protocol::is_word(name.native(), lower)) {
      return name;
    }
  }
  return std::nullopt;
}

std::optional<Zone> read_zone(std::string_view lower) {
  const fs::path folder = zone_folder();
  fs::path name;
  while (!lower.empty()) {
    const auto entry = find_entry(folder / name, protocol::take_until(lower, '/'));
    if (!entry) {
      return std::nullopt;
    }
    name /= *entry;
  }
  Zone zone{name};
  std::error_code error;
  if (!fs::is_regular_file(folder / name, error) ||
      !cctz::load_time_zone(folder / name, &zone.rules)) {
    return std::nullopt;
  }
  return zone;
}

}  // namespace

const Zone* load_zone(std::string_view typed) {
  static std::mutex mutex;
  static std::map<std::string, Zone> loaded{{"utc", {"UTC", cctz::utc_time_zone()}}};

  const std::string lower = protocol::lowered(typed);
  const std::scoped_lock lock(mutex);
  if (const auto known = loaded.find(lower); known != loaded.end()) {
    return &known->second;
  }
  std::optional<Zone> zone = may_be_zone(lower) ? read_zone(lower) : std::nullopt;
  return zone ? &loaded.emplace(lower, std::move(*zone)).first->second : nullptr;
}

}  // namespace haricot::server::calendar
