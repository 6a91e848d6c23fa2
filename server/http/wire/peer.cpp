#include "server/http/wire/peer.hpp"

#include <boost/asio/post.hpp>

#include "server/http/json.hpp"
#include "server/http/wire/request_parser.hpp"
#include "server/http/wire/response_writer.hpp"
#include "server/http/wire/server.hpp"

namespace haricot::server::http {
namespace {

using namespace std::chrono_literals;

/// From a request's first byte to its last. Each `slowest_upload` bytes of body earn a second more.
constexpr storage::Duration request_time = 10s;
constexpr std::size_t slowest_upload = 64 * 1024;
/// For the client to take one slice of a response.
constexpr storage::Duration write_time = 30s;
/// Longer than the usual scrape intervals, so that Prometheus keeps its connection.
constexpr storage::Duration idle_time = 75s;
/// For a health check to arrive, also if a packet of it is lost.
constexpr storage::Duration slotless_time = 2s;
constexpr storage::Duration linger_time = 2s;

bool is_health_check(const Route& route) {
  return route.path == "/healthz" || route.path == "/readyz";
}

Problem server_is_stopping() {
  return {fault::stopping, "the server is stopping"};
}

}  // namespace

struct Peer::Round {
  Round(Engine& engine, const Guard& guard, Channel& channel) : parser(engine, guard, channel) {}

  RequestParser parser;
  storage::TimePoint began;
  std::optional<Exchange> exchange;
  std::optional<ResponseWriter> writer;
};

void Peer::or_close(auto step) {
  const auto self = shared_from_this();
  try {
    step();
  } catch (const std::bad_alloc&) {
    close();
  }
}

auto Peer::then(auto step) {
  return [self = shared_from_this(), step](auto... results) {
    if (self->phase_ == Phase::closed) {
      return;
    }
    Reactor& reactor = self->server_.reactor();
    reactor.begin_event();
    self->or_close([&] { step(results...); });
    reactor.end_event();
  };
}

Peer::Peer(Server& server, std::shared_ptr<Channel> channel)
    : server_(server),
      engine_(server.reactor().engine()),
      channel_(std::move(channel)),
      timer_(channel_->socket().get_executor()) {}

Peer::~Peer() = default;

void Peer::start(bool has_slot) {
  self_ = shared_from_this();
  had_slot_ = has_slot;
  slotless_until_ = has_slot ? storage::never : now() + slotless_time;
  or_close([&] { await_request(); });
}

void Peer::lose_slot() {
  slotless_until_ = now() + slotless_time;
  or_close([&] { enter(phase_, std::min(timer_.expiry(), slotless_until_)); });
}

bool Peer::is_between_requests() const {
  ErrorCode none_if_it_failed;
  return is_idle() && has_responded_ && channel_->socket().available(none_if_it_failed) == 0;
}

void Peer::wind_up() {
  or_close([&] {
    if (is_idle()) {
      close();
    } else if (!is_answering()) {
      refuse(server_is_stopping());
    } else if (phase_ == Phase::working && round_->exchange->wind_up()) {
      asio::post(timer_.get_executor(), then([this] { wind_up(); }));
    }
  });
}

void Peer::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) {
    return;
  }
  const auto self = std::move(self_);
  hook.unlink();
  timer_.cancel();
  if (round_) {
    round_->parser.end_upload();
    round_->exchange.reset();
  }
  server_.reactor().close(*channel_);
}

void Peer::enter(Phase phase, storage::TimePoint deadline) {
  phase_ = phase;
  timer_.expires_at(deadline);
  timer_.async_wait([self = shared_from_this(), deadline](const ErrorCode& error) {
    // A wait that has already ended cannot be cancelled.
    if (!error && self->timer_.expiry() == deadline) {
      self->then([&self] { self->time_out(); })();
    }
  });
}

void Peer::time_out() {
  if (phase_ == Phase::working && round_->exchange->held()) {
    return;
  }
  const bool client_waits = phase_ == Phase::reading || (phase_ == Phase::idle && !had_slot_);
  if (!client_waits || sending_) {
    close();
  } else if (has_slot()) {
    refuse({fault::timeout, "the request took too long to arrive"});
  } else {
    refuse_as_busy();
  }
}

// Reading

void Peer::await_request() {
  round_ = std::make_unique<Round>(engine_, server_.guard(), *channel_);
  if (has_slot()) {
    server_.seat(*this);
  }
  enter(Phase::idle, std::min(now() + idle_time, slotless_until_));
  parse();
}

