#include "server/connection.hpp"

#include <spdlog/spdlog.h>

#include "server/reactor.hpp"

namespace haricot::server {

Connection::Connection(Reactor& reactor, Socket socket)
    : reactor_(reactor), socket_(std::move(socket)) {
  socket_.non_blocking(true);
  session_.emplace(reactor.engine(), static_cast<Stream&>(*this));
}

Connection& Connection::open(Reactor& reactor, Socket socket) {
  Pointer connection(new Connection(reactor, std::move(socket)));
  if (spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("{} connected", connection->address());
  }
  connection->await(Socket::wait_read);
  return *connection.detach();
}

void Connection::close() {
  if (spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("{} closed", address());
  }
  // Closing over unread input resets the connection, which drops the replies still on their way.
  ErrorCode ignored;
  for (int i = 0; i < 64 && session_->is_over() && socket_.available(ignored) > 0; ++i) {
    socket_.read_some(reactor_.scratch(), ignored);
  }
  session_.reset();
  socket_.close(ignored);
  hook.unlink();
  intrusive_ptr_release(this);
}

std::string Connection::address() const {
  ErrorCode error;
  const Endpoint endpoint = socket_.remote_endpoint(error);
  return error ? "(gone)" : describe(endpoint);
}

void Connection::resume() {
  try {
    if (send() && !session_->is_over()) {
      if (session_->wants_input()) {
        await(Socket::wait_read);
      } else if (session_->is_waiting()) {
        await(Socket::wait_error);
      }
      return;
    }
  } catch (const std::bad_alloc&) {
    reactor_.engine().warn(Warning::memory, "out of memory: a connection was closed");
  }
  close();
}

bool Connection::send() {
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

void Connection::receive() {
  ErrorCode error;
  const asio::mutable_buffer scratch = reactor_.scratch();
  const std::size_t size = socket_.read_some(scratch, error);
  if (!error) {
    session_->receive({static_cast<const char*>(scratch.data()), size});
  } else if (error == asio::error::eof) {
    session_->end_input();
  } else if (error == asio::error::would_block) {
    resume();
  } else {
    close();
  }
}

void Connection::await(Socket::wait_type event) {
  if (std::exchange(awaited_[event], true)) {
    return;
  }
  socket_.async_wait(event, [self = Pointer(this), event](const ErrorCode& error) {
    if (!self->session_) {
      return;
    }
    self->awaited_[event] = false;
    self->reactor_.begin_event();
    if (error || event == Socket::wait_error) {
      self->close();
    } else if (event == Socket::wait_read && self->session_->wants_input()) {
      self->receive();
    } else {
      self->resume();
    }
    self->reactor_.end_event();
  });
}

}  // namespace haricot::server
