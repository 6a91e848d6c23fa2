// All that the binlog asks of a file system. Nothing is durable until it has been synced, and a
// name not until its folder has. A call that fails throws `std::system_error`.
#pragma once

#include <cerrno>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace haricot::binlog {

class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() = 0;

  /// Fills `buffer`, unless the file ends first. Returns how much was read.
  virtual std::size_t read(std::uint64_t offset, std::span<char> buffer) = 0;
  /// From `offset` up to the result, the file is known to hold only zeros.
  virtual std::uint64_t skip_hole(std::uint64_t offset) { return offset; }
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;

  /// Makes the file at least this long, so that no write within it needs more space.
  virtual void allocate(std::uint64_t size) = 0;
  virtual void sync() = 0;
};

/// One folder. Names are relative to it, and "." is the folder itself.
class Disk {
 public:
  enum class Mode : std::uint8_t { read, write, create };

  virtual ~Disk() = default;

  /// For messages.
  virtual std::string path(const std::string& name) const = 0;

  virtual std::vector<std::string> list(const std::string& folder) = 0;
  virtual std::uint64_t available() = 0;

  /// `create` empties a file that exists.
  virtual std::unique_ptr<File> open(const std::string& name, Mode mode) = 0;

  /// A name that is not there is no error.
  virtual void remove(const std::string& name) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;

  /// A folder that is there is no error.
  virtual void make_folder(const std::string& name) = 0;
  virtual void sync_folder(const std::string& name) = 0;
};

inline bool means_full(const std::system_error& error) {
  const int code = error.code().value();
  return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

/// Of a read. A disk says the first of a bad block, and a file system the others of its checksums.
inline bool means_damage(const std::system_error& error) {
  const int code = error.code().value();
  return code == EIO || code == EBADMSG || code == EUCLEAN;
}

/// The folder holds something that must not be served or written to. The text names the file,
/// the cause and the remedy.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace haricot::binlog
