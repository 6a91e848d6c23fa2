#include "server/net/connection.hpp"

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <spdlog/spdlog.h>

#include "server/engine/session_image.hpp"
#include "server/net/reactor.hpp"

namespace haricot::server {
namespace {

/// It waits for readiness and then reads or writes directly, so it needs no buffer while idle.
class PlainConnection final : public Connection {
 public:
  PlainConnection(Reactor& reactor, PeerSocket socket)
      : Connection(reactor), socket_(std::move(socket)) {}
  PlainConnection(Reactor& reactor, PeerSocket socket, SessionImage image)
      : Connection(reactor, std::move(image)), socket_(std::move(socket)) {}

 private:
  bool send() override;
  bool is_plain() const override { return true; }
  void await_input() override { await(Socket::wait_read); }
  void close_socket() override { socket_.close_gently(); }
  PeerSocket& socket() override { return socket_; }
  const PeerSocket& socket() const override { return socket_; }

  void read();
  void await(Socket::wait_type event);

  /// The flags below go in its padding. A byte more would put this in a larger size class.
  [[no_unique_address]] PeerSocket socket_;
  /// For reading and for writing, by `Socket::wait_type`.
  std::array<bool, 2> awaited_{};
};

bool PlainConnection::send() {
  std::array<std::string_view, 32> pieces;
  while (!awaited_[Socket::wait_write]) {
    const std::size_t count = session_->output(pieces);
    if (count == 0) {
      break;
    }
    ErrorCode error;
    std::size_t sent = 0;
    if (count == 1) {
      sent = socket_.write_some(asio::buffer(pieces[0]), error);
    } else {
      std::array<asio::const_buffer, pieces.size()> buffers;
      std::transform(pieces.begin(), pieces.end(), buffers.begin(),
                     [](std::string_view piece) { return asio::buffer(piece); });
      sent = socket_.write_some(std::span(buffers).first(count), error);
    }
    if (error == asio::error::would_block) {
      await(Socket::wait_write);
    } else if (error) {
      return false;
    } else {
      session_->sent(sent);
    }
  }
  return true;
}

void PlainConnection::read() {
  ErrorCode error;
  const asio::mutable_buffer scratch = reactor_.scratch();
  const std::size_t size = socket_.read_some(scratch, error);
  if (!error) {
    receive({static_cast<const char*>(scratch.data()), size});
  } else if (error == asio::error::eof) {
    session_->end_input();
  } else if (error == asio::error::would_block) {
    resume();
  } else {
    close();
  }
}

void PlainConnection::await(Socket::wait_type event) {
  if (std::exchange(awaited_[event], true)) {
    return;
  }
  socket_.async_wait(event, [self = boost::intrusive_ptr(this), event](const ErrorCode& error) {
    if (!self->session_) {
      return;
    }
    self->awaited_[event] = false;
    self->reactor_.begin_event();
    if (error) {
      self->close();
    } else if (event == Socket::wait_read && self->session_->wants_input()) {
      self->read();
    } else {
      self->resume();
    }
    self->reactor_.end_event();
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
  if (!unread_wait_) {
    unread_wait_ =
        std::make_unique<UnreadWait>(reactor_.hangups(), socket(), [this] { hung_up(); });
  }
  unread_wait_->begin(reactor_.engine().queue().now());
  if (unread_wait_->has_hung_up()) {
    session_->end_wait();
  }
}

void Connection::hung_up() {
  const boost::intrusive_ptr self(this);
  reactor_.begin_event();
  resume();
  reactor_.end_event();
}

}  // namespace haricot::server
