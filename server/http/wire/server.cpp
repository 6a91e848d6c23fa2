#include "server/http/wire/server.hpp"

#include "server/http/json.hpp"
#include "server/http/wire/request_head.hpp"
#include "server/http/wire/response_writer.hpp"
#include "server/net/channel.hpp"

namespace haricot::server::http {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_peers = 128;
constexpr std::size_t max_head_size = 16 * 1024;
constexpr std::size_t max_json_size = 4 * 1024;

/// From a request's first byte to its last. Each `slowest_upload` bytes of body earn a second more.
constexpr storage::Duration request_time = 10s;
constexpr std::size_t slowest_upload = 64 * 1024;
/// For the client to take one slice of a response.
constexpr storage::Duration write_time = 30s;
/// Longer than the usual scrape intervals, so that Prometheus keeps its connection.
constexpr storage::Duration idle_time = 75s;
constexpr storage::Duration linger_time = 2s;

}  // namespace

/// One connection. It takes one request at a time, and reads nothing while it answers.
class Server::Peer : public std::enable_shared_from_this<Peer> {
 public:
  Peer(Server& server, std::shared_ptr<Channel> channel)
      : server_(server),
        engine_(server.reactor_.engine()),
        channel_(std::move(channel)),
        timer_(channel_->socket().get_executor()) {}

  /// `place` is its entry in the server's list.
  void start(std::list<std::shared_ptr<Peer>>::iterator place, bool admitted) {
    place_ = place;
    or_close([&] {
      if (admitted) {
        await_request();
      } else {
        round_ = std::make_unique<Round>(engine_, server_.guard_);
        refuse({fault::too_many_connections,
                "all " + std::to_string(max_peers) + " HTTP connections are busy"});
      }
    });
  }

  bool is_idle() const { return phase_ == Phase::idle || phase_ == Phase::lingering; }

  void close() {
    if (std::exchange(phase_, Phase::closed) != Phase::closed) {
      channel_->close();
      timer_.cancel();
      count_upload(0);
      if (round_) {
        round_->exchange.reset();
      }
      server_.peers_.erase(place_);
    }
  }

 private:
  enum class Phase : std::uint8_t { idle, reading, working, writing, lingering, closed };

  /// All that lasts for one request.
  struct Round {
    Round(Engine& engine, const Guard& guard) : call{engine, guard, request} {
      parser.header_limit(max_head_size);
      // The limit depends on the route, so it is set once the head has been read.
      parser.body_limit(UINT64_MAX);
    }

    Parser parser;
    storage::TimePoint began;
    std::size_t head_size = 0;
    Request request;
    Call call;
    const Route* route = nullptr;
    std::optional<Exchange> exchange;
    std::optional<ResponseWriter> writer;
  };

  void or_close(auto step) {
    try {
      step();
    } catch (const std::bad_alloc&) {
      const auto self = shared_from_this();
      close();
    }
  }

  /// Wraps a member as the callback of an operation. After an error the connection is closed.
  auto then(void (Peer::*step)(std::size_t)) {
    return [self = shared_from_this(), step](const ErrorCode& error, std::size_t size) {
      if (self->phase_ == Phase::closed) {
        return;
      }
      Reactor& reactor = self->server_.reactor_;
      reactor.begin_event();
      self->or_close([&] { error ? self->close() : (*self.*step)(size); });
      reactor.end_event();
    };
  }

  void enter(Phase phase, storage::TimePoint deadline) {
    phase_ = phase;
    timer_.expires_at(deadline);
    timer_.async_wait([self = shared_from_this(), deadline](const ErrorCode& error) {
      // A wait that has already ended cannot be cancelled.
      if (!error && self->timer_.expiry() == deadline) {
        const auto callback = self->then(&Peer::time_out);
        callback(error, 0);
      }
    });
  }

  storage::TimePoint now() const { return engine_.queue().now(); }

  void time_out(std::size_t /*unused*/) {
    if (phase_ == Phase::reading && !sending_) {
      refuse({fault::timeout, "the request took too long to arrive"});
    } else {
      close();
    }
  }

  // Reading

