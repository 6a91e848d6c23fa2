// Turns bytes into one request, within the limits of its route. Beast is slow to compile, so only
// peer.cpp includes this.
#pragma once

#include "protocol/backup_file.hpp"
#include "server/http/wire/request_head.hpp"
#include "server/net/identity.hpp"

namespace haricot::server::http {

inline constexpr std::size_t max_head_size = 16 * 1024;
inline constexpr std::size_t max_json_size = 4 * 1024;
inline constexpr std::size_t max_copied_body = 1024 * 1024;

class RequestParser {
 public:
  RequestParser(Engine& engine, const Guard& guard, Channel& channel)
      : call_{engine, guard, request_} {
    request_.identify = [&channel] { return identity_of(channel); };
    parser_.header_limit(max_head_size);
    // The limit depends on the route, so it is set once the head has been read.
    parser_.body_limit(UINT64_MAX);
  }

  /// Takes what it can off the front of `input`.
  std::optional<Problem> feed(std::string& input) {
    ErrorCode error;
    std::string_view rest = input;
    while (!rest.empty() && !parser_.is_done() && !error) {
      const bool in_head = !parser_.is_header_done();
      const std::size_t used = parser_.put(asio::buffer(rest), error);
      rest.remove_prefix(used);
      head_size_ += in_head ? used : 0;
      if (head_size_ > max_head_size) {
        error = wire::error::header_limit;
      } else if (in_head && !error && parser_.is_header_done()) {
        if (auto problem = accept_head()) {
          return problem;
        }
      }
    }
    input.erase(0, input.size() - rest.size());
    // Beast puts no limit of its own on a chunk's header or on trailers.
    const bool needs_more = error == wire::error::need_more;
    // Newer Beast does give up on a chunk's header that has no end in sight, but calls it
    // malformed.
    const bool endless_chunk_header =
        error == wire::error::bad_chunk_extension && input.find("\r\n", 1) == std::string::npos;
    if (error == wire::error::header_limit || endless_chunk_header ||
        (needs_more && input.size() > max_head_size)) {
      return Problem{fault::headers_too_large, "the request line and the headers may take " +
                                                   std::to_string(max_head_size) + " bytes"};
    }
    if (error == wire::error::body_limit) {
      return unwanted_body();
    }
    if (error && !needs_more) {
      return Problem{fault::bad_request, "this is not valid HTTP/1.1: " + error.message()};
    }
    return make_room_for(parser_.get().body().size());
  }

  bool is_done() const { return parser_.is_done(); }
  /// Null until the head has been accepted.
  const Route* route() const { return route_; }
  std::size_t body_size() const { return parser_.get().body().size(); }
  unsigned version() const { return parser_.get().version(); }
  bool wants_keep_alive() const { return parser_.keep_alive(); }
  bool wants_head_only() const { return request_.method == "HEAD"; }

  /// True once, if the client waits to be told to send its body.
  bool take_expectation() {
    return route_ != nullptr && version() > 10 && parser_.get().erase(wire::field::expect) > 0;
  }

  /// For a request that is done. The plan points into this parser.
  Plan plan() {
    // The rules may have been reloaded since its head came.
    if (call_.permit || call_.guard.has_rules()) {
      call_.permit = nullptr;
      if (auto admission = admit(call_); Problem* problem = std::get_if<Problem>(&admission)) {
        return std::move(*problem);
      }
    }
    if (std::string& body = parser_.get().body(); body.size() <= max_copied_body) {
      request_.body = std::move(body);
    } else {
      const auto owner = std::make_shared<std::string>(std::move(body));
      request_.large_body = {{owner, owner->data()}, owner->size()};
    }
    return plan_for(*route_, call_);
  }

  /// The body counts toward `--max-memory` until this is called.
  void end_upload() {
    count_upload(0);
    request_.large_body = {};
  }

 private:
  /// So a request that will be refused costs no memory for its body.
  std::optional<Problem> accept_head() {
    if (auto problem = read_head(parser_, request_)) {
      return problem;
    }
    auto admission = admit(call_);
    if (Problem* problem = std::get_if<Problem>(&admission)) {
      return std::move(*problem);
    }
    route_ = std::get<const Route*>(admission);
    parser_.body_limit(max_body_size());
    if (parser_.content_length().value_or(0) > max_body_size()) {
      return unwanted_body();
    }
    return make_room_for(parser_.content_length().value_or(0));
  }

  /// Small bodies are always taken, so that a tube can still be configured.
  std::optional<Problem> make_room_for(std::size_t body_size) {
    if (body_size <= std::max(upload_, max_json_size)) {
      return std::nullopt;
    }
    if (!call_.engine.context().has_memory(body_size - upload_)) {
      call_.engine.context().count_refused_put();
      return Problem{fault::out_of_memory, std::string(at_max_memory)};
    }
    count_upload(body_size);
    return std::nullopt;
  }

  void count_upload(std::size_t size) {
    call_.engine.context().resize_buffer(std::exchange(upload_, size), size);
  }

  std::size_t max_body_size() const {
    if (route_->payload == Payload::job) {
      return call_.engine.context().limits().max_job_size;
    }
    if (route_->payload == Payload::piece) {
      return protocol::max_restore_piece;
    }
    return route_->payload == Payload::json ? max_json_size : 0;
  }

  Problem unwanted_body() const {
    if (route_->payload == Payload::none) {
      return {fault::bad_request, "this route takes no body. Its parameters go in the query"};
    }
    return {fault::body_too_large,
            "the body may have " + std::to_string(max_body_size()) + " bytes"};
  }

  Parser parser_;
  std::size_t head_size_ = 0;
  /// What it has told `Context::resize_buffer`.
  std::size_t upload_ = 0;
  Request request_;
  Call call_;
  const Route* route_ = nullptr;
};

}  // namespace haricot::server::http
