// `Client`'s calls for backups. The server makes and reads the file's bytes; this side carries them
// in pieces, and verifies each before it passes it on.
#include <fmt/format.h>

#include "client/backup_check.hpp"
#include "client/connection.hpp"

namespace haricot {
namespace {

using client::BackupCheck;
using client::Connection;
using client::Reply;
using protocol::BackupFault;
using protocol::Status;

Error::Kind kind_of(std::optional<BackupFault> fault) {
  if (fault == BackupFault::unknown_id) {
    return Error::Kind::interrupted;
  }
  if (fault == BackupFault::newer_version) {
    return Error::Kind::unsupported;
  }
  const bool is_of_file = fault == BackupFault::not_a_backup || fault == BackupFault::damaged ||
                          fault == BackupFault::cut_short;
  return is_of_file ? Error::Kind::bad_backup : Error::Kind::refused;
}

/// The commands of one backup or restore. Any reply but the expected one becomes an `Error`.
class Transfer {
 public:
  /// `noun` is "backup" or "restore".
  Transfer(Connection& connection, std::string_view noun) : connection_(connection), noun_(noun) {
    connection.require_haricot(fmt::format("a {}", noun));
  }

  /// A repeat does no harm: the server forgets a backup that nobody reads, and a second restore
  /// discards the first.
  std::uint64_t begin() {
    return connection_.count(ask(fmt::format("{}-begin", noun_), Status::started));
  }

  Reply ask(const std::string& request, Status success) {
    return accepted(connection_.ask(request, {success, Status::refused, Status::unknown_command}));
  }

  /// The server may have no memory even to receive the piece, and then gives no cause.
  void write(std::uint64_t id, std::uint64_t offset, std::string_view piece) {
    const Reply reply = connection_.ask(
        fmt::format("restore-write {} {} {}\r\n{}", id, offset, piece.size(), piece),
        {Status::accepted, Status::refused, Status::out_of_memory});
    if (reply.status == Status::out_of_memory) {
      throw refusal(BackupFault::max_memory, {});
    }
    accepted(reply);
  }

  Reply accepted(const Reply& reply) const {
    if (reply.status == Status::unknown_command) {
      throw connection_.too_old_for(fmt::format("a {}", noun_));
    }
    if (reply.status == Status::refused) {
      throw refusal(protocol::find_backup_fault(reply.data), reply.data);
    }
    return reply;
  }

 private:
  /// `word` is shown for a cause that this release does not know.
  Error refusal(std::optional<BackupFault> fault, std::string_view word) const {
    return {kind_of(fault), fmt::format("{} refused the {}: {}", connection_.nodes().text(), noun_,
                                        fault ? protocol::explanation_of(*fault) : word)};
  }

  Connection& connection_;
  std::string_view noun_;
};

/// Frees one of the server's few places for a backup. If that fails, they come free by themselves.
void end_backup(Connection& connection, std::uint64_t id) {
  try {
    if (connection.descriptor() >= 0) {
      connection.call(fmt::format("backup-end {}", id), {Status::ended, Status::refused});
    }
  } catch (const Error&) {
    connection.close();
  }
}

}  // namespace

BackupSummary Client::backup(const BackupSink& write, const BackupProgress& progress) {
  Transfer transfer(*connection_, "backup");
  const std::uint64_t id = transfer.begin();
  BackupCheck check("the backup that " + address() + " sent");
  const auto read_piece = [&] {
    return transfer.ask(fmt::format("backup-read {} {}", id, check.size()), Status::ok).data;
  };
  try {
    for (std::string_view piece = read_piece(); !piece.empty(); piece = read_piece()) {
      check.add(piece);
      write(piece);
      check.tell(progress);
    }
  } catch (...) {
    end_backup(*connection_, id);
    throw;
  }
  end_backup(*connection_, id);
  return check.finish();
}

BackupSummary Client::restore(const BackupSource& read, const BackupProgress& progress) {
  BackupCheck check;
  // Before the server is touched, so that the wrong file changes nothing.
  std::string_view piece = check.read_piece(read);
  Transfer transfer(*connection_, "restore");
  const std::uint64_t id = transfer.begin();
  for (; !piece.empty(); piece = check.read_piece(read)) {
    check.tell(progress);
    transfer.write(id, check.size() - piece.size(), piece);
  }
  transfer.ask(fmt::format("restore-end {}", id), Status::restored);
  return check.finish();
}

bool Client::abandon_restore() {
  const Transfer transfer(*connection_, "restore");
  const Reply reply = connection_->change(
      "restore-abandon", {Status::ended, Status::refused, Status::unknown_command});
  if (protocol::find_backup_fault(reply.data) == BackupFault::not_restoring) {
    return false;
  }
  transfer.accepted(reply);
  return true;
}

BackupSummary check_backup(const BackupSource& read, const BackupProgress& progress) {
  BackupCheck check;
  while (!check.read_piece(read).empty()) {
    check.tell(progress);
  }
  return check.finish();
}

}  // namespace haricot
