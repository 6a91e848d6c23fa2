// The handlers of /api/v1/backups and /api/v1/restores. Each is one command of the protocol.
#include "server/http/api.hpp"
#include "server/http/json.hpp"

namespace haricot::server::http::api {
namespace {

using protocol::BackupFault;

Fault kind_of(BackupFault cause) {
  switch (cause) {
    case BackupFault::unknown_id:
    case BackupFault::not_restoring:
      return fault::not_found;
    case BackupFault::not_a_backup:
    case BackupFault::newer_version:
    case BackupFault::damaged:
    case BackupFault::cut_short:
      return fault::bad_backup;
    case BackupFault::max_memory:
      return fault::out_of_memory;
    case BackupFault::disk_full:
    case BackupFault::cluster_max_bytes:
      return fault::disk_full;
    case BackupFault::max_tubes:
    case BackupFault::job_too_big:
      return fault::over_limit;
    default:
      return fault::backup_refused;
  }
}

std::optional<Answer> render_transfer(const Result& result) {
  using protocol::Status;
  if (const auto* cause = std::get_if<BackupFault>(&result)) {
    return Problem{kind_of(*cause), std::string(explanation_of(*cause))};
  }
  if (const auto* piece = std::get_if<result::BackupPiece>(&result)) {
    return Response{200,
                    "application/octet-stream",
                    Body::of(std::string(piece->bytes)),
                    {{"Content-Disposition", "attachment"}}};
  }
  if (const auto* number = std::get_if<result::Number>(&result)) {
    return number->status == Status::started ? json::started(number->value)
                                             : json::count(number->value);
  }
  if (is(result, Status::accepted) || is(result, Status::ended)) {
    return Response{204};
  }
  return std::nullopt;
}

Plan transfer(const Call& call, protocol::Verb verb) {
  return Mutation{{.verb = verb, .id = number(call.id)}, render_transfer};
}

Plan transfer_piece(const Call& call, protocol::Verb verb) {
  const std::string_view text = call.request.parameter("offset").value_or("");
  const auto offset = protocol::parse_number<std::uint64_t>(text);
  if (!offset) {
    return bad_value("offset", text, "the number of the file's bytes before this piece");
  }
  return Mutation{
      {.verb = verb, .id = number(call.id), .offset = *offset, .body = call.request.content()},
      render_transfer};
}

}  // namespace

Plan begin_backup(const Call& call) {
  return transfer(call, protocol::Verb::backup_begin);
}

Plan read_backup(const Call& call) {
  return transfer_piece(call, protocol::Verb::backup_read);
}

Plan end_backup(const Call& call) {
  return transfer(call, protocol::Verb::backup_end);
}

Plan begin_restore(const Call& call) {
  return transfer(call, protocol::Verb::restore_begin);
}

Plan write_restore(const Call& call) {
  return transfer_piece(call, protocol::Verb::restore_write);
}

Plan end_restore(const Call& call) {
  return transfer(call, protocol::Verb::restore_end);
}

Plan abandon_restore(const Call& call) {
  return transfer(call, protocol::Verb::restore_abandon);
}

}  // namespace haricot::server::http::api
