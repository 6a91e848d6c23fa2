// The few messages of etcd's API that Haricot uses, with the field numbers of its rpc.proto and
// kv.proto. Keys and values are views.
#pragma once

#include <cstdint>

#include "server/codec/protobuf.hpp"

namespace haricot::server::etcd {

using Revision = std::int64_t;

struct ResponseHeader {
  std::uint64_t member_id = 0;
  Revision revision = 0;

  static void fields(auto& self, auto field) {
    field(2, self.member_id);
    field(3, self.revision);
  }
};

struct KeyValue {
  std::string_view key;
  std::string_view value;

  static void fields(auto& self, auto field) {
    field(1, self.key);
    field(5, self.value);
  }
};

/// One key or, with an `end`, all from `key` up to that. It serves for reading and for deleting.
struct Range {
  std::string_view key;
  std::string_view end;
  /// For reading. 0 is none.
  std::int64_t limit = 0;

  static void fields(auto& self, auto field) {
    field(1, self.key);
    field(2, self.end);
    field(3, self.limit);
  }
};

struct Put {
  std::string_view key;
  std::string_view value;

  static void fields(auto& self, auto field) {
    field(1, self.key);
    field(2, self.value);
  }
};

/// A test for equality, of one key or of all in a range.
struct Compare {
  enum class Target : std::uint8_t { version = 0, value = 3 };

  Target target = Target::version;
  std::string_view key;
  /// One of these two, by the target. A key that does not exist has version 0, and equals no value.
  std::optional<std::int64_t> version;
  std::optional<std::string_view> value;
  std::string_view end;

  static void fields(auto& self, auto field) {
    field(2, self.target);
    field(3, self.key);
    field(4, self.version);
    field(7, self.value);
    field(64, self.end);
  }
};

/// It has one of the three.
struct Operation {
  std::optional<Range> read;
  std::optional<Put> put;
  std::optional<Range> erase;

  static void fields(auto& self, auto field) {
    field(1, self.read);
    field(2, self.put);
    field(3, self.erase);
  }
};

struct TxnRequest {
  std::vector<Compare> compare;
  std::vector<Operation> success;
  std::vector<Operation> failure;

  static void fields(auto& self, auto field) {
    field(1, self.compare);
    field(2, self.success);
    field(3, self.failure);
  }
};

struct RangeResponse {
  std::vector<KeyValue> found;

  static void fields(auto& self, auto field) { field(2, self.found); }
};

/// It is empty for any operation but a read.
struct OperationResponse {
  RangeResponse read;

  static void fields(auto& self, auto field) { field(1, self.read); }
};

struct TxnResponse {
  ResponseHeader header;
  bool succeeded = false;
  std::vector<OperationResponse> responses;

  static void fields(auto& self, auto field) {
    field(1, self.header);
    field(2, self.succeeded);
    field(3, self.responses);
  }
};

struct WatchCreateRequest {
  enum class Filter : std::uint8_t { no_deletions = 1 };

  std::string_view key;
  std::string_view end;
  Revision start_revision = 0;
  std::vector<Filter> filters;

  static void fields(auto& self, auto field) {
    field(1, self.key);
    field(2, self.end);
    field(3, self.start_revision);
    field(5, self.filters);
  }
};

struct WatchRequest {
  WatchCreateRequest create;

  static void fields(auto& self, auto field) { field(1, self.create); }
};

struct Event {
  KeyValue put;

  static void fields(auto& self, auto field) { field(2, self.put); }
};

struct WatchResponse {
  bool created = false;
  bool canceled = false;
  std::vector<Event> events;

  static void fields(auto& self, auto field) {
    field(3, self.created);
    field(4, self.canceled);
    field(11, self.events);
  }
};

struct CompactionRequest {
  Revision revision = 0;

  static void fields(auto& self, auto field) { field(1, self.revision); }
};

/// Its request is empty.
struct StatusResponse {
  ResponseHeader header;
  std::string_view version;
  std::uint64_t database_bytes = 0;
  /// A member's id, or 0 if it knows no leader.
  std::uint64_t leader = 0;
  /// Its alarms, and the lack of a leader.
  std::vector<std::string_view> errors;
  /// Since etcd 3.6.
  std::uint64_t quota_bytes = 0;

  static void fields(auto& self, auto field) {
    field(1, self.header);
    field(2, self.version);
    field(3, self.database_bytes);
    field(4, self.leader);
    field(8, self.errors);
    field(12, self.quota_bytes);
  }
};

}  // namespace haricot::server::etcd
