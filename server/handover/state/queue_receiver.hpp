// The new process's side of the stream, without its socket. It fills a queue, keeps what comes in
// the pause, and then makes the queue live.
#pragma once

#include "binlog/format/decoder.hpp"
#include "server/binlog/startup.hpp"
#include "server/engine/engine.hpp"
#include "server/handover/state/messages.hpp"

namespace haricot::server::handover {

class QueueReceiver {
 public:
  /// Is given each connection, with its place among those that were sent.
  using Resume = std::function<void(std::size_t index, ConnectionImage)>;

  /// `queue` is empty. Its `BodyCache` is on if the stream has bodies on disk.
  QueueReceiver(storage::Queue& queue, const StreamStart& start);

  /// `body` is the one that came ahead of the frame, if any. It skips a frame of a kind that it
  /// does not know, and throws `Failure` for one that it cannot read.
  void take(const Frame& frame, const storage::SharedBody& body);

  bool has_caught_up() const { return has_caught_up_; }
  /// Set by the last frame.
  const std::optional<Ending>& ending() const { return ending_; }
  /// For a server with a binlog.
  binlog::Succession& succession() { return succession_.value(); }

  /// After the ending, for an engine that has not run yet. `binlog` is null without one.
  void take_over(Engine& engine, BinlogDurability* binlog, storage::TimePoint now,
                 const Resume& resume);

 private:
  void apply(std::string_view records, const storage::SharedBody& body);

  storage::Queue& queue_;
  storage::WallClock clock_;
  binlog::Decoder decoder_;
  std::optional<binlog::Succession> succession_;
  binlog::Placement placement_;
  bool has_caught_up_ = false;

  std::vector<ConnectionImage> connections_;
  std::vector<TubeCountsImage> tubes_;
  Trends::State trends_;
  std::optional<Ending> ending_;
};

}  // namespace haricot::server::handover
