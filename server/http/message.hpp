// HTTP requests and responses as plain values, so that only wire/ needs Beast.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/config/access_rules.hpp"
#include "storage/shared_body.hpp"

namespace haricot::server::http {

/// About how much of a response is made and written before other clients get their turn.
inline constexpr std::size_t slice_size = 32 * 1024;

struct Parameter {
  std::string name;
  std::string value;

  static void fields(auto& self, auto field) {
    field(1, self.name);
    field(2, self.value);
  }
};

using Header = Parameter;

/// Path and query are decoded. A header that was not sent is empty.
struct Request {
  std::string method;
  std::vector<std::string> path;
  std::vector<Parameter> query;

  std::string host;
  /// `host` without its port, and empty if that is an IP address.
  std::string host_name;
  std::string origin;
  std::string fetch_site;
  std::string authorization;
  /// Who has sent it. It is asked only if there are access rules.
  std::function<Identity()> identify = [] { return Identity(); };

  std::string body;
  /// In place of `body`, for one that is too large to copy in a turn.
  storage::SharedBody large_body;

  std::string_view content() const { return large_body.bytes ? large_body.view() : body; }

  std::optional<std::string_view> parameter(std::string_view name) const {
    const auto found = std::ranges::find(query, name, &Parameter::name);
    return found != query.end() ? std::optional<std::string_view>(found->value) : std::nullopt;
  }
};

/// It is asked for more only as the client reads, so a slow client costs one slice of memory.
struct Body {
  /// Empty if it is not known in advance.
  std::optional<std::size_t> size = 0;
  /// The next slice, valid until the next call, and empty at the end.
  std::function<std::string_view()> next = [] { return std::string_view(); };
  /// Does a turn's share of the work for the next slice. False if there is more, which `next` would
  /// otherwise do all at once.
  std::function<bool()> prepare = [] { return true; };

  /// `owner` keeps the bytes alive, unless they are static.
  static Body view(std::string_view bytes, std::shared_ptr<const void> owner = nullptr) {
    return {bytes.size(), [bytes, owner = std::move(owner)]() mutable {
              const std::string_view slice = bytes.substr(0, slice_size);
              bytes.remove_prefix(slice.size());
              return slice;
            }};
  }

  static Body of(std::string text) {
    const auto owner = std::make_shared<std::string>(std::move(text));
    return view(*owner, owner);
  }
};

struct Response {
  unsigned status = 200;
  std::string content_type;
  Body body;
  std::vector<Header> headers;
};

/// A kind of error. Clients may depend on both members.
struct Fault {
  unsigned status;
  std::string_view code;
};

namespace fault {
inline constexpr Fault bad_request{400, "bad_request"};
inline constexpr Fault bad_backup{400, "bad_backup"};
inline constexpr Fault unauthorized{401, "unauthorized"};
inline constexpr Fault unknown_host{403, "unknown_host"};
inline constexpr Fault foreign_origin{403, "foreign_origin"};
inline constexpr Fault read_only{403, "read_only"};
inline constexpr Fault forbidden{403, "forbidden"};
inline constexpr Fault not_found{404, "not_found"};
inline constexpr Fault method_not_allowed{405, "method_not_allowed"};
inline constexpr Fault timeout{408, "timeout"};
inline constexpr Fault wrong_state{409, "wrong_state"};
inline constexpr Fault unknown_mark{409, "unknown_mark"};
inline constexpr Fault key_taken{409, "key_taken"};
inline constexpr Fault over_limit{409, "over_limit"};
inline constexpr Fault no_successor{409, "no_successor"};
inline constexpr Fault backup_refused{409, "backup_refused"};
inline constexpr Fault body_too_large{413, "body_too_large"};
inline constexpr Fault headers_too_large{431, "headers_too_large"};
inline constexpr Fault internal_error{500, "internal_error"};
inline constexpr Fault body_lost{500, "body_lost"};
inline constexpr Fault draining{503, "draining"};
inline constexpr Fault out_of_memory{503, "out_of_memory"};
inline constexpr Fault disk_full{503, "disk_full"};
inline constexpr Fault no_leader{503, "no_leader"};
inline constexpr Fault too_many_connections{503, "too_many_connections"};
inline constexpr Fault stopping{503, "stopping"};
}  // namespace fault

/// Why a request is not served. The message is for a person, and may quote any bytes.
struct Problem {
  Fault fault;
  std::string message;
  std::vector<Header> headers;
  /// For a bad value: its parameter or setting, and what would have been right.
  std::string parameter;
  std::string expected;
};

}  // namespace haricot::server::http
