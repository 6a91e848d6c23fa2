#include "binlog/posix_disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>

namespace haricot::binlog {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& path, int code = errno) {
  throw std::system_error(code, std::generic_category(), fmt::format("cannot {} {}", action, path));
}

class PosixFile final : public File {
 public:
  PosixFile(std::string path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
    if (descriptor_ < 0) {
      fail((flags & O_CREAT) != 0 ? "create" : "open", path_);
    }
  }
  PosixFile(int descriptor, std::string path) : path_(std::move(path)), descriptor_(descriptor) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::uint64_t size() override {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) {
      fail("stat", path_);
    }
    return static_cast<std::uint64_t>(status.st_size);
  }

  std::size_t read(std::uint64_t offset, std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size()) {
      const ssize_t count = ::pread(descriptor_, buffer.data() + done, buffer.size() - done,
                                    static_cast<off_t>(offset + done));
      if (count == 0) {
        break;
      }
      done += progress(count, "read");
    }
    return done;
  }

  std::uint64_t skip_hole(std::uint64_t offset) override {
    const off_t data = ::lseek(descriptor_, static_cast<off_t>(offset), SEEK_DATA);
    if (data < 0 && errno != ENXIO) {
      fail("seek in", path_);
    }
    return data < 0 ? size() : static_cast<std::uint64_t>(data);
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    for (std::size_t done = 0; done < bytes.size();) {
      done += progress(::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                static_cast<off_t>(offset + done)),
                       "write to");
    }
  }

  void allocate(std::uint64_t size) override {
    int code = EINTR;
    while (code == EINTR) {
      code = ::posix_fallocate(descriptor_, 0, static_cast<off_t>(size));
    }
    if (code != 0) {
      fail("make room for", path_, code);
    }
  }

  void sync() override {
    if (::fdatasync(descriptor_) != 0) {
      fail("sync", path_);
    }
  }

 private:
  std::size_t progress(ssize_t count, std::string_view action) const {
    if (count < 0 && errno != EINTR) {
      fail(action, path_);
    }
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

  std::string path_;
  int descriptor_;
};

struct flock whole_file() {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  return range;
}

}  // namespace

PosixDisk::PosixDisk(std::filesystem::path folder) : folder_(std::move(folder)) {
  const PosixFile probe(folder_, O_RDONLY | O_DIRECTORY);
}

void PosixDisk::lock() {
  auto file = std::make_unique<PosixFile>(path("lock"), O_WRONLY | O_CREAT);
  struct flock range = whole_file();
  if (::fcntl(file->descriptor(), F_OFD_SETLK, &range) != 0) {
    if (errno != EAGAIN && errno != EACCES) {
      fail("lock", path("lock"));
    }
    throw std::runtime_error(fmt::format(
        "{} is locked: another haricotd or beanstalkd is using this folder. Stop it, or choose "
        "another folder",
        path("lock")));
  }
  lock_ = std::move(file);
}

int PosixDisk::lock_descriptor() const {
  return static_cast<const PosixFile&>(*lock_).descriptor();
}

void PosixDisk::inherit_lock(int descriptor) {
  lock_ = std::make_unique<PosixFile>(descriptor, path("lock"));
}

bool PosixDisk::is_lock_of(const std::filesystem::path& folder, int descriptor) {
  struct stat held{};
  struct stat there{};
  return ::fstat(descriptor, &held) == 0 && ::stat((folder / "lock").c_str(), &there) == 0 &&
         held.st_dev == there.st_dev && held.st_ino == there.st_ino;
}

bool PosixDisk::in_use() const {
  if (!std::filesystem::exists(path("lock"))) {
    return false;
  }
  const PosixFile file(path("lock"), O_RDONLY);
  struct flock range = whole_file();
  return ::fcntl(file.descriptor(), F_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

std::string PosixDisk::path(const std::string& name) const {
  return name == "." ? folder_ : folder_ / name;
}

std::vector<std::string> PosixDisk::list(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path(folder))) {
    names.push_back(entry.path().filename());
  }
  return names;
}

std::uint64_t PosixDisk::available() {
  return std::filesystem::space(folder_).available;
}

std::unique_ptr<File> PosixDisk::open(const std::string& name, Mode mode) {
  const int flags = mode == Mode::read ? O_RDONLY : O_RDWR;
  return std::make_unique<PosixFile>(path(name),
                                     flags | (mode == Mode::create ? O_CREAT | O_TRUNC : 0));
}

void PosixDisk::remove(const std::string& name) {
  std::filesystem::remove(path(name));
}

void PosixDisk::rename(const std::string& from, const std::string& to) {
  std::filesystem::rename(path(from), path(to));
}

void PosixDisk::make_folder(const std::string& name) {
  std::filesystem::create_directory(path(name));
}

void PosixDisk::sync_folder(const std::string& name) {
  const PosixFile folder(path(name), O_RDONLY | O_DIRECTORY);
  if (::fsync(folder.descriptor()) != 0) {
    fail("sync", path(name));
  }
}

}  // namespace haricot::binlog
