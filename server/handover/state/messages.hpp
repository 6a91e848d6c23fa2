// What the two processes of a handover tell each other; docs/handover-format.md describes it. Every
// later release must read it, so no kind's or field's number is ever changed or used again.
#pragma once

#include <stdexcept>

#include "binlog/feed/frames.hpp"
#include "binlog/write/log_image.hpp"
#include "server/codec/protobuf.hpp"
#include "server/config/address.hpp"
#include "server/engine/session_image.hpp"

namespace haricot::server::handover {

/// It rises when a release that skipped what it does not know would do harm.
inline constexpr std::uint32_t format_version = 1;

/// The handover cannot go on. The text says why, for the operator.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The kinds of frames, beside those of `binlog::Feed`.
namespace kind {
using binlog::FrameKind;
// From the old process, in this order
inline constexpr FrameKind descriptors{16};
inline constexpr FrameKind offer{17};
inline constexpr FrameKind placement{18};
inline constexpr FrameKind move{19};
inline constexpr FrameKind caught_up{20};
inline constexpr FrameKind connection{21};
inline constexpr FrameKind tube{22};
inline constexpr FrameKind ending{23};
inline constexpr FrameKind go{24};
/// Ahead of the first changes.
inline constexpr FrameKind trend{25};
// From the new one
inline constexpr FrameKind accepted{32};
inline constexpr FrameKind progress{33};
inline constexpr FrameKind loaded{34};
inline constexpr FrameKind ready{35};
/// Its bytes are the reason, as text.
inline constexpr FrameKind refusal{36};
}  // namespace kind

using Frame = binlog::FrameReader::Frame;

void add_message(binlog::FrameQueue& frames, binlog::FrameKind kind, const auto& message) {
  frames.add(kind, codec::encode(message));
}

template <class Message>
Message message_in(const Frame& frame) {
  if (std::optional<Message> message = codec::decode<Message>(frame.bytes)) {
    return *std::move(message);
  }
  throw Failure("a message from the old process is malformed");
}

struct NamedText {
  std::string name;
  std::string text;

  static void fields(auto& self, auto field) {
    field(1, self.name);
    field(2, self.text);
  }
};

struct ListenerImage {
  ListenerKind kind;
  bool is_from_systemd = false;

  static void fields(auto& self, auto field) {
    field(1, self.kind.service);
    field(2, self.kind.tls);
    field(3, self.is_from_systemd);
  }
};

/// What is needed to read the stream of a queue.
struct StreamStart {
  /// The times in records are the monotonic clock's, plus this.
  storage::Duration clock_offset{0};
  /// 0 without a binlog.
  std::uint32_t first_segment = 0;
  /// Under `--max-disk`: jobs may come without their bodies, and all have their addresses.
  bool has_bodies_on_disk = false;
};

/// A descriptor for each listener comes before it.
struct Offer {
  std::uint32_t version = 0;
  /// See `fixed_settings`.
  std::vector<NamedText> settings;
  /// By path.
  std::vector<NamedText> key_files;
  std::vector<ListenerImage> listeners;
  std::vector<std::string> socket_files;
  StreamStart stream;
  /// About how many descriptors will follow.
  std::uint64_t connections = 0;
  /// By tube, the words of the `--tube` options that were last applied.
  std::vector<NamedText> tube_options;
  /// The names of the config file's schedules that were last applied.
  std::vector<std::string> schedules;

  static void fields(auto& self, auto field) {
    field(1, self.version);
    field(2, self.settings);
    field(3, self.key_files);
    field(4, self.listeners);
    field(5, self.socket_files);
    field(6, self.stream.clock_offset);
    field(7, self.stream.first_segment);
    field(8, self.connections);
    field(9, self.tube_options);
    field(10, self.stream.has_bodies_on_disk);
    field(11, self.schedules);
  }
};

/// As a `placement`, it holds for the jobs that follow. As a `move`, it is about the one it names.
struct JobPlacement {
  binlog::Placement placement;
  storage::JobId job{};
  /// It is the key kept under that id that has moved.
  bool is_of_key = false;

  static void fields(auto& self, auto field) {
    field(1, self.placement.segment);
    field(2, self.placement.body);
    field(3, self.job);
    field(4, self.placement.address.offset);
    field(5, self.placement.address.head);
    field(6, self.placement.has_head_checksum);
    field(7, self.is_of_key);
  }
};

/// A descriptor for each has come before, in the same order.
struct ConnectionImage {
  SessionImage session;
  bool is_tcp = false;

  static void fields(auto& self, auto field) {
    field(1, self.session);
    field(2, self.is_tcp);
  }
};

struct TubeCountsImage : storage::TubeCounts {
  static void fields(auto& self, auto field) {
    const auto totals = [&](std::uint32_t first, auto& of) {
      field(first, of.puts);
      field(first + 1, of.deletes);
      field(first + 2, of.pauses);
      field(first + 3, of.failures);
      field(first + 4, of.exhausted);
      field(first + 5, of.expired);
      field(first + 6, of.duplicates);
    };
    field(1, self.name);
    field(2, self.is_recent);
    field(3, self.has_unstored_settings);
    totals(4, self.totals);
    totals(32, self.earlier);
  }
};

struct NamedCount {
  std::string name;
  std::uint64_t count = 0;

  static void fields(auto& self, auto field) {
    field(1, self.name);
    field(2, self.count);
  }
};

struct HistogramImage {
  std::vector<std::uint64_t> buckets;
  /// The bits of a `double`.
  std::uint64_t total_seconds = 0;

  static void fields(auto& self, auto field) {
    field(1, self.buckets);
    field(2, self.total_seconds);
  }
};

struct Counters {
  /// By the command's name.
  std::vector<NamedCount> commands;
  /// By the names in `counters.cpp`.
  std::vector<NamedCount> events;
  HistogramImage wait_times;
  HistogramImage run_times;
  HistogramImage sync_times;
  HistogramImage body_waits;

  static void fields(auto& self, auto field) {
    field(1, self.commands);
    field(2, self.events);
    field(3, self.wait_times);
    field(4, self.run_times);
    field(5, self.sync_times);
    field(6, self.body_waits);
  }
};

/// With a log, the descriptor of its lock has come before those of the connections.
struct Ending {
  storage::TimePoint started;
  std::string marks_origin;
  Counters counters;
  std::optional<binlog::LogImage> log;
  /// On a node of a cluster, an encoded `RelayImage`.
  std::string relay;

  static void fields(auto& self, auto field) {
    field(1, self.started);
    field(2, self.marks_origin);
    field(3, self.counters);
    field(4, self.log);
    field(5, self.relay);
  }
};

}  // namespace haricot::server::handover
