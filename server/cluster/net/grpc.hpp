// gRPC calls to one server, on one HTTP/2 connection that is made when a call needs it.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "server/cluster/net/transport.hpp"

struct nghttp2_session;

namespace haricot::server::cluster {

class GrpcClient;

inline constexpr std::string_view not_etcd =
    "it does not answer as etcd does. Check the port, and whether the URL needs https://";

/// Undoes the percent-encoding of an error's text, and keeps it short and printable for log lines.
std::string readable_status(std::string_view encoded);

struct GrpcRequest {
  /// `/SERVICE/METHOD`.
  std::string_view path;
  /// It must last as long as the call.
  std::string_view message;
  /// Empty for none.
  std::string_view token;
  /// The request's side is left open, as a server ends a two-way stream when that closes.
  bool is_stream = false;
};

/// Destroying it cancels it. It must not outlast its client.
class GrpcCall {
 public:
  GrpcCall(GrpcClient& client, const GrpcRequest& request);
  GrpcCall(const GrpcCall&) = delete;
  GrpcCall& operator=(const GrpcCall&) = delete;
  ~GrpcCall();

  /// The whole responses so far.
  std::deque<std::string> messages;
  bool is_over = false;
  /// Once it is over, empty unless it failed. It has the server's own words if there were some.
  std::string error;

 private:
  friend class GrpcClient;

  /// Before each message come a flag for compression, and its size in four bytes.
  static constexpr std::size_t prefix_size = 5;

  std::size_t give_request(std::span<char> room);
  bool has_given_request() const { return unsent_prefix_.empty() && unsent_.empty(); }
  void take_header(std::string_view name, std::string_view value);
  void take_data(std::string_view bytes);
  std::string outcome(std::uint32_t reset_code) const;

  GrpcClient& client_;
  std::int32_t stream_id_ = 0;
  bool is_stream_;
  std::string unsent_prefix_;
  std::string_view unsent_;

  /// Of the response that is arriving.
  std::string prefix_;
  std::string partial_;
  bool is_grpc_ = false;
  std::string status_;
  std::string status_text_;
};

class GrpcClient final : private Transport::Owner {
 public:
  /// `tls` is read at each dial. `changed` is called from the event loop when a call may have news.
  GrpcClient(Transports& transports, EtcdUrl url, const std::optional<TlsClient>& tls,
             std::function<void()> changed);
  GrpcClient(const GrpcClient&) = delete;
  GrpcClient& operator=(const GrpcClient&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail.
  ~GrpcClient();

  const EtcdUrl& url() const { return url_; }

 private:
  friend class GrpcCall;
  /// nghttp2's.
  struct Callbacks;

  void begin(GrpcCall& call, const GrpcRequest& request);
  void cancel(const GrpcCall& call);
  GrpcCall* find(std::int32_t stream_id) const;

  void opened() override;
  void received(std::string_view bytes) override;
  void lost(std::string cause) override;

  void connect();
  void disconnect();
  void end_calls(const std::string& cause);
  void send_frames();
  bool has_urgent_frames() const;
  void await_tick();
  void check_for_life();

  Transports& transports_;
  EtcdUrl url_;
  std::string authority_;
  const std::optional<TlsClient>& tls_;
  std::function<void()> changed_;
  Timer tick_;

  /// These two are null while there is no connection.
  std::shared_ptr<Transport> transport_;
  nghttp2_session* session_ = nullptr;
  /// Those that are not over, by stream.
  std::map<std::int32_t, GrpcCall*> calls_;
  bool is_open_ = false;
  bool speaks_http2_ = false;
  bool is_going_away_ = false;
  int silent_ticks_ = 0;
  std::size_t unanswered_pings_ = 0;
};

}  // namespace haricot::server::cluster
