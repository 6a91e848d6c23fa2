// A node's end of a client's connection: a real `Session` on a simulated link.
#pragma once

#include "server/engine/session.hpp"
#include "server/engine/session_image.hpp"
#include "tests/cluster/model/simulated_link.hpp"

namespace haricot::test {

class ClientSocket final : private server::Stream {
 public:
  ClientSocket(server::Engine& engine, std::unique_ptr<SimulatedLink> link)
      : link_(std::move(link)) {
    session_.emplace(engine, static_cast<Stream&>(*this));
  }

  /// Takes the link of another process's socket.
  ClientSocket(server::Engine& engine, ClientSocket& earlier, server::SessionImage image)
      : link_(std::move(earlier.link_)), input_ended_(image.input_ended) {
    session_.emplace(engine, static_cast<Stream&>(*this), std::move(image));
  }

  server::SessionImage image() { return session_->image(); }

  bool is_closed() const { return !session_; }
  bool has_input() const {
    return session_ && session_->wants_input() &&
           (!link_->input.empty() || (link_->ended && !input_ended_));
  }

  void read() {
    if (has_input() && link_->input.empty()) {
      input_ended_ = true;
      session_->end_input();
    } else if (has_input()) {
      const std::string bytes = link_->input.substr(0, read_size);
      link_->input.erase(0, read_size);
      session_->receive(bytes);
    } else if (session_ && link_->ended && session_->is_waiting()) {
      session_->end_wait();
    }
  }

  void wind_up() {
    if (session_) {
      session_->wind_up();
    }
  }

 private:
  static constexpr std::size_t read_size = 64 * 1024;

  void resume() override {
    std::array<std::string_view, 1> piece;
    while (session_->output(piece) > 0) {
      link_->send(std::string(piece[0]));
      session_->sent(piece[0].size());
    }
    if (session_->is_over()) {
      session_.reset();
    }
  }

  std::string address() const override { return link_->address(); }
  std::size_t unread() const override { return link_->input.size(); }

  std::unique_ptr<SimulatedLink> link_;
  std::optional<server::Session> session_;
  bool input_ended_ = false;
};

}  // namespace haricot::test
