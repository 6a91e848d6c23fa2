#include "binlog/recover/beanstalkd_log.hpp"

#include <fmt/format.h>

#include "binlog/recover/replay.hpp"

namespace haricot::binlog {
namespace {

using storage::JobState;

constexpr std::int32_t known_version = 7;
constexpr std::size_t fields_size = 80;

enum class StoredState : std::uint8_t { deleted, ready, reserved, buried, delayed };

struct StoredJob {
  storage::JobImage image;
  StoredState state = StoredState::deleted;
  /// With its CRLF.
  std::size_t body_size = 0;
};

std::string file_name(std::uint32_t number) {
  return fmt::format("binlog.{}", number);
}

storage::Millis take_nanoseconds(FieldReader& fields) {
  const storage::Duration wait(fields.take<std::int64_t>());
  fields.require(wait.count() >= 0 && wait <= storage::longest_wait);
  return std::chrono::floor<storage::Millis>(wait);
}

std::optional<StoredJob> decode_fields(std::string_view bytes, storage::WallClock clock) {
  FieldReader fields(bytes);
  StoredJob job;
  storage::JobStatus& status = job.image.status;
  const auto id = fields.take<std::int64_t>();
  job.image.id = storage::JobId{static_cast<std::uint64_t>(id)};
  status.priority = storage::Priority{fields.take<std::uint32_t>()};
  fields.take_bytes(4);
  status.delay = take_nanoseconds(fields);
  job.image.ttr = take_nanoseconds(fields);
  job.body_size = fields.take<std::uint32_t>();
  fields.take_bytes(4);
  const auto created = fields.take<std::int64_t>();
  job.image.created = clock.from_wall(created);
  status.at = clock.from_wall(fields.take<std::int64_t>());
  status.counters = {fields.take<std::uint32_t>(), fields.take<std::uint32_t>(),
                     fields.take<std::uint32_t>(), fields.take<std::uint32_t>(),
                     fields.take<std::uint32_t>()};
  job.state = static_cast<StoredState>(fields.take<std::uint8_t>());
  fields.take_bytes(3);
  fields.require(id > 0 && created > 0 && job.image.ttr.count() > 0 && job.body_size >= 2 &&
                 job.body_size <= (1U << 30) + 2 && job.state <= StoredState::delayed);
  return fields.ok() ? std::optional(job) : std::nullopt;
}

class Importer {
 public:
  Importer(Disk& disk, storage::Queue& queue, storage::WallClock clock)
      : disk_(disk), queue_(queue), clock_(clock) {}

  /// False if its last record is cut short.
  bool read_file(const std::string& name, std::size_t index) {
    name_ = name;
    location_ = storage::Location{static_cast<std::uint32_t>(index)};
    window_.open(disk_.open(name, Disk::Mode::read));
    data_end_ = window_.end_of_data(0);
    if (data_end_ == 0) {
      return true;
    }
    const auto version = FieldReader(window_.view(0, 4)).take<std::int32_t>();
    if (window_.size() >= 4 && version != known_version) {
      throw Refusal(fmt::format(
          "{}, offset 0: this is version {} of beanstalkd's binlog, and only version {} can be "
          "imported. No file was changed. Empty the queue with the beanstalkd that wrote it",
          disk_.path(name), version, known_version));
    }
    for (offset_ = 4; offset_ < data_end_;) {
      if (!read_record()) {
        return false;
      }
    }
    return true;
  }

 private:
  bool read_record() {
    const std::size_t name_size = FieldReader(window_.view(offset_, 4)).take<std::uint32_t>();
    if (name_size > 200) {
      return give_up(4, "a tube's name has an impossible length");
    }
    const std::size_t head_size = 4 + name_size + fields_size;
    if (offset_ + head_size > window_.size()) {
      return false;
    }
    auto job = decode_fields(window_.view(offset_ + 4 + name_size, fields_size), clock_);
    if (!job) {
      // The state is the last field, and all of a record may be there though it is zero.
      return give_up(head_size - 4, "a record has impossible values");
    }
    const std::size_t size = head_size + (name_size > 0 ? job->body_size : 0);
    if (name_size > 0) {
      if (!read_tube_and_body(*job, name_size)) {
        return give_up(size, "a job's body does not end where its record says");
      }
      if (!is_printable_name(job->image.tube)) {
        return give_up(0, "a tube's name is damaged");
      }
    }
    if (storage::Job* added = apply(*job); added != nullptr && name_size > 0) {
      const storage::BodyAddress address{static_cast<std::uint32_t>(offset_),
                                         static_cast<std::uint32_t>(head_size)};
      storage::Queue::relocate(*added, location_, address);
    }
    offset_ += size;
    return true;
  }

