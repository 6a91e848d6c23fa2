#include "server/cluster/net/grpc.hpp"

#include <nghttp2/nghttp2.h>

#include <boost/asio/post.hpp>
#include <fmt/format.h>

namespace haricot::server::cluster {
namespace {

/// More than a page of the log, so that no response waits for a round trip.
constexpr std::int32_t window_size = 64 << 20;

constexpr std::chrono::seconds tick_interval{1};
/// A server is probed after one to two ticks of silence, and has three more to answer.
constexpr int ticks_until_probe = 2;
constexpr int ticks_until_dead = 5;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

/// nghttp2 copies both, and writes to neither.
nghttp2_nv header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

/// No exception may pass through nghttp2, which is C.
int or_fail(const std::invocable auto& action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception&) {
    return NGHTTP2_ERR_CALLBACK_FAILURE;
  }
}

}  // namespace

struct GrpcClient::Callbacks {
  static GrpcClient& client(void* self) { return *static_cast<GrpcClient*>(self); }

  static ssize_t read_request(nghttp2_session* /*session*/, std::int32_t stream_id,
                              std::uint8_t* room, std::size_t size, std::uint32_t* flags,
                              nghttp2_data_source* /*source*/, void* self) {
    GrpcCall* call = client(self).find(stream_id);
    if (call == nullptr) {
      return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    const std::size_t given = call->give_request({reinterpret_cast<char*>(room), size});
    *flags |= call->has_given_request() ? NGHTTP2_DATA_FLAG_EOF : 0;
    *flags |= call->is_stream_ ? NGHTTP2_DATA_FLAG_NO_END_STREAM : 0;
    return static_cast<ssize_t>(given);
  }

  static int on_header(nghttp2_session* /*session*/, const nghttp2_frame* frame,
                       const std::uint8_t* name, std::size_t name_size, const std::uint8_t* value,
                       std::size_t value_size, std::uint8_t /*flags*/, void* self) {
    return or_fail([&] {
      if (GrpcCall* call = client(self).find(frame->hd.stream_id)) {
        call->take_header(as_text(name, name_size), as_text(value, value_size));
      }
    });
  }

  static int on_data(nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t stream_id,
                     const std::uint8_t* bytes, std::size_t size, void* self) {
    return or_fail([&] {
      if (GrpcCall* call = client(self).find(stream_id)) {
        call->take_data(as_text(bytes, size));
      }
    });
  }

  static int on_frame(nghttp2_session* session, const nghttp2_frame* frame, void* self) {
    const nghttp2_frame_hd& head = frame->hd;
    client(self).speaks_http2_ = true;
    client(self).is_going_away_ = client(self).is_going_away_ || head.type == NGHTTP2_GOAWAY;
    client(self).unanswered_pings_ += head.type == NGHTTP2_PING ? 1 : 0;
    // A stream would stay half open, if the server ends a response while the request is unfinished.
    if ((head.type == NGHTTP2_HEADERS || head.type == NGHTTP2_DATA) &&
        (head.flags & NGHTTP2_FLAG_END_STREAM) != 0 &&
        nghttp2_session_get_stream_local_close(session, head.stream_id) == 0) {
      nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, head.stream_id, NGHTTP2_NO_ERROR);
    }
    return 0;
  }

  static int on_close(nghttp2_session* /*session*/, std::int32_t stream_id, std::uint32_t code,
                      void* self) {
    return or_fail([&] {
      if (const auto entry = client(self).calls_.extract(stream_id)) {
        entry.mapped()->is_over = true;
        entry.mapped()->error = entry.mapped()->outcome(code);
      }
    });
  }

  static nghttp2_session* new_session(GrpcClient& client) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session* session = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) == 0) {
      nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
      nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
      nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
      const int failure = nghttp2_session_client_new(&session, callbacks, &client);
      nghttp2_session_callbacks_del(callbacks);
      if (failure == 0) {
        return session;
      }
    }
    throw std::bad_alloc();
  }
};

GrpcClient::GrpcClient(Transports& transports, EtcdUrl url, const std::optional<TlsClient>& tls,
                       std::function<void()> changed)
    : transports_(transports),
      url_(std::move(url)),
      authority_(fmt::format("{}:{}", url_.host, url_.port)),
      tls_(tls),
      changed_(std::move(changed)),
      tick_(transports.io.get_executor()) {}

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail.
GrpcClient::~GrpcClient() {
  disconnect();
}

