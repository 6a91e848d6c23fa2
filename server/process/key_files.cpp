#include "server/process/key_files.hpp"

#include <array>
#include <cerrno>
#include <fstream>

#include <spdlog/spdlog.h>

namespace haricot::server::key_files {
namespace {

/// Twenty times the list of all public authorities.
constexpr std::size_t max_key_file = 4U << 20;

Contents last_read;
Contents stand_ins;

}  // namespace

std::optional<std::string> read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file.is_open() && errno == EACCES && stand_ins.contains(path)) {
    spdlog::info("{} cannot be read again as this user, so its old contents stay in use", path);
    return last_read[path] = stand_ins[path];
  }
  std::string content;
  for (std::array<char, 4096> piece{}; file && content.size() < max_key_file;) {
    file.read(piece.data(), piece.size());
    content.append(piece.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad()) {
    return std::nullopt;
  }
  return last_read[path] = std::move(content);
}

const Contents& all_that_were_read() {
  return last_read;
}

void fall_back_on(Contents contents) {
  stand_ins = std::move(contents);
}

}  // namespace haricot::server::key_files
