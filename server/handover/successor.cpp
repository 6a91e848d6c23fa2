#include "server/handover/successor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include <spdlog/spdlog.h>

#include "server/handover/child.hpp"
#include "server/handover/held_signals.hpp"
#include "server/handover/state/conditions.hpp"
#include "server/process/key_files.hpp"
#include "server/process/logging.hpp"

namespace haricot::server::handover {
namespace {

constexpr storage::Millis between_reports{200};
constexpr storage::Millis standby_slice{1};
/// Less than the old process waits, so that it gets the better reason.
constexpr storage::Seconds patience_with_etcd{8};

std::map<std::string, std::string> by_name(const std::vector<NamedText>& texts) {
  std::map<std::string, std::string> map;
  for (const NamedText& each : texts) {
    map[each.name] = each.text;
  }
  return map;
}

/// Should memory run out while there are two, the kernel is to kill the one that does not serve.
std::string exchange_oom_score(const std::string& score) {
  constexpr const char* path = "/proc/self/oom_score_adj";
  std::string earlier;
  std::ifstream(path) >> earlier;
  std::ofstream(path) << score;
  return earlier;
}

/// Each time that the table of descriptors doubles, the kernel makes a process with threads wait
/// for some milliseconds. That must not happen in the pause.
void make_room_for_descriptors(int any, std::uint64_t connections) {
  const std::uint64_t wanted = std::min(2 * connections + 1024, descriptor_limit() - 1);
  ::close(::fcntl(any, F_DUPFD_CLOEXEC, static_cast<int>(wanted)));
}

}  // namespace

std::unique_ptr<Successor> Successor::if_called_for() {
  const char* conduit = std::getenv(conduit_variable);
  if (conduit == nullptr) {
    return nullptr;
  }
  auto successor = std::make_unique<Successor>(static_cast<int>(std::strtol(conduit, nullptr, 10)));
  ::unsetenv(conduit_variable);
  return successor;
}

void Successor::listen(storage::Millis patience) {
  conduit_.send();
  conduit_.wait(patience);
  while (const std::optional<Frame> frame = conduit_.receive()) {
    take(*frame);
    if (conduit_.has_given_all_it_read()) {
      return;
    }
  }
  if (conduit_.has_ended()) {
    throw Failure("the old process ended before it had handed over");
  }
}

void Successor::take(const Frame& frame) {
  if (frame.kind == kind::offer) {
    offer_ = message_in<Offer>(frame);
  } else if (frame.kind == kind::go) {
    may_go_ = true;
  } else if (receiver_) {
    receiver_->take(frame, conduit_.take_body());
  }
}

void Successor::say(binlog::FrameKind kind) {
  conduit_.outgoing().add(kind);
  conduit_.send();
}

void Successor::report_progress() {
  if (const storage::TimePoint now = monotonic_now(); now >= progress_due_) {
    progress_due_ = now + between_reports;
    say(kind::progress);
  }
}

std::vector<Listener::Handle> Successor::accept(const Options& options) {
  const sigset_t signals = control_signal_set();
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  while (!offer_) {
    listen(between_reports);
  }
  check_offer(*offer_, options);
  oom_score_ = exchange_oom_score("1000");
  make_room_for_descriptors(conduit_.descriptor(), offer_->connections);

  key_files::fall_back_on(by_name(offer_->key_files));

  std::vector<Listener::Handle> handles;
  for (const int descriptor : conduit_.take_descriptors()) {
    const ListenerImage& image = offer_->listeners.at(handles.size());
    handles.push_back({descriptor, image.kind, image.is_from_systemd});
  }
  return handles;
}

void Successor::load_queue() {
  say(kind::accepted);
  while (!receiver_->has_caught_up()) {
    listen(between_reports);
    report_progress();
  }
}

// A log is made from the ending, and an engine needs its storage from the start.
Storage Successor::inherit_storage(storage::Queue& queue, const Options& options) {
  // A reload must say if it cannot read a file.
  key_files::fall_back_on({});
  receiver_.emplace(queue, offer_->stream);
  load_queue();
  if (!options.binlog) {
    return keep_in_memory(options);
  }
  say(kind::loaded);
  while (!receiver_->ending()) {
    listen(between_reports);
  }
  descriptors_ = conduit_.take_descriptors();
  const int lock = descriptors_.at(0);
  descriptors_.erase(descriptors_.begin());
  return inherit_binlog(receiver_->succession(), receiver_->ending()->log.value(), lock, options);
}

// A node loads the queue from etcd, as any follower does, and goes on following until the pause.
void Successor::stand_by(const Parts& parts) {
  ClusterService& service = *parts.reactor.cluster;
  const auto busy = asio::make_work_guard(parts.io);
  std::optional<Sequence> reached = 0;
  storage::TimePoint reached_at = monotonic_now();
  while (!receiver_->ending()) {
    const storage::TimePoint now = monotonic_now();
    service.run_turn(now, wall_clock(now));
    if (reached && reached != parts.node->loading_progress()) {
      reached = parts.node->loading_progress();
      reached_at = now;
      reached ? report_progress() : say(kind::loaded);
    } else if (reached && now > reached_at + patience_with_etcd) {
      throw Failure("it cannot load the queue from etcd. The lines before this may say why");
    }
    service.next_deadline() <= now ? parts.io.poll() : parts.io.run_one_for(standby_slice);
    while (!receiver_->ending() && conduit_.wait(storage::Millis(0))) {
      listen(storage::Millis(0));
    }
  }
}

void Successor::resume(const Parts& parts) {
  receiver_->take_over(parts.reactor.engine(), parts.storage.binlog, monotonic_now(),
                       [&](std::size_t index, ConnectionImage image) {
                         parts.reactor.adopt(descriptors_.at(index), image.is_tcp,
                                             std::move(image.session));
                         report_progress();
                       });
  if (parts.node != nullptr) {
    parts.node->relay().inherit(
        codec::decode<cluster::RelayImage>(receiver_->ending()->relay).value());
    parts.node->set_standing(cluster::Node::Standing::full);
  }
}

std::string Successor::take_over(const Parts& parts) {
  const pid_t predecessor = ::getppid();
  try {
    if (parts.node != nullptr) {
      parts.node->set_standing(cluster::Node::Standing::standby);
      stand_by(parts);
      parts.io.restart();
    } else if (!receiver_->ending()) {
      say(kind::loaded);
    }
    while (!receiver_->ending()) {
      listen(between_reports);
    }
    std::ranges::copy(conduit_.take_descriptors(), std::back_inserter(descriptors_));
    resume(parts);
    say(kind::ready);
    while (!may_go_) {
      listen(between_reports);
    }
  } catch (const std::exception& error) {
    // No destructor may run: they would read from sockets that are still the old process's.
    if (!refuse(error.what())) {
      spdlog::critical("{}", error.what());
    }
    finish_logging();
    std::_Exit(static_cast<int>(ExitCode::failure));
  }
  receiver_.reset();
  parts.listener.take_over(offer_->socket_files);
  parts.reactor.apply_tube_options(parts.options, by_name(offer_->tube_options));
  parts.reactor.configured_schedules().inherit(std::move(offer_->schedules));
  offer_.reset();
  exchange_oom_score(oom_score_);
  return fmt::format("taken over from process {}; connections kept: {}", predecessor,
                     descriptors_.size());
}

// systemd hears only the main process. The old one closes the conduit once it has named this one.
void Successor::after_predecessor(asio::io_context& io, std::function<void()> announce) {
  const auto socket =
      std::make_shared<Socket>(io.get_executor(), AnyProtocol(AF_UNIX, 0), conduit_.release());
  socket->async_wait(Socket::wait_read,
                     [socket, announce = std::move(announce)](const ErrorCode&) { announce(); });
}

bool Successor::refuse(std::string_view reason) {
  if (may_go_ || conduit_.has_ended()) {
    return false;
  }
  conduit_.outgoing().add(kind::refusal, reason);
  conduit_.send();
  return !conduit_.has_dropped_output();
}

}  // namespace haricot::server::handover