void GrpcClient::begin(GrpcCall& call, const GrpcRequest& request) {
  // Ids last for some days of load. The calls that are cut off here are made again.
  if (session_ != nullptr && nghttp2_session_get_next_stream_id(session_) > INT32_MAX) {
    end_calls("the connection has used up its streams");
    asio::post(transports_.io, changed_);
  }
  if (session_ == nullptr) {
    connect();
  }
  const std::array headers = {header(":method", "POST"),
                              header(":scheme", url_.tls ? "https" : "http"),
                              header(":path", request.path),
                              header(":authority", authority_),
                              header("content-type", "application/grpc"),
                              header("te", "trailers"),
                              header("token", request.token)};
  const nghttp2_data_provider body{.read_callback = Callbacks::read_request};
  call.stream_id_ =
      nghttp2_submit_request(session_, nullptr, headers.data(),
                             headers.size() - (request.token.empty() ? 1 : 0), &body, nullptr);
  if (call.stream_id_ < 0) {
    throw std::bad_alloc();
  }
  calls_[call.stream_id_] = &call;
  send_frames();
}

void GrpcClient::cancel(const GrpcCall& call) {
  if (!call.is_over) {
    calls_.erase(call.stream_id_);
    nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, call.stream_id_, NGHTTP2_CANCEL);
    send_frames();
  }
}

GrpcCall* GrpcClient::find(std::int32_t stream_id) const {
  const auto found = calls_.find(stream_id);
  return found == calls_.end() ? nullptr : found->second;
}

void GrpcClient::connect() {
  session_ = Callbacks::new_session(*this);
  const std::array<nghttp2_settings_entry, 2> settings = {
      {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window_size}}};
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, window_size);
  transport_ = std::make_shared<Transport>(transports_, static_cast<Owner&>(*this));
  transport_->dial(url_.host, url_.port, url_.tls ? &*tls_ : nullptr);
}

void GrpcClient::disconnect() {
  if (transport_) {
    std::exchange(transport_, nullptr)->close();
  }
  nghttp2_session_del(std::exchange(session_, nullptr));
  tick_.cancel();
  is_open_ = speaks_http2_ = is_going_away_ = false;
  silent_ticks_ = 0;
}

// Frames are left in nghttp2 until the connection is open, so a call that is cancelled meanwhile is
// never sent.
void GrpcClient::send_frames() {
  unanswered_pings_ = 0;
  while (is_open_) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
    if (size <= 0) {
      return;
    }
    transport_->send(as_text(bytes, static_cast<std::size_t>(size)));
  }
}

// etcd sends a PING for each request, to measure the link. Its answer goes with the next frames, a
// tick later at most, which spares both sides a system call for each commit.
bool GrpcClient::has_urgent_frames() const {
  return nghttp2_session_get_outbound_queue_size(session_) > unanswered_pings_ ||
         std::ranges::any_of(calls_, [](auto each) { return !each.second->has_given_request(); });
}

void GrpcClient::opened() {
  is_open_ = true;
  await_tick();
  send_frames();
  transport_->flush();
}

void GrpcClient::received(std::string_view bytes) {
  silent_ticks_ = 0;
  const ssize_t result = nghttp2_session_mem_recv(
      session_, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (result >= 0 && has_urgent_frames()) {
    send_frames();
  }
  if (is_going_away_) {
    lost("it is closing the connection");
  } else if (result < 0 || nghttp2_session_want_read(session_) == 0) {
    const int code = result < 0 ? static_cast<int>(result) : NGHTTP2_ERR_PROTO;
    lost(speaks_http2_ ? fmt::format("HTTP/2 failed: {}", nghttp2_strerror(code))
                       : std::string(not_etcd));
  } else {
    transport_->flush();
    changed_();
  }
}

void GrpcClient::lost(std::string cause) {
  // That is what a port with TLS does to a client without.
  if (is_open_ && !speaks_http2_ && !url_.tls && silent_ticks_ < ticks_until_dead) {
    cause = not_etcd;
  }
  end_calls(cause);
  changed_();
}

void GrpcClient::end_calls(const std::string& cause) {
  for (const auto& [stream_id, call] : std::exchange(calls_, {})) {
    call->is_over = true;
    call->error = cause;
  }
  disconnect();
}

void GrpcClient::await_tick() {
  tick_.expires_after(tick_interval);
  tick_.async_wait([this](const ErrorCode& error) {
    if (!error && is_open_) {
      check_for_life();
    }
  });
}

// It counts ticks and not time, so that a node that was itself frozen does not blame the server.
void GrpcClient::check_for_life() {
  if (++silent_ticks_ == ticks_until_dead) {
    return lost("it does not answer");
  }
  if (silent_ticks_ == ticks_until_probe) {
    // Empty settings must be acknowledged, like a PING. But etcd hangs up on a client whose PINGs
    // come less than 5 s apart, or while it has no call.
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, nullptr, 0);
  }
  send_frames();
  transport_->flush();
  await_tick();
}

}  // namespace haricot::server::cluster
