#include "client/command/transfer/partial_file.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "client/command/base/exit.hpp"
#include "client/command/transfer/interruption.hpp"

namespace haricot::command {

PartialFile::PartialFile(std::filesystem::path destination) : destination_(std::move(destination)) {
  const std::filesystem::path folder =
      destination_.has_parent_path() ? destination_.parent_path() : ".";
  const std::string action = "write to " + destination_.string();
  folder_ = client::Descriptor(
      or_fail(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), action));
  path_ = folder / "haricot-partial-XXXXXX";
  file_ = client::Descriptor(or_fail(::mkostemp(path_.data(), O_CLOEXEC), action));
  remove_if_interrupted(path_.c_str());
}

PartialFile::~PartialFile() {
  if (!is_published_) {
    ::unlink(path_.c_str());
  }
  remove_if_interrupted(nullptr);
}

void PartialFile::note_written(std::size_t bytes) {
  constexpr std::size_t bytes_per_sync = 8U << 20;
  unsynced_ += bytes;
  if (unsynced_ >= bytes_per_sync) {
    unsynced_ = 0;
    or_fail(::fdatasync(file_.get()), "write to " + destination_.string());
  }
}

void PartialFile::publish() {
  const std::string action = "write to " + destination_.string();
  or_fail(::fsync(file_.get()), action);
  // The sync may have taken long, and whoever interrupted it expects the older file to stay.
  stop_if_interrupted();
  or_fail(::rename(path_.c_str(), destination_.c_str()), action);
  is_published_ = true;
  const std::string last_action = "sync the folder of " + destination_.string();
  or_fail(::fsync(folder_.get()), last_action);
}

}  // namespace haricot::command
