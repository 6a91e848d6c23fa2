#include "server/handover/state/queue_sender.hpp"

#include "server/handover/state/counters.hpp"
#include "server/handover/state/trend_image.hpp"

namespace haricot::server::handover {
namespace {

/// Some seconds of changes, at the highest rates.
constexpr std::uint64_t longest_lag = 256U << 20;

}  // namespace

StreamStart QueueSender::start_of(const Engine& engine, BinlogDurability* binlog) {
  return {engine.clock().offset, binlog != nullptr ? binlog->figures().oldest_segment : 0,
          engine.queue().bodies().is_on()};
}

QueueSender::QueueSender(Engine& engine, BinlogDurability* binlog, const StreamStart& start,
                         binlog::FrameQueue& frames)
    : engine_(engine),
      binlog_(binlog),
      frames_(frames),
      feed_(engine.queue(), frames, {start.clock_offset}, longest_lag,
            std::bind_front(&QueueSender::note_placement, this)) {
  // These are megabytes, so they do not wait for the pause. The next sample covers the gap.
  const Trends::State& trends = engine.trends().state();
  for (const auto& [name, series] : trends.series) {
    add_message(frames_, kind::trend, TrendImage::of(trends, name));
  }
  if (binlog_ != nullptr) {
    binlog_->log().tell_moves_to(std::bind_front(&QueueSender::note_move, this));
  }
}

QueueSender::~QueueSender() {
  if (binlog_ != nullptr) {
    binlog_->log().tell_moves_to(nullptr);
  }
}

void QueueSender::note_placement(storage::JobId job, storage::Location location,
                                 storage::BodyAddress address) {
  if (binlog_ == nullptr) {
    return;
  }
  binlog::Placement placement = binlog_->log().index().placement_of(job, location, address);
  // Only a finished job can be in no segment of the log.
  if (placement.segment > binlog_->log().end().segment) {
    placement = {};
  }
  if (std::exchange(last_placement_, placement) != placement) {
    add_message(frames_, kind::placement, JobPlacement{placement});
  }
}

void QueueSender::note_move(const binlog::Compactor::Move& move) noexcept {
  try {
    const binlog::Placement to =
        binlog_->log().index().placement_of(move.id, move.location, move.address);
    add_message(frames_, kind::move, JobPlacement{to, move.id, move.is_of_key});
  } catch (const std::exception&) {
    lost_a_move_ = true;
  }
}

bool QueueSender::run(std::uint64_t ahead) {
  if (feed_.fill(ahead) && !std::exchange(has_caught_up_, true)) {
    frames_.add(kind::caught_up);
  }
  if (feed_.is_overrun() || lost_a_move_) {
    throw Failure("the new process did not keep up with the clients, or memory ran out");
  }
  return has_caught_up_;
}

void QueueSender::add(const ConnectionImage& connection) {
  add_message(frames_, kind::connection, connection);
}

void QueueSender::finish(std::string relay) {
  for (storage::TubeCounts& counts : engine_.queue().tube_counts()) {
    add_message(frames_, kind::tube, TubeCountsImage{std::move(counts)});
  }
  Ending ending{.started = engine_.started(),
                .marks_origin = engine_.context().marks().origin(),
                .counters = counters_of(engine_.context(), binlog_),
                .relay = std::move(relay)};
  if (binlog_ != nullptr) {
    ending.log = binlog_->log().image();
  }
  add_message(frames_, kind::ending, ending);
}

}  // namespace haricot::server::handover
