// The dashboard's files. embed.cmake compiles them into the program.
#pragma once

#include <span>
#include <string_view>

namespace haricot::server::http {

struct Asset {
  std::string_view name;
  std::string_view content_type;
  std::string_view bytes;
};

std::span<const Asset> assets();

}  // namespace haricot::server::http
