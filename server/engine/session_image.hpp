// A session as data, for the process that takes its connection over. Its held jobs are not here:
// the queue's changes name their holder. The numbers are those of docs/handover-format.md.
#pragma once

#include "protocol/request_reader.hpp"
#include "storage/sweep.hpp"

namespace haricot::server {

struct SweepImage {
  storage::Sweep::Plan plan{.limit = 0};
  storage::Mark mark;
  std::uint64_t count = 0;

  static void fields(auto& self, auto field) {
    field(1, self.plan.action);
    field(2, self.plan.scope);
    field(3, self.plan.states);
    field(4, self.plan.limit);
    field(5, self.plan.older_than);
    field(6, self.mark.last_id);
    field(7, self.mark.last_stamp);
    field(8, self.mark.time);
    field(9, self.mark.next_timer);
    field(10, self.count);
  }
};

struct SessionImage {
  storage::ClientId id{};
  std::string used;
  /// In order. Empty if it has never reserved, watched or ignored.
  std::vector<std::string> watched;
  bool is_producer = false;
  bool is_worker = false;

  /// Of those that wait, the lowest has waited longest.
  std::int64_t place_in_line = 0;
  std::optional<storage::TimePoint> wait_until;
  /// See `Client`. With it, `wait_until` is set although the client is not in line.
  storage::JobId awaited{};
  std::optional<SweepImage> sweep;
  /// See `Lateness`.
  std::optional<storage::TimePoint> held_up_since;

  /// What has been received and not run.
  std::string input;
  protocol::RequestReader::Progress reading;
  bool input_ended = false;

  std::string output;
  /// It must wait for the commit of all batches so far.
  bool output_is_held = false;
  bool is_closing = false;

  /// On a node of a cluster: see `RemoteSession::image`.
  std::string relayed;
  /// See `Client`.
  std::optional<storage::TimePoint> last_command;
  std::string address;
  /// See `Caller`. The permit is not here: the new process has rules of its own.
  bool use_was_refused = false;

  static void fields(auto& self, auto field) {
    field(1, self.id);
    field(2, self.used);
    field(3, self.watched);
    field(4, self.is_producer);
    field(5, self.is_worker);
    field(6, self.place_in_line);
    field(7, self.wait_until);
    field(8, self.sweep);
    field(9, self.held_up_since);
    field(10, self.input);
    field(11, self.reading.skipping);
    field(12, self.reading.to_skip);
    field(13, self.reading.dropped);
    field(14, self.reading.bare_lf);
    field(15, self.input_ended);
    field(16, self.output);
    field(17, self.output_is_held);
    field(18, self.is_closing);
    field(19, self.relayed);
    field(20, self.awaited);
    field(21, self.last_command);
    field(22, self.address);
    field(23, self.use_was_refused);
  }
};

}  // namespace haricot::server
