#include "server/engine/relaying.hpp"

#include "server/engine/session.hpp"

namespace haricot::server {

Relaying::Relaying(Session& session, Remote& remote)
    : session_(session), remote_(remote.open(*this, Remote::Kind::connection)) {}

Relaying::Relaying(Session& session, Remote& remote, std::string_view image)
    : session_(session), remote_(remote.resume(*this, image)) {}

bool Relaying::is_for_leader(protocol::Outcome outcome, protocol::Verb verb) {
  using enum protocol::Verb;
  return outcome == protocol::Outcome::command && verb != quit && verb != stats_cluster &&
         verb != stats_etcd;
}

void Relaying::answered(std::string replies) {
  session_.take_replies(std::move(replies));
}

void Relaying::cut_off() {
  session_.cut_off();
}

std::string Relaying::address() const {
  return session_.address();
}

}  // namespace haricot::server
