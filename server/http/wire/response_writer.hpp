// Turns a `Response` into bytes, a slice at a time. Beast is slow to compile, so only peer.cpp
// includes this.
#pragma once

#include <array>
#include <ctime>

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/serializer.hpp>
#include <fmt/chrono.h>

#include "server/http/message.hpp"
#include "server/net/socket.hpp"

namespace haricot::server::http {

namespace wire = boost::beast::http;

inline constexpr std::array<std::pair<const char*, const char*>, 5> standing_headers = {{
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
}};

/// The names of days and months are English, since the server never leaves the C locale.
inline std::string http_date() {
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(std::time(nullptr)));
}

class ResponseWriter {
 public:
  ResponseWriter(Response response, unsigned version, bool keep_alive, bool head_only)
      : body_(std::move(response.body)), head_only_(head_only) {
    message_.version(version);
    message_.result(response.status);
    message_.set(wire::field::date, http_date());
    for (const auto& header : standing_headers) {
      message_.set(header.first, header.second);
    }
    for (const Header& header : response.headers) {
      message_.set(header.name, header.value);
    }
    if (message_.result() != wire::status::no_content) {
      message_.set(wire::field::content_type, response.content_type);
      if (body_.size) {
        message_.content_length(*body_.size);
      } else {
        message_.chunked(version > 10);
      }
    }
    message_.keep_alive(keep_alive && (body_.size || version > 10));
    serializer_.split(head_only);
  }

  bool keeps_alive() const { return message_.keep_alive(); }

  /// See `Body::prepare`.
  bool prepare() const { return head_only_ || body_.prepare(); }

  /// The next bytes to send, valid until the next call, and empty at the end.
  std::string_view next() {
    output_.clear();
    while (output_.size() < slice_size &&
           !(head_only_ ? serializer_.is_header_done() : serializer_.is_done())) {
      const std::size_t before = output_.size();
      ErrorCode error;
      serializer_.next(error, [&](ErrorCode& /*error*/, const auto& buffers) {
        for (const asio::const_buffer buffer : buffers) {
          output_.append(static_cast<const char*>(buffer.data()), buffer.size());
        }
      });
      if (error == wire::error::need_buffer) {
        const std::string_view slice = body_.next();
        // The serializer only reads it.
        message_.body().data = slice.empty() ? nullptr : const_cast<char*>(slice.data());
        message_.body().size = slice.size();
        message_.body().more = !slice.empty();
      } else if (output_.size() > before) {
        serializer_.consume(output_.size() - before);
      }
    }
    return output_;
  }

 private:
  Body body_;
  bool head_only_;
  wire::response<wire::buffer_body> message_;
  wire::response_serializer<wire::buffer_body> serializer_{message_};
  std::string output_;
};

}  // namespace haricot::server::http
