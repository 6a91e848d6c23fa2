#include "binlog/recover/inspection.hpp"

#include <set>

#include <fmt/format.h>

namespace haricot::binlog {
namespace {

using storage::JobId;

/// Stands in for a checkpoint that is lost. All up to the last intact record then counts as synced.
Checkpoint guess_checkpoint(Disk& disk) {
  const std::vector<std::uint32_t> numbers = list_segments(disk);
  FileWindow window;
  for (const std::uint32_t number : numbers) {
    const std::string name = segment_name(number);
    window.open(disk.open(name, Disk::Mode::read));
    if (const auto header =
            decode_segment_header(window.view(0, segment_header_size), disk.path(name))) {
      return {.salt = header->salt, .first_segment = numbers.front(), .synced = {}};
    }
  }
  throw Refusal(fmt::format("{} holds no Haricot log that can be read", disk.path(".")));
}

BodySource bodies_in(Disk& disk, Salt salt, LiveIndex live) {
  return [&disk, live = std::make_shared<LiveIndex>(std::move(live)),
          reader = std::make_shared<PieceReader>(disk, salt)](const storage::Job& job) {
    auto block = storage::SharedBody::allocate(job.body_size());
    if (const auto bad = reader->read_body(live->pieces_of(job), {block.bytes.get(), block.size})) {
      throw Refusal(fmt::format("{}, offset {}: a body could be read once, but now {}. Try again",
                                disk.path(segment_name(bad->piece.record.segment)),
                                bad->piece.record.offset, bad->flaw));
    }
    return block;
  };
}

class Inspector {
 public:
  Inspector(Disk& disk, const Checkpoint& checkpoint, bool checkpoint_is_real,
            storage::Queue& queue, storage::WallClock clock, const Progress& progress)
      : disk_(disk),
        checkpoint_(checkpoint),
        checkpoint_is_real_(checkpoint_is_real),
        queue_(queue),
        reader_(disk, checkpoint, progress),
        live_(checkpoint.first_segment),
        replay_(disk, queue, live_, clock) {}

  Inspection run() {
    if (!checkpoint_is_real_) {
      result_.damage.push_back({checkpoint_name, 0, "the file is missing or damaged",
                                Position{checkpoint_.first_segment, 0}});
    }
    do {
      read_to_flaw();
    } while (pass_flaw());
    const std::vector<JobId> incomplete = replay_.finish();
    unseen_.insert(incomplete.begin(), incomplete.end());
    if (gaps_ == 0 && !incomplete.empty()) {
      note_gap({reader_.end(), "the log ends without a part of a job's body"}, std::nullopt);
    }
    result_.damaged_bodies = replay_.bury_damaged();
    sum_up();
    result_.bodies = bodies_in(disk_, checkpoint_.salt, std::move(live_));
    return std::move(result_);
  }

 private:
  void read_to_flaw() {
    while (checkpoint_.stage != Checkpoint::Stage::cutting || reader_.end() < checkpoint_.synced) {
      const auto entry = reader_.next();
      if (!entry) {
        return;
      }
      record_bytes_ += frame_header_size + entry->payload.size();
      if (!replay_.apply(*entry)) {
        note_gap({entry->start, "a record is malformed"}, reader_.end());
      }
      for (const storage::Change& change : replay_.changes()) {
        follow(change);
      }
    }
  }

  void follow(const storage::Change& change) {
    const JobId id = subject_of(change);
    if (id == JobId{}) {
      return;
    }
    if (std::holds_alternative<storage::JobRemoved>(change) || queue_.find_job(id) != nullptr) {
      unseen_.erase(id);
    } else {
      unseen_.insert(id);
    }
    if (gaps_ > 0) {
      since_gap_.insert(id);
    }
  }

  /// False at the end of the log.
  bool pass_flaw() {
    const Flaw flaw = reader_.flaw();
    if (checkpoint_is_real_ && reader_.end() >= checkpoint_.synced) {
      result_.torn_tail = data_past_end();
      return false;
    }
    const std::optional<Position> resumed = reader_.skip_flaw();
    if (resumed || checkpoint_is_real_ || data_past_end()) {
      note_gap(flaw, resumed);
    }
    return resumed.has_value();
  }

  void note_gap(const Flaw& flaw, std::optional<Position> resumed) {
    result_.damage.push_back({segment_name(flaw.at.segment), flaw.at.offset, flaw.cause, resumed});
    ++gaps_;
    since_gap_.clear();
  }

  std::optional<Position> data_past_end() {
    const Position end = reader_.end();
    FileWindow window;
    for (const std::uint32_t number : list_segments(disk_)) {
      if (number >= end.segment) {
        window.open(disk_.open(segment_name(number), Disk::Mode::read));
        const std::uint32_t from = number == end.segment ? end.offset : 0;
        if (window.end_of_data(from) > from) {
          return Position{number, from};
        }
      }
    }
    return std::nullopt;
  }

  void sum_up() {
    queue_.apply(storage::IdsIssued{std::max(checkpoint_.highest_id, reader_.highest_id())});
    queue_.take_over(queue_.now());
    result_.live_bytes = live_.live_bytes();
    result_.dead_bytes = record_bytes_ - std::min(record_bytes_, result_.live_bytes);
    for (const std::uint32_t number : list_segments(disk_)) {
      result_.file_bytes += disk_.open(segment_name(number), Disk::Mode::read)->size();
    }
    if (gaps_ == 0) {
      return;
    }
    if (!checkpoint_is_real_) {
      // Nothing says which ids the lost records had, so skip as many as there could have been.
      queue_.apply(storage::IdsIssued{
          JobId{number(queue_.highest_id()) + result_.file_bytes / frame_header_size}});
    }
    result_.lost.assign(unseen_.begin(), unseen_.end());
    for (const storage::Job* job = queue_.find_job_from({}); job != nullptr;
         job = queue_.find_job_from(next(job->id()))) {
      if (!since_gap_.contains(job->id())) {
        result_.doubtful.push_back(job->id());
      }
    }
  }

  Disk& disk_;
  Checkpoint checkpoint_;
  bool checkpoint_is_real_;
  storage::Queue& queue_;
  Reader reader_;
  LiveIndex live_;
  Replay replay_;

  Inspection result_;
  std::uint64_t record_bytes_ = 0;
  std::size_t gaps_ = 0;
  /// Jobs that were changed, but whose whole record has not come.
  std::set<JobId> unseen_;
  /// Jobs that are known to have outlived the last gap.
  std::set<JobId> since_gap_;
};

}  // namespace

Inspection inspect(Disk& disk, storage::Queue& queue, storage::WallClock clock,
                   const Progress& progress) {
  const std::optional<Checkpoint> checkpoint = read_checkpoint(disk);
  if (checkpoint && (checkpoint->stage == Checkpoint::Stage::importing ||
                     checkpoint->stage == Checkpoint::Stage::salvaging)) {
    throw Refusal(
        fmt::format("{} holds an import or a salvage that did not finish", disk.path(".")));
  }
  return Inspector(disk, checkpoint ? *checkpoint : guess_checkpoint(disk), checkpoint.has_value(),
                   queue, clock, progress)
      .run();
}

void write_salvaged(Disk& target, storage::Queue& queue, const OpenOptions& options,
                    const BodySource& bodies) {
  create_log(target, queue, options, Checkpoint::Stage::salvaging, bodies)
      ->enter_stage(Checkpoint::Stage::live);
}

}  // namespace haricot::binlog
