#include "server/net/identity.hpp"

namespace haricot::server {
namespace {

sockaddr_storage stored(const Endpoint& endpoint) {
  sockaddr_storage address{};
  std::memcpy(&address, endpoint.data(), std::min(endpoint.size(), sizeof address));
  return address;
}

}  // namespace

Identity identity_of(PeerSocket& socket) {
  ErrorCode error;
  const Endpoint local = socket.local_endpoint(error);
  const Endpoint peer = error ? Endpoint() : socket.remote_endpoint(error);
  if (error) {
    return {.address = "(gone)"};
  }
  // The client of a Unix socket has no address of its own.
  Identity identity{stored(peer), stored(local), describe(socket.is_tcp() ? peer : local)};
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (!socket.is_tcp() &&
      ::getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) {
    identity.user = credentials.uid;
  }
  return identity;
}

Identity identity_of(Channel& channel) {
  Identity identity = identity_of(channel.socket());
  identity.certificate = channel.peer_certificate();
  return identity;
}

}  // namespace haricot::server
