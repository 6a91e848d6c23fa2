#include "server/http/envelope.hpp"

#include "server/codec/protobuf.hpp"

namespace haricot::server::http::envelope {
namespace {

struct PackedRequest {
  std::string_view method;
  std::vector<std::string> path;
  std::vector<Parameter> query;
  std::string_view body;
  bool read_only = false;
  std::optional<PermitImage> permit;

  static void fields(auto& self, auto field) {
    field(1, self.method);
    field(2, self.path);
    field(3, self.query);
    field(4, self.body);
    field(5, self.read_only);
    field(6, self.permit);
  }
};

struct PackedResponse {
  unsigned status = 0;
  std::string_view content_type;
  std::vector<Header> headers;
  std::string_view body;

  static void fields(auto& self, auto field) {
    field(1, self.status);
    field(2, self.content_type);
    field(3, self.headers);
    field(4, self.body);
  }
};

}  // namespace

std::string pack(const Request& request, bool read_only, const Permit* permit) {
  return codec::encode(PackedRequest{request.method, request.path, request.query, request.content(),
                                     read_only, PermitImage::of(permit)});
}

std::optional<Admitted> unpack_request(std::string_view bytes) {
  std::optional<PackedRequest> packed = codec::decode<PackedRequest>(bytes);
  if (!packed) {
    return std::nullopt;
  }
  return Admitted{{.method = std::string(packed->method),
                   .path = std::move(packed->path),
                   .query = std::move(packed->query),
                   .body = std::string(packed->body)},
                  packed->read_only,
                  packed->permit ? std::make_shared<Permit>(packed->permit->permit()) : nullptr};
}

std::string pack(const Response& response, std::string_view body) {
  return codec::encode(
      PackedResponse{response.status, response.content_type, response.headers, body});
}

std::optional<Response> unpack_response(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  std::optional<PackedResponse> packed = codec::decode<PackedResponse>(*owner);
  if (!packed || packed->status < 200 || packed->status > 599) {
    return std::nullopt;
  }
  return Response{packed->status, std::string(packed->content_type),
                  Body::view(packed->body, owner), std::move(packed->headers)};
}

}  // namespace haricot::server::http::envelope
