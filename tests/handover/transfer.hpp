// The two ends of a handover's stream in one process, with no socket between them.
#pragma once

#include "server/handover/state/queue_receiver.hpp"
#include "server/handover/state/queue_sender.hpp"

namespace haricot::test {

namespace handover = server::handover;

class Transfer {
 public:
  /// `binlog` is null without one, and `copy` is empty.
  Transfer(server::Engine& old, server::BinlogDurability* binlog,
           const handover::StreamStart& start, storage::Queue& copy)
      : sender(old, binlog, start, frames), receiver(copy, start) {}

  /// Passes up to so many of the bytes that wait to the receiver.
  void deliver(std::uint64_t limit = UINT64_MAX) {
    while (limit > 0 && !frames.empty()) {
      std::string_view input = frames.front().substr(0, limit);
      const std::size_t size = input.size();
      if (recording) {
        *recording += input;
      }
      while (const auto frame = reader_.read(input)) {
        receiver.take(*frame, reader_.take_body());
      }
      frames.consume(size);
      limit -= size;
    }
  }

  void catch_up() {
    while (!receiver.has_caught_up()) {
      sender.run();
      deliver();
    }
  }

  /// The old process's part of the pause.
  void finish(const std::vector<server::SessionImage>& sessions, std::string relay = {}) {
    catch_up();
    for (const server::SessionImage& session : sessions) {
      sender.add({session, true});
    }
    sender.finish(std::move(relay));
    deliver();
  }

  binlog::FrameQueue frames;
  handover::QueueSender sender;
  handover::QueueReceiver receiver;
  /// Set it to keep the bytes that are delivered.
  std::optional<std::string> recording;

 private:
  binlog::FrameReader reader_{UINT32_MAX, binlog::max_body_size};
};

}  // namespace haricot::test
