#include "server/http/forwarded_request.hpp"

#include "server/http/json.hpp"
#include "server/http/routes.hpp"

namespace haricot::server::http {
namespace {

class RoutedRequest final : public ForwardedRequest, private Requester {
 public:
  RoutedRequest(Engine& engine, std::string_view request, std::unique_ptr<storage::Sweep> resumed,
                Done done);
  RoutedRequest(const RoutedRequest&) = delete;
  RoutedRequest& operator=(const RoutedRequest&) = delete;
  ~RoutedRequest() override;

  void start() override;
  bool may_change() const override {
    return admitted_ && admitted_->request.method != "GET" && admitted_->request.method != "HEAD";
  }
  bool shows_jobs() const override { return dependence_ != Dependence::none; }
  const storage::Sweep* sweep() const override {
    return exchange_ ? exchange_->sweep() : resumed_.get();
  }

 private:
  Plan plan();
  void take(std::optional<Answer> answer);
  /// Gathers a slice of the response's body, and gives the packed response after the last.
  std::optional<std::string> gather();
  void finish(std::string response);
  void count_body(std::size_t size);

  void proceed() override;
  void publish() override {}
  void abandon() override {}

  Engine& engine_;
  /// Nothing if it was malformed.
  std::optional<envelope::Admitted> admitted_;
  Guard guard_;
  Dependence dependence_ = Dependence::committed;
  std::unique_ptr<storage::Sweep> resumed_;
  Done done_;
  std::optional<Exchange> exchange_;

  Response response_;
  std::string body_;
  /// What it has told `Context::resize_buffer`.
  std::size_t counted_ = 0;
};

RoutedRequest::RoutedRequest(Engine& engine, std::string_view request,
                             std::unique_ptr<storage::Sweep> resumed, Done done)
    : engine_(engine),
      admitted_(envelope::unpack_request(request)),
      guard_(Guard::behind_node(admitted_ && admitted_->read_only)),
      resumed_(std::move(resumed)),
      done_(std::move(done)) {}

RoutedRequest::~RoutedRequest() {
  count_body(0);
}

void RoutedRequest::start() {
  Exchange& exchange = exchange_.emplace(engine_, plan(), Dependence::none,
                                         std::bind_front(&RoutedRequest::take, this));
  exchange.resume(std::move(resumed_));
  exchange.proceed();
}

Plan RoutedRequest::plan() {
  if (!admitted_) {
    return Problem{fault::internal_error, "the leader could not read the request"};
  }
  try {
    Call call{engine_, guard_, admitted_->request, admitted_->permit};
    const auto admission = admit(call);
    if (const Problem* problem = std::get_if<Problem>(&admission)) {
      return *problem;
    }
    const Route& route = *std::get<const Route*>(admission);
    dependence_ = route.dependence;
    return plan_here(route, call);
  } catch (const std::bad_alloc&) {
    return lack_of_memory();
  }
}

// An empty response tells the node that the outcome is unknown.
void RoutedRequest::take(std::optional<Answer> answer) {
  if (!answer) {
    return finish({});
  }
  try {
    response_ = json::response_for(std::move(*answer));
  } catch (const std::bad_alloc&) {
    return finish({});
  }
  proceed();
}

void RoutedRequest::proceed() {
  std::optional<std::string> packed;
  try {
    packed = gather();
  } catch (const std::bad_alloc&) {
    packed.emplace();
  }
  packed ? finish(std::move(*packed)) : engine_.schedule(*this);
}

// The response to a change is far shorter than a slice, so it never needs a second turn.
std::optional<std::string> RoutedRequest::gather() {
  if (!response_.body.prepare()) {
    return std::nullopt;
  }
  body_.reserve(response_.body.size.value_or(0));
  for (const std::size_t enough = body_.size() + slice_size; body_.size() < enough;) {
    const std::string_view slice = response_.body.next();
    if (slice.empty()) {
      return envelope::pack(response_, body_);
    }
    body_ += slice;
  }
  count_body(body_.size());
  return std::nullopt;
}

void RoutedRequest::finish(std::string response) {
  std::string().swap(body_);
  count_body(0);
  done_(std::move(response));
}

void RoutedRequest::count_body(std::size_t size) {
  engine_.context().resize_buffer(std::exchange(counted_, size), size);
}

}  // namespace

std::unique_ptr<ForwardedRequest> ForwardedRequest::make(Engine& engine, std::string_view request,
                                                         std::unique_ptr<storage::Sweep> resumed,
                                                         Done done) {
  return std::make_unique<RoutedRequest>(engine, request, std::move(resumed), std::move(done));
}

}  // namespace haricot::server::http
