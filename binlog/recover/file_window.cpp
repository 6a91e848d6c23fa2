#include "binlog/recover/file_window.hpp"

#include <algorithm>

namespace haricot::binlog {
namespace {

/// Small enough to be still in the processor's cache when it is parsed.
constexpr std::size_t piece_size = 128 * 1024;
constexpr std::size_t page_size = 4096;

bool is_all_zero(std::string_view bytes) {
  return bytes.empty() || (bytes[0] == '\0' && bytes.starts_with(bytes.substr(1)));
}

}  // namespace

void FileWindow::open(std::unique_ptr<File> file) {
  file_ = std::move(file);
  size_ = file_->size();
  start_ = filled_ = bad_end_ = 0;
}

void FileWindow::rethrow_failure_past(std::uint64_t offset) const {
  if (bad_end_ > offset) {
    std::rethrow_exception(failure_);
  }
}

std::string_view FileWindow::refill(std::uint64_t offset, std::size_t length) {
  const std::size_t wanted =
      std::min(std::max(length, piece_size), size_ - std::min(size_, offset));
  buffer_.resize(std::max(buffer_.size(), wanted));
  start_ = offset;
  try {
    filled_ = file_->read(offset, {buffer_.data(), wanted});
  } catch (const std::system_error& error) {
    if (!passes_bad_pages_ || !means_damage(error)) {
      throw;
    }
    filled_ = read_by_pages(offset, wanted);
  }
  return {buffer_.data(), std::min(length, filled_)};
}

std::size_t FileWindow::read_by_pages(std::uint64_t offset, std::size_t length) {
  for (std::size_t done = 0; done < length;) {
    const std::span page(&buffer_[done],
                         std::min(length - done, page_size - (offset + done) % page_size));
    try {
      if (const std::size_t count = file_->read(offset + done, page); count < page.size()) {
        return done + count;
      }
    } catch (const std::system_error& error) {
      if (!means_damage(error)) {
        throw;
      }
      std::ranges::fill(page, '\0');
      bad_end_ = std::max(bad_end_, offset + done + page.size());
      failure_ = std::current_exception();
    }
    done += page.size();
  }
  return length;
}

std::uint64_t FileWindow::end_of_data(std::uint64_t offset) {
  std::uint64_t end = offset;
  for (offset = file_->skip_hole(offset); offset < size_; offset += piece_size) {
    if (const std::string_view piece = view(offset, piece_size); !is_all_zero(piece)) {
      end = offset + piece.find_last_not_of('\0') + 1;
    }
  }
  return end;
}

void FileWindow::copy(std::uint64_t from, std::uint64_t to, File& target,
                      std::uint64_t target_offset) {
  for (std::uint64_t at = from; at < to; at += piece_size) {
    target.write(target_offset + (at - from), view(at, std::min(piece_size, to - at)));
  }
}

}  // namespace haricot::binlog
