#include "server/backup/change_reader.hpp"

#include "binlog/feed/feed.hpp"
#include "protocol/request_reader.hpp"
#include "storage/overloaded.hpp"

namespace haricot::server {
namespace {

using protocol::BackupFault;

/// Far more than a job's record takes, whose body is small or has a frame of its own.
constexpr std::size_t max_frame_of_changes = 256 * 1024;

/// The log holds ids and places in the order of burial up to twice this. A server must be able to
/// go on counting from those of a backup.
constexpr std::uint64_t max_restored_number = std::uint64_t{1} << 62;

bool can_be_counted_on_from(const storage::JobStatus& status) {
  return std::max(status.burial, number(status.place)) <= max_restored_number;
}

/// The decoder trusts the server's own log further than a file from elsewhere can be trusted.
bool is_within_limits(const storage::Change& change) {
  const storage::Overloaded fits{
      [](const storage::JobAdded& added) {
        return added.job.key.size() <= protocol::max_key_size &&
               added.job.error.size() <= protocol::max_error_size &&
               can_be_counted_on_from(added.job.status);
      },
      [](const storage::JobChanged& job) { return can_be_counted_on_from(job.status); },
      [](const storage::ErrorChanged& job) { return job.error.size() <= protocol::max_error_size; },
      [](const auto& /*other*/) { return true; },
  };
  return number(highest_id_in(change)) <= max_restored_number && std::visit(fits, change);
}

}  // namespace

ChangeReader::ChangeReader(std::uint64_t max_body)
    : max_body_(max_body), frames_(max_frame_of_changes, binlog::max_body_size) {}

storage::Change* ChangeReader::peek(std::string_view& input, storage::WallClock clock) {
  while (changes_.empty() && !fault() && !(block_.empty() && input.empty())) {
    if (block_.empty()) {
      block_ = blocks_.read(input);
    } else {
      read_frame(clock);
    }
  }
  return changes_.empty() || fault() ? nullptr : &changes_.front();
}

void ChangeReader::pop() {
  changes_ = changes_.subspan(1);
  body_ = {};
  held_ = 0;
}

void ChangeReader::read_frame(storage::WallClock clock) {
  const std::size_t before = block_.size();
  const std::optional<binlog::FrameReader::Frame> frame = frames_.read(block_);
  held_ += before - block_.size();
  if (frame) {
    fault_ = decode(*frame, clock);
  } else if (frames_.has_failed()) {
    fault_ = BackupFault::damaged;
  }
}

std::optional<BackupFault> ChangeReader::decode(const binlog::FrameReader::Frame& frame,
                                                storage::WallClock clock) {
  const binlog::Decoding decoding = frame.kind == binlog::FrameKind::changes
                                        ? decoder_.decode(frame.bytes, clock)
                                        : binlog::Decoding::too_new;
  if (decoding == binlog::Decoding::too_new) {
    return BackupFault::newer_version;
  }
  changes_ = decoder_.changes();
  body_ = frames_.take_body();
  const bool is_one_job =
      changes_.size() == 1 && std::holds_alternative<storage::JobAdded>(changes_.front());
  if (decoding != binlog::Decoding::ok || decoder_.part() || decoder_.body() ||
      (body_.bytes && (!is_one_job || body_.size < storage::Job::shared_body_size)) ||
      !std::ranges::all_of(changes_, is_within_limits)) {
    return BackupFault::damaged;
  }
  if (body_.bytes) {
    if (std::get<storage::JobAdded>(changes_.front()).job.body_is_lost) {
      return BackupFault::damaged;
    }
    binlog::attach_body(changes_.front(), body_);
  }
  return body_.size > max_body_ ? std::optional(BackupFault::job_too_big) : std::nullopt;
}

void ChangeReader::finish() {
  if (!fault() && blocks_.finish() && !frames_.is_between_frames()) {
    fault_ = BackupFault::damaged;
  }
}

std::optional<BackupFault> ChangeReader::fault() const {
  const std::optional<protocol::BackupFlaw>& flaw = blocks_.flaw();
  return flaw ? flaw->fault : fault_;
}

}  // namespace haricot::server
