#include "server/cluster/relay/relayed_session.hpp"

#include "server/cluster/relay/relay.hpp"

namespace haricot::server::cluster {
namespace {

/// What one session may have the leader do before the others get their turn.
constexpr std::size_t requests_per_round = 256;
constexpr std::size_t bytes_per_round = 256 * 1024;

/// A session between rounds keeps no larger buffer than this.
constexpr std::size_t idle_capacity = 256;

}  // namespace

RelayedSession::RelayedSession(Relay& relay, std::uint64_t number, RemoteClient& client,
                               Remote::Kind kind)
    : relay_(relay), number_(number), client_(client), kind_(kind) {}

RelayedSession::RelayedSession(Relay& relay, RemoteClient& client, const RelayedSessionImage& image)
    : relay_(relay),
      number_(image.number),
      client_(client),
      kind_(Remote::Kind::connection),
      used_(image.used),
      use_was_refused_(image.use_was_refused),
      is_producer_(image.is_producer),
      is_worker_(image.is_worker),
      encoded_(image.encoded),
      requests_(image.requests),
      round_(image.round),
      may_wait_(image.may_wait),
      awaits_since_(image.awaits_since.value_or(TimePoint())),
      round_was_sent_(image.round_was_sent) {
  for (const std::string_view tube : image.watched) {
    watched_.emplace(tube, ++watches_made_);
  }
  relay_.context().resize_buffer(0, encoded_.size());
}

std::string RelayedSession::image() const {
  return codec::encode(RelayedSessionImage{
      number_, used_, opening({}).watched, is_producer_, is_worker_, encoded_, requests_, round_,
      may_wait_, round_was_sent_, awaits_answer() ? std::optional(awaits_since_) : std::nullopt,
      use_was_refused_});
}

RelayedSession::~RelayedSession() {
  relay_.forget(number_, is_open_, round_is_written_, unreached_after_);
  drop_requests(requests_.size());
}

void RelayedSession::set_permit(const Permit* permit) {
  permit_ = permit != nullptr ? std::optional(*permit) : std::nullopt;
  if (is_open_) {
    relay_.tell_permit(number_, permit);
  }
}

bool RelayedSession::add(const protocol::Command& command) {
  if (has_requests() && (requests_.size() >= requests_per_round ||
                         encoded_.size() + command.body.size() > bytes_per_round)) {
    return false;
  }
  using enum protocol::Verb;
  add_encoded(
      {.requests = {{command.line, command.body, command.error}}},
      command.verb == reserve || command.verb == reserve_with_timeout || is_search(command.verb));
  return true;
}

void RelayedSession::add_http(std::string request) {
  add_encoded({.http = request}, false);
}

void RelayedSession::add_encoded(const message::Round& part, bool is_reserve) {
  const std::size_t before = encoded_.size();
  try {
    codec::append(encoded_, part);
    requests_.push_back({encoded_.size() - before, is_reserve});
  } catch (const std::bad_alloc&) {
    encoded_.resize(before);
    throw;
  }
  relay_.context().resize_buffer(before, encoded_.size());
}

void RelayedSession::drop_requests(std::size_t count) {
  std::size_t size = 0;
  for (const UnansweredRequest& request : std::span(requests_).first(count)) {
    size += request.size;
  }
  relay_.context().resize_buffer(size, 0);
  encoded_.erase(0, size);
  requests_.erase(requests_.begin(), requests_.begin() + static_cast<std::ptrdiff_t>(count));
  if (requests_.empty() && encoded_.capacity() > idle_capacity) {
    encoded_.shrink_to_fit();
    requests_.shrink_to_fit();
  }
}

void RelayedSession::send(bool may_wait) {
  ++round_;
  may_wait_ = may_wait;
  awaits_since_ = relay_.now();
  relay_.await_answer(*this);
}

void RelayedSession::end_wait() {
  if (std::exchange(may_wait_, false) && round_is_written_) {
    relay_.end_wait(number_);
  }
}

void RelayedSession::begin_again() {
  is_open_ = round_is_written_ = false;
}

void RelayedSession::write(PeerStream& stream, TimePoint now) {
  if (!std::exchange(is_open_, true) && kind_ == Remote::Kind::connection) {
    const std::string address = client_.address();
    stream.send(message::Kind::open, opening(address));
  }
  if (awaits_answer() && !std::exchange(round_is_written_, true)) {
    round_was_sent_ = true;
    // Only a reserve's timeout depends on it.
    const Duration waited = is_waiting() ? now - awaits_since_ : Duration(0);
    const message::Round round{relay_.id_of(number_), round_, may_wait_, waited};
    stream.send(message::Kind::round, round, encoded_);
  }
}

message::Open RelayedSession::opening(std::string_view address) const {
  message::Open open{.session = relay_.id_of(number_),
                     .address = address,
                     .used = used_,
                     .is_producer = is_producer_,
                     .is_worker = is_worker_,
                     .permit = PermitImage::of(permit_ ? &*permit_ : nullptr),
                     .use_was_refused = use_was_refused_};
  std::map<std::uint64_t, std::string_view> in_order;
  for (const auto& [tube, place] : watched_) {
    in_order.emplace(place, tube);
  }
  for (const auto& [place, tube] : in_order) {
    open.watched.push_back(tube);
  }
  return open;
}

bool RelayedSession::take(Answer answer) {
  if (!awaits_answer() || answer.round != round_ || answer.done > requests_.size()) {
    return false;
  }
  awaited_hook.unlink();
  round_is_written_ = round_was_sent_ = false;
  drop_requests(answer.done);
  for (TubeChoice& choice : answer.choices) {
    choose(std::move(choice));
  }
  is_producer_ = is_producer_ || answer.is_producer;
  is_worker_ = is_worker_ || answer.is_worker;
  client_.answered(std::move(answer.replies));
  return true;
}

void RelayedSession::choose(TubeChoice choice) {
  if (choice.kind == TubeChoice::Kind::use || choice.kind == TubeChoice::Kind::refused_use) {
    use_was_refused_ = choice.kind == TubeChoice::Kind::refused_use;
    used_ = use_was_refused_ ? used_ : choice.tube;
    return;
  }
  if (watched_.empty()) {
    watched_.emplace(storage::default_tube_name, 0);
  }
  if (choice.kind == TubeChoice::Kind::watch) {
    watched_.emplace(std::move(choice.tube), ++watches_made_);
  } else {
    watched_.erase(choice.tube);
  }
}

// The fault is not the client's, so none of its jobs counts an attempt.
void RelayedSession::cut_off() {
  relay_.forget(number_, std::exchange(is_open_, false), false, TimePoint::min());
  unwritten_hook.unlink();
  awaited_hook.unlink();
  drop_requests(requests_.size());
  client_.cut_off();
}

}  // namespace haricot::server::cluster
