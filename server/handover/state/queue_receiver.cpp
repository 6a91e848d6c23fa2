#include "server/handover/state/queue_receiver.hpp"

#include <numeric>

#include "binlog/feed/feed.hpp"
#include "server/handover/state/counters.hpp"
#include "server/handover/state/trend_image.hpp"

namespace haricot::server::handover {

QueueReceiver::QueueReceiver(storage::Queue& queue, const StreamStart& start)
    : queue_(queue), clock_{start.clock_offset} {
  if (start.first_segment != 0) {
    succession_.emplace(queue, start.first_segment);
  }
  if (start.has_bodies_on_disk) {
    decoder_.allow_bodies_on_disk();
  }
}

void QueueReceiver::take(const Frame& frame, const storage::SharedBody& body) {
  if (frame.kind == binlog::FrameKind::changes) {
    apply(frame.bytes, body);
  } else if (frame.kind == kind::placement) {
    placement_ = message_in<JobPlacement>(frame).placement;
  } else if (frame.kind == kind::move) {
    const auto move = message_in<JobPlacement>(frame);
    move.is_of_key ? succession().move_key(move.job, move.placement)
                   : succession().move(move.job, move.placement);
  } else if (frame.kind == kind::caught_up) {
    has_caught_up_ = true;
  } else if (frame.kind == kind::connection) {
    connections_.push_back(message_in<ConnectionImage>(frame));
  } else if (frame.kind == kind::tube) {
    tubes_.push_back(message_in<TubeCountsImage>(frame));
  } else if (frame.kind == kind::trend) {
    message_in<TrendImage>(frame).add_to(trends_);
  } else if (frame.kind == kind::ending) {
    ending_ = message_in<Ending>(frame);
  }
}

void QueueReceiver::apply(std::string_view records, const storage::SharedBody& body) {
  if (const binlog::Decoding decoding = decoder_.decode(records, clock_);
      decoding != binlog::Decoding::ok) {
    throw Failure(decoding == binlog::Decoding::too_new
                      ? "the queue uses a feature of a later release"
                      : "a record from the old process is malformed");
  }
  for (storage::Change& change : decoder_.changes()) {
    binlog::attach_body(change, body);
    if (succession_) {
      succession_->apply(change, placement_);
    } else {
      queue_.apply(change);
    }
  }
}

void QueueReceiver::take_over(Engine& engine, BinlogDurability* binlog, storage::TimePoint now,
                              const Resume& resume) {
  std::vector<std::size_t> line(connections_.size());
  std::iota(line.begin(), line.end(), 0);
  std::ranges::stable_sort(line, {},
                           [&](std::size_t i) { return connections_[i].session.place_in_line; });
  for (const std::size_t index : line) {
    resume(index, std::move(connections_[index]));
  }
  for (const TubeCountsImage& counts : tubes_) {
    queue_.inherit(counts);
  }
  engine.take_over(now, ending_.value().started);
  inherit_counters(*ending_, engine.context(), binlog);
  engine.trends().inherit(std::move(trends_));
}

}  // namespace haricot::server::handover
