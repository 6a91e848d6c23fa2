#include "server/http/forwarded_request.hpp"

#include "server/http/json.hpp"

namespace haricot::server::http {

ForwardedRequest::ForwardedRequest(Engine& engine, std::string_view request,
                                   std::unique_ptr<storage::Sweep> resumed,
                                   std::function<void(std::string response)> done)
    : engine_(engine),
      admitted_(envelope::unpack_request(request)),
      guard_(Guard::behind_node(admitted_ && admitted_->read_only)),
      resumed_(std::move(resumed)),
      done_(std::move(done)) {}

ForwardedRequest::~ForwardedRequest() {
  count_body(0);
}

void ForwardedRequest::start() {
  Exchange& exchange = exchange_.emplace(engine_, plan(), Dependence::none,
                                         std::bind_front(&ForwardedRequest::take, this));
  exchange.resume(std::move(resumed_));
  exchange.proceed();
}

Plan ForwardedRequest::plan() {
  if (!admitted_) {
    return Problem{fault::internal_error, "the leader could not read the request"};
  }
  try {
    Call call{engine_, guard_, admitted_->request};
    const auto admission = admit(call);
    if (const Problem* problem = std::get_if<Problem>(&admission)) {
      return *problem;
    }
    const Route& route = *std::get<const Route*>(admission);
    dependence_ = route.dependence;
    return route.handler(call);
  } catch (const std::bad_alloc&) {
    return lack_of_memory();
  }
}

// An empty response tells the node that the outcome is unknown.
void ForwardedRequest::take(std::optional<Answer> answer) {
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

void ForwardedRequest::proceed() {
  std::optional<std::string> packed;
  try {
    packed = gather();
  } catch (const std::bad_alloc&) {
    packed.emplace();
  }
  packed ? finish(std::move(*packed)) : engine_.schedule(*this);
}

// The response to a change is far shorter than a slice, so it never needs a second turn.
std::optional<std::string> ForwardedRequest::gather() {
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

void ForwardedRequest::finish(std::string response) {
  std::string().swap(body_);
  count_body(0);
  done_(std::move(response));
}

void ForwardedRequest::count_body(std::size_t size) {
  engine_.context().resize_buffer(std::exchange(counted_, size), size);
}

}  // namespace haricot::server::http
