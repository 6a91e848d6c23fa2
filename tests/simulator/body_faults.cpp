#include "tests/simulator/body_faults.hpp"

namespace haricot::test {

void BodyFaults::step() {
  require(machine_.disk.used() <= machine_.most_used, "the files have passed --max-disk");
  const std::uint64_t roll = dice_.below(100);
  if (roll < 30) {
    // As a put does when memory is short.
    machine_.process->queue.bodies().evict_down_to(dice_.pick({0U, 0U, 2000U}));
  } else if (roll < 98) {
    const Reads::Trouble worst = loses_bodies_ ? Reads::Trouble::lasting : Reads::Trouble::passing;
    machine_.step_read(dice_.one_in(10) ? dice_.pick({Reads::Trouble::passing, worst})
                                        : Reads::Trouble::none);
  } else if (loses_bodies_) {
    damage_a_record();
  }
  require(loses_bodies_ || machine_.process->queue.totals().lost_bodies == 0,
          "a sound body was lost");
}

// Any byte of it, where that is in its first segment. A read finds that before anything else
// can happen, since a start would rightly refuse some damage that no read has found.
void BodyFaults::damage_a_record() {
  machine_.disk.cancel_plan();
  machine_.come_to_rest();
  storage::Queue& queue = machine_.process->queue;
  storage::Job* job =
      queue.find_job_from(storage::JobId{dice_.below(number(queue.highest_id()) + 1)});
  if (job == nullptr || !job->is_paged()) {
    return;
  }
  const std::vector<binlog::Piece> pieces = machine_.process->log->index().pieces_of(*job);
  const binlog::Piece& piece = pieces[dice_.below(pieces.size())];
  const std::string name = binlog::segment_name(piece.record.segment);
  const std::uint64_t head = binlog::frame_header_size + piece.head;
  const std::uint64_t offset =
      piece.record.offset + dice_.below(dice_.pick({head, head + piece.size}));
  if (piece.record >= machine_.process->log->checkpoint().synced ||
      offset >= machine_.disk.open(name, binlog::Disk::Mode::read)->size()) {
    return;
  }
  const storage::JobId id = job->id();
  machine_.disk.flip(name, offset);
  queue.bodies().evict(*job);
  queue.fetch_body(*job, storage::Queue::Along::same_tube_and_state);
  machine_.come_to_rest();
  require(queue.find_job(id)->body_is_lost(), name_of(id) + " has kept a damaged body");
  ++coverage_.records_damaged;
}

}  // namespace haricot::test