  /// A queue that pages gets the body later, one at a time, so that it need never hold two.
  bool read_tube_and_body(StoredJob& job, std::size_t name_size) {
    const std::size_t head_size = 4 + name_size + fields_size;
    const std::size_t size = job.body_size - 2;
    if (queue_.bodies().is_on() && size > storage::Job::largest_unpaged_body) {
      job.image.tube = tube_ = window_.view(offset_ + 4, name_size);
      job.image.size_on_disk = static_cast<std::uint32_t>(size);
      return window_.view(offset_ + head_size + size, 2) == "\r\n";
    }
    const std::string_view bytes = window_.view(offset_, head_size + job.body_size);
    job.image.tube = bytes.substr(4, name_size);
    job.image.body = bytes.substr(head_size, size);
    return bytes.size() == head_size + job.body_size && bytes.ends_with("\r\n");
  }

  /// beanstalkd fills its files with zeros first. A record was cut short by a crash if nothing but
  /// those follows from some point within its first `size` bytes.
  bool give_up(std::size_t size, std::string_view cause) {
    if (data_end_ < offset_ + size && !holds_later_record()) {
      return false;
    }
    throw Refusal(fmt::format(
        "{}, offset {}: {}, so beanstalkd's binlog cannot be imported. No file was changed. "
        "Restore the file from a backup, or cut it at that offset and lose what follows",
        disk_.path(name_), offset_, cause));
  }

  /// A damaged length can make a record seem to reach past all the data, like one that was cut.
  bool holds_later_record() {
    constexpr std::string_view body_end = "\r\n";
    const std::string_view rest = window_.view(offset_, data_end_ - offset_ + fields_size);
    for (auto at = rest.find(body_end); at != std::string_view::npos;
         at = rest.find(body_end, at + 1)) {
      FieldReader fields(rest.substr(at + body_end.size()));
      fields.take_bytes(fields.take<std::uint32_t>());
      const std::string_view candidate = fields.take_bytes(fields_size);
      if (fields.ok() && decode_fields(candidate, clock_)) {
        return true;
      }
    }
    return false;
  }

  storage::Job* apply(StoredJob& stored) {
    storage::JobImage& image = stored.image;
    storage::JobStatus& status = image.status;
    if (stored.state == StoredState::delayed) {
      status.state = JobState::delayed;
    } else if (stored.state == StoredState::buried) {
      // beanstalkd does not store when. Taking now keeps `older-than` on the safe side.
      status.state = JobState::buried;
      status.failure = storage::Failure::buried;
      status.at = status.failed_at = queue_.now();
      status.burial = ++burials_;
    } else {
      status.at = std::min(image.created, queue_.now()) + status.delay;
    }

    storage::Change change = storage::JobAdded{image};
    if (stored.state == StoredState::deleted) {
      change = storage::JobRemoved{image.id, storage::JobRemoved::Reason::deleted};
    } else if (image.tube.empty()) {
      change = storage::JobChanged{image.id, status};
    }
    catch_up(change, queue_.now());
    return queue_.apply(change);
  }

  Disk& disk_;
  storage::Queue& queue_;
  storage::WallClock clock_;
  std::uint64_t burials_ = 0;

  std::string name_;
  /// The file's place in the list.
  storage::Location location_{};
  /// Of the present record, where the window has moved on.
  std::string tube_;
  FileWindow window_;
  std::uint64_t data_end_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace

std::vector<std::string> list_beanstalkd_files(Disk& disk, const std::string& folder) {
  std::vector<std::string> names;
  for (const std::uint32_t number : numbers_among(disk.list(folder), file_name)) {
    names.push_back(file_name(number));
  }
  return names;
}

std::size_t read_beanstalkd_log(Disk& disk, storage::Queue& queue, storage::WallClock clock,
                                const Progress& progress) {
  const std::vector<std::string> names = list_beanstalkd_files(disk, ".");
  Importer importer(disk, queue, clock);
  std::size_t cut_short = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (progress) {
      progress(i, names.size());
    }
    cut_short += importer.read_file(names[i], i) ? 0 : 1;
  }
  return cut_short;
}

BodySource bodies_in_beanstalkd_log(Disk& disk) {
  return [&disk, names = list_beanstalkd_files(disk, "."), file = std::shared_ptr<File>(),
          open = storage::Location()](const storage::Job& job) mutable {
    const std::string& name = names.at(static_cast<std::size_t>(job.location()));
    if (!file || open != job.location()) {
      file = disk.open(name, Disk::Mode::read);
      open = job.location();
    }
    auto block = storage::SharedBody::allocate(job.body_size());
    const std::uint64_t offset = std::uint64_t{job.body_address().offset} + job.body_address().head;
    if (file->read(offset, {block.bytes.get(), block.size}) < block.size) {
      throw Refusal(fmt::format("{} was cut short during the import", disk.path(name)));
    }
    return block;
  };
}

}  // namespace haricot::binlog
