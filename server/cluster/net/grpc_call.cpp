#include <nghttp2/nghttp2.h>

#include <charconv>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "server/cluster/net/grpc.hpp"

namespace haricot::server::cluster {
namespace {

/// Moves bytes from the front of `bytes` until `buffer` has `size`. True if it then has.
bool fill(std::string& buffer, std::size_t size, std::string_view& bytes) {
  const std::string_view taken = bytes.substr(0, size - buffer.size());
  buffer += taken;
  bytes.remove_prefix(taken.size());
  return buffer.size() == size;
}

}  // namespace

std::string readable_status(std::string_view encoded) {
  constexpr std::size_t max_size = 500;
  std::string text;
  while (!encoded.empty() && text.size() < max_size) {
    auto byte = static_cast<unsigned char>(encoded.front());
    const bool is_escape =
        byte == '%' && encoded.size() >= 3 &&
        std::from_chars(encoded.data() + 1, encoded.data() + 3, byte, 16).ptr == encoded.data() + 3;
    encoded.remove_prefix(is_escape ? 3 : 1);
    text += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
  }
  return text;
}

GrpcCall::GrpcCall(GrpcClient& client, const GrpcRequest& request)
    : client_(client),
      is_stream_(request.is_stream),
      unsent_prefix_(prefix_size, '\0'),
      unsent_(request.message) {
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&unsent_prefix_[1]),
                               static_cast<std::uint32_t>(unsent_.size()));
  client_.begin(*this, request);
}

GrpcCall::~GrpcCall() {
  client_.cancel(*this);
}

std::size_t GrpcCall::give_request(std::span<char> room) {
  const std::size_t of_prefix = unsent_prefix_.copy(room.data(), room.size());
  unsent_prefix_.erase(0, of_prefix);
  const std::size_t of_message = unsent_.copy(room.data() + of_prefix, room.size() - of_prefix);
  unsent_.remove_prefix(of_message);
  return of_prefix + of_message;
}

void GrpcCall::take_header(std::string_view name, std::string_view value) {
  if (name == "content-type") {
    is_grpc_ = value.starts_with("application/grpc");
  } else if (name == "grpc-status") {
    status_ = readable_status(value);
  } else if (name == "grpc-message") {
    status_text_ = readable_status(value);
  }
}

void GrpcCall::take_data(std::string_view bytes) {
  while (is_grpc_ && fill(prefix_, prefix_size, bytes)) {
    const std::size_t size =
        boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(&prefix_[1]));
    partial_.reserve(size);
    if (!fill(partial_, size, bytes)) {
      return;
    }
    messages.push_back(std::exchange(partial_, {}));
    prefix_.clear();
  }
}

std::string GrpcCall::outcome(std::uint32_t reset_code) const {
  constexpr std::string_view success = "0";
  constexpr std::string_view unimplemented = "12";
  if (status_ == success) {
    return is_stream_ || messages.size() != 1 ? "it ended the call" : "";
  }
  if (status_.empty() && reset_code != NGHTTP2_NO_ERROR) {
    return fmt::format("it reset the call: {}", nghttp2_http2_strerror(reset_code));
  }
  if (status_.empty() || status_ == unimplemented) {
    return std::string(not_etcd);
  }
  return status_text_.empty() ? "gRPC status " + status_ : status_text_;
}

}  // namespace haricot::server::cluster
