// A server without sockets, log or clock, and clients to talk to it. In requests and replies,
// `|` stands for CRLF, and the last one is left out.
#pragma once

#include <array>
#include <list>
#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "server/engine/session.hpp"
#include "server/engine/session_image.hpp"
#include "tests/server/scripted_durability.hpp"

namespace haricot::server {

using namespace std::chrono_literals;

inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

inline std::string repeated(std::string_view text, std::size_t count) {
  std::string result(text);
  for (std::size_t i = 1; i < count; ++i) {
    result.append("|").append(text);
  }
  return result;
}

/// The reply that carries this YAML.
inline std::string ok(const std::string& yaml) {
  return "OK " + std::to_string(yaml.size() + 4) + "|---\n" + yaml;
}

/// Takes the turns that are due without the clock moving.
inline void run_turns(Engine& engine) {
  engine.settle();
  while (engine.next_deadline() <= engine.queue().now()) {
    engine.run_turn();
  }
}

class Peer final : private Stream {
 public:
  explicit Peer(Engine& engine) : engine_(engine) {
    session_.emplace(engine, static_cast<Stream&>(*this));
  }

  /// After a handover.
  Peer(Engine& engine, SessionImage image) : engine_(engine) {
    session_.emplace(engine, static_cast<Stream&>(*this), std::move(image));
  }

  /// Sends, lets the server do all that it can, and gives the replies.
  std::string operator()(std::string_view requests) {
    send(requests);
    return replies();
  }

  /// The server takes no turn after this.
  void send(std::string_view requests) { send_raw(replaced(requests, "|", "\r\n") + "\r\n"); }

  void send_raw(std::string_view bytes) {
    session().receive(bytes);
    engine_.settle();
  }

  std::string replies() {
    run_turns(engine_);
    return received();
  }

  /// What has come since the last look.
  std::string received() {
    std::string text = replaced(std::exchange(received_, ""), "\r\n", "|");
    if (!text.empty()) {
      EXPECT_EQ(text.back(), '|');
      text.pop_back();
    }
    return text;
  }

  /// The values of some keys in a stats reply, with spaces between them.
  std::string figures(std::string_view request, std::initializer_list<const char*> keys) {
    const std::string reply = (*this)(request);
    std::string values;
    for (const std::string key : keys) {
      const std::size_t line = reply.find("\n" + key + ": ");
      const std::size_t start = line + key.size() + 3;
      values += values.empty() ? "" : " ";
      values +=
          line == std::string::npos ? "?" : reply.substr(start, reply.find('\n', start) - start);
    }
    return values;
  }

  /// The value of one key in each entry of a list, with spaces between them.
  std::string listed(std::string_view request, const std::string& key = "id") {
    std::string values;
    const std::string reply = replaced((*this)(request), "\n- ", "\n  ");
    const std::string start = "\n  " + key + ": ";
    for (std::size_t at = 0; (at = reply.find(start, at)) != std::string::npos;) {
      at += start.size();
      values += (values.empty() ? "" : " ") + reply.substr(at, reply.find('\n', at) - at);
    }
    return reply.starts_with("OK") ? values : reply;
  }

  /// A socket that takes only so many more bytes.
  void accept(std::size_t bytes) {
    window_ = bytes;
    resume();
  }

  /// These arrive, and the server gets to read them only with `read`.
  void leave_in_socket(std::string_view bytes) { unread_ += bytes; }
  void read() { send_raw(std::exchange(unread_, "")); }

  void close() { session_.reset(); }
  bool closed() const { return !session_; }
  Session& session() { return session_.value(); }

 private:
  void resume() override {
    std::array<std::string_view, 1> piece;
    while (window_ > 0 && session().output(piece) > 0) {
      const std::string_view taken = piece[0].substr(0, window_);
      received_ += taken;
      window_ -= taken.size();
      session().sent(taken.size());
    }
    if (session().is_over()) {
      close();
    }
  }

  std::string address() const override { return "127.0.0.1:4000"; }
  std::size_t unread() const override { return unread_.size(); }

  Engine& engine_;
  std::optional<Session> session_;
  std::string received_;
  std::string unread_;
  std::size_t window_ = SIZE_MAX;
};

class Transcript : public testing::Test {
 protected:
  static constexpr std::size_t max_job_size = 65535;

  /// The wall clock starts at 1,700,000,000.
  Transcript() { engine.set_time(queue.now(), {1'700'000'000s - queue.now().time_since_epoch()}); }

  Peer& connect() { return peers.emplace_back(engine); }

  /// Wakes the server when it asks to be woken, and not otherwise.
  void pass(storage::Duration time) {
    const storage::TimePoint end = queue.now() + time;
    while (engine.next_deadline() <= end) {
      engine.set_time(engine.next_deadline(), engine.clock());
      engine.run_turn();
    }
    engine.set_time(end, engine.clock());
  }

  std::string job(int id, std::initializer_list<const char*> keys) {
    return admin.figures("stats-job " + std::to_string(id), keys);
  }

  std::string tube(std::initializer_list<const char*> keys) {
    return admin.figures("stats-tube default", keys);
  }

  storage::Queue queue{storage::TimePoint(1h)};
  ScriptedDurability durability{10U << 20};
  Engine engine{queue, durability, {max_job_size}};
  std::list<Peer> peers;
  Peer& admin = connect();
  Peer& worker = connect();
};

}  // namespace haricot::server
