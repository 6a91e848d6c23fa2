#include "server/handover/attempt.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "server/handover/state/conditions.hpp"
#include "server/process/key_files.hpp"
#include "server/process/process.hpp"

namespace haricot::server::handover {
namespace {

using storage::Millis;
using storage::Seconds;
using Standing = cluster::Node::Standing;

/// The new process says several times a second that it is making progress.
constexpr Seconds longest_silence{10};
constexpr Seconds longest_silence_in_pause{1};
/// Each so many bytes in the clients' buffers add a second to that.
constexpr std::uint64_t copied_in_a_second = 16U << 20;
constexpr std::chrono::minutes longest_loading{10};

/// The pause copies what the clients' buffers hold, several times over. So it is put off for a
/// while if they hold more than this.
constexpr std::uint64_t buffers_at_pause = 2U << 20;
constexpr Seconds patience_with_buffers{2};

/// For a request over TLS or HTTP to end.
constexpr Millis patience_with_channels{500};
/// For a step-down, and again for the disk to finish a task and the new process to draw level.
constexpr Seconds longest_preparation{10};

/// The pause begins only when no more changes than this are still to be sent.
constexpr std::uint64_t lag_at_pause = 256 * 1024;

/// With more changes than this unsent, the snapshot stands still.
constexpr std::uint64_t lag_to_hold_back = QueueSender::usual_ahead;
/// Clients are then held back until those are sent, or the new process has taken none for a while.
constexpr Millis longest_hold{50};
constexpr Millis patience_in_hold{10};

Failure silent_for(Seconds time) {
  return Failure(fmt::format("the new process has not answered for {} s", time.count()));
}

}  // namespace

Attempt::Attempt(const Parts& parts, Child child)
    : parts_(parts),
      conduit_(child.conduit),
      stream_(QueueSender::start_of(parts.reactor.engine(), parts.storage.binlog)),
      phase_began_(monotonic_now()),
      heard_at_(phase_began_) {
  offer();
}

// NOLINTNEXTLINE(bugprone-exception-escape): it throws only if memory has run out.
Attempt::~Attempt() {
  parts_.reactor.reopen_channels();
  if (parts_.node != nullptr) {
    parts_.node->set_standing(Standing::full);
  }
}

void Attempt::offer() {
  Offer offer{.version = format_version,
              .settings = fixed_settings(parts_.options),
              .socket_files = parts_.listener.unix_paths(),
              .stream = stream_,
              .connections = parts_.reactor.engine().context().counts().connections,
              .schedules = parts_.reactor.configured_schedules().names()};
  for (const auto& [path, content] : key_files::all_that_were_read()) {
    offer.key_files.push_back({path, content});
  }
  for (const auto& [tube, words] : parts_.reactor.tube_words()) {
    offer.tube_options.push_back({tube, words});
  }
  std::vector<int> descriptors;
  for (const Listener::Handle& handle : parts_.listener.handles()) {
    descriptors.push_back(handle.descriptor);
    offer.listeners.push_back({handle.kind, handle.is_from_systemd});
  }
  if (!conduit_.send_descriptors(descriptors, Millis(0))) {
    throw Failure("there are too many listeners");
  }
  add_message(conduit_.outgoing(), kind::offer, offer);
}

void Attempt::enter(Phase phase) {
  phase_ = phase;
  phase_began_ = monotonic_now();
}

bool Attempt::run() {
  const binlog::FrameQueue& unsent = conduit_.outgoing();
  lag_ += unsent.size() - std::min(unsent.size(), unsent_after_run_);
  hear();
  const bool has_more = sender_ && !sender_->run();
  conduit_.send();
  if (sender_ && std::min(lag_, unsent.size()) > lag_to_hold_back) {
    hold_clients_back(*sender_);
  }
  unsent_after_run_ = unsent.size();
  lag_ = std::min(lag_, unsent.size());
  prepare_to_pause();
  check_time();
  return has_more && unsent.empty();
}

// Clients can make changes faster than the new process takes them. The snapshot then gets as many
// bytes as they have had, or the handover would never end.
void Attempt::hold_clients_back(QueueSender& sender) {
  const storage::TimePoint end = monotonic_now() + longest_hold;
  const binlog::FrameQueue& unsent = conduit_.outgoing();
  sender.run(unsent.size() + lag_);
  while (!unsent.empty() && monotonic_now() < end && conduit_.await_room(patience_in_hold)) {
    conduit_.send();
  }
}

std::uint64_t Attempt::buffered_bytes() const {
  std::uint64_t bytes = 0;
  for (Connection& connection : parts_.reactor.connections()) {
    bytes += connection.is_plain() ? connection.session().buffered() : 0;
  }
  return bytes;
}

void Attempt::await_small_buffers() {
  enter(Phase::awaiting_small_buffers);
  if (const std::uint64_t bytes = buffered_bytes(); bytes > buffers_at_pause) {
    spdlog::info("the handover waits up to {} s for {} MiB of requests and replies to get through",
                 patience_with_buffers.count(), bytes >> 20);
  }
}

void Attempt::hear() {
  while (const std::optional<Frame> frame = conduit_.receive()) {
    heard_at_ = monotonic_now();
    if (frame->kind == kind::refusal) {
      throw Failure(fmt::format("the new process refused: {}", frame->bytes));
    }
    if (frame->kind == kind::accepted && phase_ == Phase::offered) {
      sender_.emplace(parts_.reactor.engine(), parts_.storage.binlog, stream_, conduit_.outgoing());
      enter(Phase::loading);
    } else if (frame->kind == kind::loaded && phase_ == Phase::loading) {
      await_small_buffers();
    } else if (frame->kind == kind::ready && phase_ == Phase::paused) {
      enter(Phase::done);
    }
  }
  if (conduit_.has_ended()) {
    throw Vanished();
  }
}

// The channels go first, since a node needs a leader to answer their last requests.
void Attempt::prepare_to_pause() {
  cluster::Node* node = parts_.node;
  if (phase_ == Phase::awaiting_small_buffers &&
      (buffered_bytes() <= buffers_at_pause ||
       monotonic_now() > phase_began_ + patience_with_buffers)) {
    parts_.reactor.hold_channels();
    enter(Phase::closing_channels);
  }
  if (phase_ == Phase::closing_channels &&
      parts_.reactor.close_channels(monotonic_now() > phase_began_ + patience_with_channels)) {
    enter(Phase::stepping_down);
    if (node != nullptr) {
      node->set_standing(Standing::follower);
      parts_.reactor.end_event();
    }
  }
  if (phase_ == Phase::stepping_down && (node == nullptr || node->can_hand_over()) &&
      conduit_.outgoing().size() <= lag_at_pause) {
    enter(Phase::ready_to_pause);
  }
}

void Attempt::check_time() const {
  const storage::TimePoint now = monotonic_now();
  if (phase_ <= Phase::loading && now > heard_at_ + longest_silence) {
    throw silent_for(longest_silence);
  }
  if (phase_ == Phase::loading && now > phase_began_ + longest_loading) {
    throw Failure(fmt::format("the new process has not loaded the queue in {} minutes",
                              longest_loading.count()));
  }
  if (phase_ >= Phase::stepping_down && now > phase_began_ + longest_preparation) {
    const char* obstacle = parts_.node != nullptr
                               ? "this node could not step down or reach a leader"
                               : "the new process has not caught up";
    throw Failure(fmt::format("{} within {} s",
                              is_ready_to_pause() ? "the binlog's disk has not answered" : obstacle,
                              longest_preparation.count()));
  }
}

void Attempt::pause() {
  sender_->run();
  enter(Phase::paused);
  const Seconds patience =
      longest_silence_in_pause + Seconds(buffered_bytes() / copied_in_a_second);
  send_connections();
  sender_->finish(parts_.node != nullptr ? codec::encode(parts_.node->relay().image()) : "");
  while (phase_ != Phase::done) {
    conduit_.send();
    if (!conduit_.wait(patience)) {
      throw silent_for(patience);
    }
    hear();
  }
  // All else has been read, so there is room for this. Once it is sent there is no way back.
  conduit_.outgoing().add(kind::go);
  conduit_.send();
  if (conduit_.has_dropped_output() || !conduit_.outgoing().empty()) {
    throw Vanished();
  }
}

void Attempt::send_connections() {
  std::vector<int> descriptors;
  if (parts_.storage.binlog != nullptr) {
    descriptors.push_back(parts_.storage.lock);
  }
  for (Connection& connection : parts_.reactor.connections()) {
    descriptors.push_back(connection.socket().native_handle());
  }
  if (!conduit_.send_descriptors(descriptors, longest_silence_in_pause)) {
    throw silent_for(longest_silence_in_pause);
  }
  for (Connection& connection : parts_.reactor.connections()) {
    sender_->add({connection.session().image(), connection.socket().is_tcp()});
    if (conduit_.outgoing().size() > lag_at_pause) {
      conduit_.send();
    }
  }
}

}  // namespace haricot::server::handover
