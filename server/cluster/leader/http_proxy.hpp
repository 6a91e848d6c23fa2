// Carries out an HTTP request that a relay has forwarded.
#pragma once

#include "server/cluster/leader/proxy.hpp"
#include "server/http/forwarded_request.hpp"

namespace haricot::server::cluster {

class HttpProxy final : public Proxy {
 public:
  using Proxy::Proxy;

 private:
  void run(const message::Round& round, std::string_view bytes) override;
  void resume(const message::Round& round, std::unique_ptr<storage::Sweep> sweep) override;
  void abandon_round() override { request_.reset(); }
  const storage::Sweep* sweep() const override { return request_ ? request_->sweep() : nullptr; }

  std::unique_ptr<http::ForwardedRequest> request_;
};

}  // namespace haricot::server::cluster
