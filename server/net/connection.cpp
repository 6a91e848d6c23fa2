#include "server/net/connection.hpp"

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <spdlog/spdlog.h>

#include "server/engine/session_image.hpp"
#include "server/net/reactor.hpp"

namespace haricot::server {
namespace {

/// It waits for readiness and then reads or writes directly, so it needs no buffer while idle.
class PlainConnection final : public Connection, public InputWait<PlainConnection> {
 public:
  PlainConnection(Reactor& reactor, PeerSocket socket)
      : Connection(reactor), socket_(std::move(socket)) {}
  PlainConnection(Reactor& reactor, PeerSocket socket, SessionImage image)
      : Connection(reactor, std::move(image)), socket_(std::move(socket)) {}

  void input_wait_ended();

 private:
  /// A wait with no system call needs a watch for hangups. To begin one costs what so many such
  /// waits save, so short connections do without.
  static constexpr std::uint8_t reads_before_watch = 8;

  bool send() override;
  bool is_plain() const override { return true; }
  void await_input() override { wait_for_input(reactor_.asio_reactor(), socket_, input_); }
  void hung_up() override;
  void close_socket() override { socket_.close_gently(); }
  PeerSocket& socket() override { return socket_; }
  const PeerSocket& socket() const override { return socket_; }

  /// Its result is like that of `PeerSocket::send_now`.
  ssize_t send_pieces();
  void read();
  bool try_rule_out_close();
  void await_room();

  /// The members below go in its padding.
  [[no_unique_address]] PeerSocket socket_;
  /// It is `exhausted` only within the event that has read.
  Input input_ = Input::unknown;
  std::uint8_t reads_ = 0;
  bool awaits_room_ = false;
};

bool PlainConnection::send() {
  while (!awaits_room_ && session_->has_output()) {
    const std::string_view all = session_->output_if_one_piece();
    const ssize_t sent = all.empty() ? send_pieces() : socket_.send_now(all);
    if (sent >= 0) {
      session_->sent(static_cast<std::size_t>(sent));
    } else if (sent == -EAGAIN) {
      await_room();
    } else {
      return false;
    }
  }
  return true;
}

ssize_t PlainConnection::send_pieces() {
  std::array<std::string_view, 32> pieces;
  std::array<asio::const_buffer, pieces.size()> buffers;
  const std::size_t count = session_->output(pieces);
  std::ranges::transform(pieces, buffers.begin(),
                         [](std::string_view piece) { return asio::buffer(piece); });
  ErrorCode error;
  const std::size_t sent = socket_.write_some(std::span(buffers).first(count), error);
  return error ? -error.value() : static_cast<ssize_t>(sent);
}

void PlainConnection::input_wait_ended() {
  if (session_) {
    reactor_.begin_event();
    session_->wants_input() ? read() : resume();
    reactor_.end_event();
    input_ = Input::unknown;
  }
}

void PlainConnection::read() {
  const asio::mutable_buffer scratch = reactor_.scratch();
  const ssize_t result = socket_.receive_now(scratch);
  if (result > 0) {
    const auto size = static_cast<std::size_t>(result);
    reads_ = std::min<std::uint8_t>(reads_ + 1, reads_before_watch + 1);
    input_ = size < scratch.size() && try_rule_out_close() ? Input::exhausted : Input::unknown;
    receive({static_cast<const char*>(scratch.data()), size});
  } else if (result == 0) {
    session_->end_input();
  } else if (result == -EAGAIN) {
    resume();
  } else {
    close();
  }
}

// A short read has taken all the bytes, but a close may be behind them, and brings no further edge.
// (A read also stops short at TCP's urgent mark, or at descriptors on a Unix socket. The protocol
// has neither, and what follows them is read with the next input.)
bool PlainConnection::try_rule_out_close() {
  return reads_ > reads_before_watch && watch_for_hangup() && !has_hung_up();
}

// If the close came with the last input, no edge will end the wait. Cancelled, it reads again.
// A wait for room is cancelled too, and just tries to send again.
void PlainConnection::hung_up() {
  ErrorCode ignored;
  socket_.cancel(ignored);
  Connection::hung_up();
}

// An error shows at the next write.
void PlainConnection::await_room() {
  awaits_room_ = true;
  socket_.async_wait(Socket::wait_write, [self = boost::intrusive_ptr(this)](const ErrorCode&) {
    if (self->session_) {
      self->awaits_room_ = false;
      self->reactor_.begin_event();
      self->resume();
      self->reactor_.end_event();
    }
  });
}

/// TLS reads and writes whole records, so this one has a buffer each way.
class TlsConnection final : public Connection {
 public:
  TlsConnection(Reactor& reactor, std::shared_ptr<Channel> channel)
      : Connection(reactor), channel_(std::move(channel)) {
    reactor_.engine().context().resize_buffer(0, Tls::channel_footprint + sizeof(*this));
  }

 private:
  static constexpr std::size_t record_size = 16 * 1024;

  bool send() override {
    std::array<std::string_view, 8> pieces;
    std::size_t size = 0;
    const std::size_t count = writing_ ? 0 : session_->output(pieces);
    for (const std::string_view piece : std::span(pieces).first(count)) {
      size += piece.copy(output_.data() + size, output_.size() - size);
    }
    if (size > 0) {
      channel_->write(asio::buffer(output_, size), step(writing_, [this](std::size_t sent) {
                        session_->sent(sent);
                        resume();
                      }));
    }
    return true;
  }

