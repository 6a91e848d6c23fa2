// The real disk, and the lock that keeps a folder to one server.
#pragma once

#include <filesystem>

#include "binlog/disk.hpp"

namespace haricot::binlog {

class PosixDisk final : public Disk {
 public:
  /// The folder must exist.
  explicit PosixDisk(std::filesystem::path folder);

  /// Takes an `fcntl` lock that conflicts with beanstalkd's, for the life of this object. It
  /// belongs to the open file and not to the process, so it lasts while any process has its
  /// descriptor.
  void lock();
  int lock_descriptor() const;
  /// Owns the descriptor of a lock that another process has taken.
  void inherit_lock(int descriptor);
  /// Whether that is the lock of the folder that is now at this path.
  static bool is_lock_of(const std::filesystem::path& folder, int descriptor);

  /// Whether another process holds the lock. It creates nothing.
  bool in_use() const;

  std::string path(const std::string& name) const override;
  std::vector<std::string> list(const std::string& folder) override;
  std::uint64_t available() override;
  std::unique_ptr<File> open(const std::string& name, Mode mode) override;
  void remove(const std::string& name) override;
  void rename(const std::string& from, const std::string& to) override;
  void make_folder(const std::string& name) override;
  void sync_folder(const std::string& name) override;

 private:
  std::filesystem::path folder_;
  std::unique_ptr<File> lock_;
};

}  // namespace haricot::binlog