  void await_request() {
    round_ = std::make_unique<Round>(engine_, server_.guard_);
    server_.peers_.splice(server_.peers_.end(), server_.peers_, place_);
    enter(Phase::idle, now() + idle_time);
    parse();
  }

  void read() {
    if (!std::exchange(receiving_, true)) {
      channel_->read_some(asio::buffer(received_), then(&Peer::receive));
    }
  }

  void receive(std::size_t size) {
    receiving_ = false;
    if (phase_ == Phase::idle || phase_ == Phase::reading) {
      input_.append(received_.data(), size);
      parse();
    } else if (phase_ == Phase::lingering) {
      read();
    }
  }

  void parse() {
    if (phase_ == Phase::idle) {
      // Some clients add a line end after a body.
      if (input_.erase(0, input_.find_first_not_of("\r\n")).empty()) {
        return read();
      }
      round_->began = now();
    }
    if (const std::optional<Problem> problem = feed_parser()) {
      return refuse(*problem);
    }
    if (round_->parser.is_done()) {
      return work();
    }
    const std::size_t uploaded = round_->parser.get().body().size();
    enter(Phase::reading,
          round_->began + request_time + storage::Seconds(uploaded / slowest_upload));
    auto& head = round_->parser.get();
    if (round_->route != nullptr && head.version() > 10 && head.erase(wire::field::expect) > 0) {
      send("HTTP/1.1 100 Continue\r\n\r\n");
    } else {
      read();
    }
  }

  std::optional<Problem> feed_parser() {
    Parser& parser = round_->parser;
    ErrorCode error;
    std::string_view rest = input_;
    while (!rest.empty() && !parser.is_done() && !error) {
      const bool in_head = !parser.is_header_done();
      const std::size_t used = parser.put(asio::buffer(rest), error);
      rest.remove_prefix(used);
      round_->head_size += in_head ? used : 0;
      if (round_->head_size > max_head_size) {
        error = wire::error::header_limit;
      } else if (in_head && !error && parser.is_header_done()) {
        if (auto problem = accept_head()) {
          return problem;
        }
      }
    }
    input_.erase(0, input_.size() - rest.size());
    // Beast puts no limit of its own on a chunk's header or on trailers.
    const bool needs_more = error == wire::error::need_more;
    // Newer Beast does give up on a chunk's header that has no end in sight, but calls it
    // malformed.
    const bool endless_chunk_header =
        error == wire::error::bad_chunk_extension && input_.find("\r\n", 1) == std::string::npos;
    if (error == wire::error::header_limit || endless_chunk_header ||
        (needs_more && input_.size() > max_head_size)) {
      return Problem{fault::headers_too_large, "the request line and the headers may take " +
                                                   std::to_string(max_head_size) + " bytes"};
    }
    if (error == wire::error::body_limit) {
      return unwanted_body();
    }
    if (error && !needs_more) {
      return Problem{fault::bad_request, "this is not valid HTTP/1.1: " + error.message()};
    }
    return make_room_for(parser.get().body().size());
  }

  /// So a request that will be refused costs no memory for its body.
  std::optional<Problem> accept_head() {
    if (auto problem = read_head(round_->parser, round_->request)) {
      return problem;
    }
    auto admission = admit(round_->call);
    if (Problem* problem = std::get_if<Problem>(&admission)) {
      return std::move(*problem);
    }
    round_->route = std::get<const Route*>(admission);
    round_->parser.body_limit(max_body_size());
    if (round_->parser.content_length().value_or(0) > max_body_size()) {
      return unwanted_body();
    }
    return make_room_for(round_->parser.content_length().value_or(0));
  }

  /// Small bodies are always taken, so that a tube can still be configured.
  std::optional<Problem> make_room_for(std::size_t body_size) {
    if (body_size <= std::max(upload_, max_json_size)) {
      return std::nullopt;
    }
    if (!engine_.context().has_memory(body_size - upload_)) {
      engine_.context().count_refused_put();
      return Problem{fault::out_of_memory, std::string(at_max_memory)};
    }
    count_upload(body_size);
    return std::nullopt;
  }

  void count_upload(std::size_t size) {
    engine_.context().resize_buffer(std::exchange(upload_, size), size);
  }