  void await_input() override {
    if (!reading_) {
      in_transit_ = channel_->buffered();
      const Channel::Done done = step(reading_, [this](std::size_t size) {
        in_transit_ -= size;
        size > 0 ? receive({input_.data(), size}) : session_->end_input();
      });
      // Timers run before the session gets these bytes, and must know of them.
      channel_->read_some(asio::buffer(input_),
                          [this, done](const ErrorCode& error, std::size_t size) {
                            in_transit_ = size + channel_->buffered();
                            done(error, size);
                          });
    }
  }

  std::size_t unread() const override { return Connection::unread() + in_transit_; }
  Identity identity() override { return identity_of(*channel_); }

  void close_socket() override {
    reactor_.engine().context().resize_buffer(Tls::channel_footprint + sizeof(*this), 0);
    reactor_.close(*channel_);
  }

  PeerSocket& socket() override { return channel_->socket(); }
  const PeerSocket& socket() const override { return channel_->socket(); }

  /// Sets `busy` until the returned callback runs. That goes on with `then`, or closes on an error.
  Channel::Done step(bool& busy, std::function<void(std::size_t)> then) {
    busy = true;
    return [self = boost::intrusive_ptr(this), &busy, then = std::move(then)](
               const ErrorCode& error, std::size_t size) {
      if (!self->session_) {
        return;
      }
      busy = false;
      self->reactor_.begin_event();
      error && (error != asio::error::eof || &busy != &self->reading_) ? self->close() : then(size);
      self->reactor_.end_event();
    };
  }

  std::shared_ptr<Channel> channel_;
  /// Between the socket and the session.
  std::size_t in_transit_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  std::array<char, record_size> input_;
  std::array<char, record_size> output_;
};

}  // namespace

Connection::Connection(Reactor& reactor) : reactor_(reactor) {
  session_.emplace(reactor.engine(), static_cast<Stream&>(*this));
}

Connection::Connection(Reactor& reactor, SessionImage image) : reactor_(reactor) {
  session_.emplace(reactor.engine(), static_cast<Stream&>(*this), std::move(image));
}

Connection& Connection::adopt(Reactor& reactor, PeerSocket socket, SessionImage image) {
  boost::intrusive_ptr<Connection> connection(
      new PlainConnection(reactor, std::move(socket), std::move(image)));
  // What the other process has written may still be on its way.
  connection->socket().note_write();
  return *connection.detach();
}

Connection& Connection::open(Reactor& reactor, PeerSocket socket) {
  return start(new PlainConnection(reactor, std::move(socket)));
}

Connection& Connection::open(Reactor& reactor, std::shared_ptr<Channel> channel) {
  return start(new TlsConnection(reactor, std::move(channel)));
}

Connection& Connection::start(Connection* fresh) {
  boost::intrusive_ptr connection(fresh);
  if (spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("{} connected", connection->address());
  }
  connection->await_input();
  return *connection.detach();
}

void Connection::close() {
  if (spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("{} closed", address());
  }
  if (unread_wait_) {
    session_->lost_replies_after(std::exchange(unread_wait_, nullptr)->unreached_after());
  }
  if (hangup_ != Hangup::unwatched) {
    reactor_.hangups().forget(socket());
  }
  session_.reset();
  close_socket();
  hook.unlink();
  intrusive_ptr_release(this);
}

std::string Connection::address() const {
  ErrorCode error;
  const Endpoint endpoint = socket().remote_endpoint(error);
  return error ? "(gone)" : describe(endpoint);
}

std::size_t Connection::unread() const {
  ErrorCode none_if_it_failed;
  return socket().available(none_if_it_failed);
}

void Connection::receive(std::string_view bytes) {
  session_->receive(bytes);
  if (session_->awaits_rest_of_request()) {
    socket().acknowledge_now();
  }
}

void Connection::resume() {
  if (unread_wait_ && !session_->is_waiting()) {
    unread_wait_->end();
  }
  try {
    if (send() && !session_->is_over()) {
      if (session_->wants_input()) {
        await_input();
      } else if (session_->is_waiting()) {
        await_hangup();
      }
      return;
    }
  } catch (const std::bad_alloc&) {
    reactor_.engine().context().warn(Warning::memory, "out of memory: a connection was closed");
  }
  close();
}

// A hangup may be only the end of the input, so what came before it is still run and answered.
void Connection::await_hangup() {
  if (!watch_for_hangup()) {
    throw std::bad_alloc();
  }
  if (!unread_wait_) {
    unread_wait_ = std::make_unique<UnreadWait>(socket());
  }
  unread_wait_->begin(reactor_.engine().queue().now());
  if (has_hung_up()) {
    session_->end_wait();
  }
}

bool Connection::watch_for_hangup() {
  if (hangup_ == Hangup::unwatched && reactor_.hangups().watch(socket(), *this)) {
    hangup_ = Hangup::watched;
  }
  return hangup_ != Hangup::unwatched;
}

void Connection::hung_up() {
  const boost::intrusive_ptr self(this);
  hangup_ = Hangup::seen;
  reactor_.begin_event();
  resume();
  reactor_.end_event();
}

}  // namespace haricot::server
