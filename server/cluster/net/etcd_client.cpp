#include "server/cluster/net/etcd_client.hpp"

#include "server/cluster/net/grpc.hpp"
#include "server/codec/protobuf.hpp"
#include "server/process/process.hpp"

namespace haricot::server::cluster {
namespace {

/// Each check of a password costs etcd a tenth of a second, so a wrong one is not offered sooner.
constexpr std::chrono::seconds login_pause{2};
constexpr std::string_view wrong_password = "invalid user ID or password";

struct LoginRequest {
  std::string_view user;
  std::string_view password;

  static void fields(auto& self, auto field) {
    field(1, self.user);
    field(2, self.password);
  }
};

struct LoginResponse {
  std::string_view token;

  static void fields(auto& self, auto field) { field(2, self.token); }
};

/// etcd refuses a watch in its first response, and leaves the call open.
struct WatchRefusal {
  std::string_view reason;

  static void fields(auto& self, auto field) { field(6, self.reason); }
};

std::string_view path_of(etcd::Method method) {
  switch (method) {
    case etcd::Method::txn:
      return "/etcdserverpb.KV/Txn";
    case etcd::Method::watch:
      return "/etcdserverpb.Watch/Watch";
    case etcd::Method::compact:
      return "/etcdserverpb.KV/Compact";
    case etcd::Method::status:
      break;
  }
  return "/etcdserverpb.Maintenance/Status";
}

bool says(std::string_view error, std::string_view words) {
  return error.find(words) != std::string_view::npos;
}

/// For a watch with an expired token, some releases of etcd say only that permission is denied.
bool new_token_may_help(etcd::Method method, std::string_view error) {
  return says(error, "invalid auth token") || says(error, "revision of auth store is old") ||
         says(error, "user name is empty") ||
         (method == etcd::Method::watch && says(error, "permission denied"));
}

std::string with_remedy(std::string error) {
  if (says(error, wrong_password)) {
    error += ". Check --etcd-user and --etcd-password-file";
  } else if (says(error, "user name is empty")) {
    error += ". It wants a login: give --etcd-user and --etcd-password-file";
  } else if (says(error, "permission denied")) {
    error += ". Give this node's user the role root, which etcd wants for status and compaction";
  } else if (says(error, "client certificate")) {
    error += ". Check --etcd-cert";
  }
  return error;
}

}  // namespace

struct MemberCall final : etcd::Call {
  etcd::Method method = etcd::Method::txn;
  std::string request;
  /// Empty while it waits for a login, and once it is over.
  std::optional<GrpcCall> attempt;
  /// The one that the attempt was made with.
  std::string token;
  bool is_second_attempt = false;
  bool has_responded = false;
  /// Linked until it is over.
  storage::ListHook hook;
};

/// Each member is logged in to by itself, because each lets a token expire by itself.
class EtcdClient::Member {
 public:
  Member(Transports& transports, const EtcdUrl& url, const Credentials& credentials)
      : transports_(transports),
        credentials_(credentials),
        grpc_(transports, url, credentials.etcd_tls, [this] { advance(); }),
        is_logged_in_(credentials.user.empty()) {}

  std::string name() const { return grpc_.url().text(); }

  std::unique_ptr<etcd::Call> call(etcd::Method method, const std::string& request) {
    auto call = std::make_unique<MemberCall>();
    call->method = method;
    call->request = request;
    calls_.push_back(*call);
    attempt(*call);
    return call;
  }

 private:
  void attempt(MemberCall& call) {
    if (is_logged_in_) {
      call.token = token_;
      call.attempt.emplace(grpc_, GrpcRequest{path_of(call.method), call.request, token_,
                                              call.method == etcd::Method::watch});
    } else if (says(login_error_, wrong_password) && monotonic_now() < last_login_ + login_pause) {
      fail(call, login_error_);
    } else if (!login_) {
      // It goes on if its callers give up, since it may take longer than they wait.
      login_request_ = codec::encode(LoginRequest{credentials_.user, credentials_.password});
      login_.emplace(grpc_, GrpcRequest{"/etcdserverpb.Auth/Authenticate", login_request_});
    }
  }

  void advance() {
    const bool login_ended = login_ && login_->is_over;
    if (login_ended) {
      end_login();
    }
    for (auto next = calls_.begin(); next != calls_.end();) {
      MemberCall& call = *next++;
      if (call.attempt) {
        pass_on(call);
      } else if (login_ended) {
        is_logged_in_ ? attempt(call) : fail(call, login_error_);
      }
    }
    // Calls that waited for the login may have been sent.
    if (transports_.needs_flush()) {
      transports_.ask_for_turn();
    }
  }

  void end_login() {
    login_error_ = login_->error;
    token_.clear();
    if (login_error_.empty()) {
      token_ =
          codec::decode<LoginResponse>(login_->messages.front()).value_or(LoginResponse()).token;
    }
    last_login_ = monotonic_now();
    // So the nodes can be given their user before etcd begins to ask for one.
    is_logged_in_ = login_error_.empty() || says(login_error_, "authentication is not enabled");
    login_.reset();
  }

  void pass_on(MemberCall& call) {
    GrpcCall& attempt = *call.attempt;
    const bool is_watch = call.method == etcd::Method::watch;
    if (is_watch && !call.has_responded && !attempt.messages.empty()) {
      const auto refusal = codec::decode<WatchRefusal>(attempt.messages.front());
      if (refusal && !refusal->reason.empty()) {
        return retry_or_fail(call, readable_status(refusal->reason));
      }
    }
    if (!attempt.messages.empty() && (is_watch || (attempt.is_over && attempt.error.empty()))) {
      std::ranges::move(attempt.messages, std::back_inserter(call.responses));
      attempt.messages.clear();
      call.has_responded = true;
      transports_.ask_for_turn();
    }
    if (attempt.is_over) {
      attempt.error.empty() ? finish(call) : retry_or_fail(call, attempt.error);
    }
  }

  void retry_or_fail(MemberCall& call, std::string error) {
    if (credentials_.user.empty() || call.has_responded ||
        !new_token_may_help(call.method, error) || std::exchange(call.is_second_attempt, true)) {
      return fail(call, std::move(error));
    }
    call.attempt.reset();
    // Another call may have had it renewed already.
    is_logged_in_ = is_logged_in_ && call.token != token_;
    attempt(call);
  }

  void fail(MemberCall& call, std::string error) const {
    call.error = with_remedy(std::move(error));
    finish(call);
    transports_.ask_for_turn();
  }

  static void finish(MemberCall& call) {
    call.attempt.reset();
    call.hook.unlink();
  }

  Transports& transports_;
  const Credentials& credentials_;
  GrpcClient grpc_;
  storage::List<MemberCall, &MemberCall::hook> calls_;

  /// Also if no login is needed.
  bool is_logged_in_;
  std::string token_;
  std::string login_request_;
  std::optional<GrpcCall> login_;
  std::string login_error_;
  storage::TimePoint last_login_;
};

EtcdClient::EtcdClient(Transports& transports, const std::vector<EtcdUrl>& urls,
                       const Credentials& credentials) {
  for (const EtcdUrl& url : urls) {
    members_.push_back(std::make_unique<Member>(transports, url, credentials));
  }
}

EtcdClient::~EtcdClient() = default;

std::string EtcdClient::name(std::size_t member) const {
  return members_[member]->name();
}

std::unique_ptr<etcd::Call> EtcdClient::call(std::size_t member, etcd::Method method,
                                             const std::string& request) {
  return members_[member]->call(method, request);
}

}  // namespace haricot::server::cluster