// It also reads while it answers, to notice a close, until the next request's head could be there.
void Peer::read() {
  if (is_answering() && (input_ended_ || input_.size() >= max_head_size)) {
    return;
  }
  if (input_ended_) {
    close();
  } else if (!std::exchange(receiving_, true)) {
    channel_->read_some(asio::buffer(received_),
                        then([this](const ErrorCode& error, std::size_t size) {
                          receiving_ = false;
                          error ? end_input() : receive(size);
                        }));
  }
}

void Peer::receive(std::size_t size) {
  if (phase_ == Phase::lingering) {
    return read();
  }
  input_.append(received_.data(), size);
  if (is_answering()) {
    return read();
  }
  parse();
  if (phase_ != Phase::closed && !is_answering()) {
    channel_->socket().acknowledge_now();
  }
}

void Peer::end_input() {
  input_ended_ = true;
  if (!is_answering()) {
    close();
  } else if (phase_ == Phase::working && round_->parser.route()->is_search()) {
    enter(Phase::working, now() + search_time_after_input);
  }
}

void Peer::parse() {
  if (phase_ == Phase::idle) {
    // Some clients add a line end after a body.
    if (input_.erase(0, input_.find_first_not_of("\r\n")).empty()) {
      return read();
    }
    round_->began = now();
  }
  RequestParser& parser = round_->parser;
  if (!server_.reactor().serving()) {
    return refuse(server_is_stopping());
  }
  if (const std::optional<Problem> problem = parser.feed(input_)) {
    return refuse(*problem);
  }
  if (!claim_slot()) {
    return refuse_as_busy();
  }
  if (parser.is_done()) {
    return work();
  }
  const storage::Seconds earned(parser.body_size() / slowest_upload);
  enter(Phase::reading, std::min(round_->began + request_time + earned, slotless_until_));
  parser.take_expectation() ? send("HTTP/1.1 100 Continue\r\n\r\n") : read();
}

bool Peer::claim_slot() {
  const Route* route = round_->parser.route();
  if (has_slot() || route == nullptr || is_health_check(*route)) {
    return true;
  }
  if (!server_.seat(*this)) {
    return false;
  }
  slotless_until_ = storage::never;
  had_slot_ = true;
  return true;
}

// Answering

void Peer::work() {
  phase_ = Phase::working;
  timer_.expires_at(storage::never);
  read();
  round_->exchange.emplace(engine_, round_->parser.plan(), round_->parser.route()->dependence,
                           std::bind_front(&Peer::deliver, this));
  round_->exchange->proceed();
}

void Peer::deliver(std::optional<Answer> answer) {
  if (!answer) {
    return close();
  }
  or_close([&] {
    respond(json::response_for(std::move(*answer)),
            round_->parser.wants_keep_alive() && has_slot() && server_.reactor().keeps_channels());
  });
}

void Peer::refuse(const Problem& problem) {
  respond(json::error(problem), false);
}

void Peer::refuse_as_busy() {
  engine_.context().count_refused_connection();
  refuse({fault::too_many_connections,
          "all " + std::to_string(Server::slots) + " HTTP connections are busy"});
}

void Peer::respond(Response response, bool keep_alive) {
  has_responded_ = true;
  RequestParser& parser = round_->parser;
  parser.end_upload();
  round_->writer.emplace(std::move(response), parser.version(), keep_alive,
                         parser.wants_head_only());
  write();
}

void Peer::send(std::string_view bytes) {
  sending_ = true;
  channel_->write(asio::buffer(bytes), then([this](const ErrorCode& error, std::size_t /*size*/) {
                    sending_ = false;
                    if (error) {
                      close();
                    } else {
                      phase_ == Phase::reading ? parse() : write();
                    }
                  }));
}

void Peer::write() {
  if (!round_->writer->prepare()) {
    enter(Phase::writing, now() + write_time);
    sending_ = true;
    asio::post(timer_.get_executor(), then([this] {
                 sending_ = false;
                 write();
               }));
  } else if (const std::string_view bytes = round_->writer->next(); !bytes.empty()) {
    enter(Phase::writing, now() + write_time);
    send(bytes);
  } else if (!server_.reactor().serving()) {
    close();
  } else if (round_->writer->keeps_alive()) {
    await_request();
  } else {
    linger();
  }
}

// Closing over unread input resets the connection, which can cost the client the response.
void Peer::linger() {
  round_.reset();
  channel_->end_output();
  enter(Phase::lingering, now() + linger_time);
  read();
}

}  // namespace haricot::server::http
