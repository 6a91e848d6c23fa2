// Reads through a file in large pieces, and hands out views of small ones.
#pragma once

#include "binlog/disk.hpp"

namespace haricot::binlog {

class FileWindow {
 public:
  /// From here on, a page that the disk cannot read is taken for zeros.
  void pass_bad_pages() { passes_bad_pages_ = true; }
  /// Throws the disk's error if that has happened past this offset of the present file.
  void rethrow_failure_past(std::uint64_t offset) const;

  /// Turns to another file, keeping the buffer.
  void open(std::unique_ptr<File> file);

  std::uint64_t size() const { return size_; }

  /// Shorter if the file ends first. Good until the next call.
  std::string_view view(std::uint64_t offset, std::size_t length) {
    if (offset < start_ || offset + length > start_ + filled_) {
      return refill(offset, length);
    }
    return {buffer_.data() + (offset - start_), length};
  }

  /// The end of the last byte from `offset` on that is not zero, or `offset` if there is none.
  std::uint64_t end_of_data(std::uint64_t offset);

  /// Copies a range of this file to `target`.
  void copy(std::uint64_t from, std::uint64_t to, File& target, std::uint64_t target_offset);

 private:
  std::string_view refill(std::uint64_t offset, std::size_t length);

  std::size_t read_by_pages(std::uint64_t offset, std::size_t length);

  std::unique_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::vector<char> buffer_;
  std::uint64_t start_ = 0;
  std::size_t filled_ = 0;
  bool passes_bad_pages_ = false;
  /// The end of the last bad page, and why it is bad.
  std::uint64_t bad_end_ = 0;
  std::exception_ptr failure_;
};

}  // namespace haricot::binlog
