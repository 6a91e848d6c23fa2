// What a session needs only on a node of a cluster. It is kept aside, so that the sessions of a
// server that stands alone stay small.
#pragma once

#include "protocol/request_reader.hpp"
#include "server/engine/remote.hpp"

namespace haricot::server {

class Session;

class Relaying final : private RemoteClient {
 public:
  Relaying(Session& session, Remote& remote);
  Relaying(Session& session, Remote& remote, std::string_view image);

  /// A node answers the others itself, since they matter most when there is no leader.
  static bool is_for_leader(protocol::Outcome outcome, protocol::Verb verb);

  RemoteSession& remote() const { return *remote_; }

 private:
  void answered(std::string replies) override;
  void cut_off() override;
  std::string address() const override;

  Session& session_;
  std::unique_ptr<RemoteSession> remote_;
};

}  // namespace haricot::server
