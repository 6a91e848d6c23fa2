// The old process's side of the stream, without its socket: the queue while it goes on serving, and
// then in the pause all that changes do not carry.
#pragma once

#include "binlog/feed/feed.hpp"
#include "server/binlog/durability.hpp"
#include "server/engine/engine.hpp"
#include "server/handover/state/messages.hpp"

namespace haricot::server::handover {

class QueueSender {
 public:
  /// About what the socket takes at once.
  static constexpr std::uint64_t usual_ahead = 256 * 1024;

  /// It may be taken some time before the sender is made. `binlog` is null without one.
  static StreamStart start_of(const Engine& engine, BinlogDurability* binlog);

  QueueSender(Engine& engine, BinlogDurability* binlog, const StreamStart& start,
              binlog::FrameQueue& frames);
  QueueSender(const QueueSender&) = delete;
  QueueSender& operator=(const QueueSender&) = delete;
  ~QueueSender();

  /// Adds a slice of the snapshot, unless `ahead` bytes are waiting to be sent. True once all of it
  /// has been added. Throws `Failure` if the frames have piled up.
  bool run(std::uint64_t ahead = usual_ahead);

  /// In the pause, while no task is out: first each connection, and then the rest. The engine can
  /// go on all the same.
  void add(const ConnectionImage& connection);
  void finish(std::string relay);

 private:
  void note_placement(storage::JobId job, storage::Location location, storage::BodyAddress address);
  void note_move(const binlog::Compactor::Move& move) noexcept;

  Engine& engine_;
  BinlogDurability* binlog_;
  binlog::FrameQueue& frames_;
  binlog::Feed feed_;
  /// Jobs come in runs, so a placement is sent only when it differs from this.
  binlog::Placement last_placement_;
  bool has_caught_up_ = false;
  bool lost_a_move_ = false;
};

}  // namespace haricot::server::handover