  std::size_t max_body_size() const {
    if (round_->route->payload == Payload::job) {
      return engine_.context().limits().max_job_size;
    }
    return round_->route->payload == Payload::json ? max_json_size : 0;
  }

  Problem unwanted_body() const {
    if (round_->route->payload == Payload::none) {
      return {fault::bad_request, "this route takes no body. Its parameters go in the query"};
    }
    return {fault::body_too_large,
            "the body may have " + std::to_string(max_body_size()) + " bytes"};
  }

  // Answering

  void work() {
    if (!server_.reactor_.serving()) {
      return refuse({fault::stopping, "the server is stopping"});
    }
    phase_ = Phase::working;
    timer_.expires_at(storage::never);
    round_->request.body = std::move(round_->parser.get().body());
    const Route& route = *round_->route;
    round_->exchange.emplace(engine_, route.handler(round_->call), route.dependence,
                             std::bind_front(&Peer::deliver, this));
    round_->exchange->proceed();
  }

  void deliver(std::optional<Answer> answer) {
    if (!answer) {
      return shared_from_this()->close();
    }
    or_close([&] {
      const Problem* problem = std::get_if<Problem>(&*answer);
      respond(problem != nullptr ? json::error(*problem) : std::get<Response>(std::move(*answer)),
              round_->parser.keep_alive());
    });
  }

  /// For a request that may not have been read to its end, so that no other can follow.
  void refuse(const Problem& problem) { respond(json::error(problem), false); }

  void respond(Response response, bool keep_alive) {
    count_upload(0);
    round_->writer.emplace(std::move(response), round_->parser.get().version(), keep_alive,
                           round_->request.method == "HEAD");
    write();
  }

  void send(std::string_view bytes) {
    sending_ = true;
    channel_->write(asio::buffer(bytes), then(&Peer::sent));
  }

  void sent(std::size_t /*size*/) {
    sending_ = false;
    phase_ == Phase::reading ? read() : write();
  }

  void write() {
    std::optional<ResponseWriter>& writer = round_->writer;
    if (const std::string_view bytes = writer ? writer->next() : ""; !bytes.empty()) {
      enter(Phase::writing, now() + write_time);
      send(bytes);
    } else if (writer && writer->keeps_alive()) {
      await_request();
    } else {
      linger();
    }
  }

  /// Closing over unread input resets the connection, which can cost the client the response.
  void linger() {
    round_.reset();
    ErrorCode ignored;
    channel_->socket().shutdown(Socket::shutdown_send, ignored);
    enter(Phase::lingering, now() + linger_time);
    read();
  }

  Server& server_;
  Engine& engine_;
  std::list<std::shared_ptr<Peer>>::iterator place_;
  std::shared_ptr<Channel> channel_;
  Timer timer_;
  Phase phase_ = Phase::idle;
  bool receiving_ = false;
  bool sending_ = false;

  std::array<char, 16 * 1024> received_;
  /// What the parser has yet to take.
  std::string input_;
  /// What it has told `Context::resize_buffer`.
  std::size_t upload_ = 0;
  std::unique_ptr<Round> round_;
};

Server::Server(Reactor& reactor, const Guard& guard) : reactor_(reactor), guard_(guard) {
  reactor_.serve_http = [this](std::shared_ptr<Channel> channel) { accept(std::move(channel)); };
}

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail.
Server::~Server() {
  reactor_.serve_http = nullptr;
  while (!peers_.empty()) {
    std::shared_ptr(peers_.front())->close();
  }
}

// Idle connections make way, so that they cannot keep a health check out.
void Server::accept(std::shared_ptr<Channel> channel) {
  for (auto next = peers_.begin(); next != peers_.end() && peers_.size() >= max_peers;) {
    if (const std::shared_ptr<Peer> peer = *next++; peer->is_idle()) {
      peer->close();
    }
  }
  const bool admitted = peers_.size() < max_peers;
  if (!admitted) {
    reactor_.engine().context().count_refused_connection();
  }
  const auto peer = std::make_shared<Peer>(*this, std::move(channel));
  peer->start(peers_.insert(peers_.end(), peer), admitted);
}

}  // namespace haricot::server::http
