// The real etcd, as `etcd::Members`: a gRPC client for each member, and the login that it may need.
#pragma once

#include "server/cluster/etcd/etcd.hpp"
#include "server/cluster/net/credentials.hpp"
#include "server/cluster/net/transport.hpp"

namespace haricot::server::cluster {

/// It must outlast its calls.
class EtcdClient final : public etcd::Members {
 public:
  /// `credentials` are read anew for each connection and login.
  EtcdClient(Transports& transports, const std::vector<EtcdUrl>& urls,
             const Credentials& credentials);
  ~EtcdClient();

  std::size_t size() const override { return members_.size(); }
  std::string name(std::size_t member) const override;
  std::unique_ptr<etcd::Call> call(std::size_t member, etcd::Method method,
                                   const std::string& request) override;

 private:
  class Member;

  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace haricot::server::cluster
