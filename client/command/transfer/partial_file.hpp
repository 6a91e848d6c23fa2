// A private file that is written beside its destination, and takes that name only when it is whole.
#pragma once

#include <filesystem>
#include <string>

#include "client/descriptor.hpp"

namespace haricot::command {

/// Unless it was published, it is removed when the object goes or an `Interruption` ends the
/// process. Only one may exist at a time.
///
/// It has a name from the start, because NFS and SMB, where backups often go, lack `O_TMPFILE`.
class PartialFile {
 public:
  explicit PartialFile(std::filesystem::path destination);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile();

  int descriptor() const { return file_.get(); }

  /// It syncs every few MiB. One large sync at the end would hold up a server on the same disk.
  void note_written(std::size_t bytes);
  /// Syncs it, renames it over the destination, and syncs the folder.
  void publish();

 private:
  std::filesystem::path destination_;
  std::string path_;
  client::Descriptor folder_;
  client::Descriptor file_;
  std::size_t unsynced_ = 0;
  bool is_published_ = false;
};

}  // namespace haricot::command
