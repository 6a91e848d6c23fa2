// Verifies a backup's bytes as they pass, and words what is wrong with them.
#pragma once

#include "haricot/values.hpp"
#include "protocol/backup_file.hpp"

namespace haricot::client {

/// At a flaw, each call throws a `bad_backup`.
class BackupCheck {
 public:
  /// `subject` is what the messages call it.
  explicit BackupCheck(std::string subject = "the backup") : subject_(std::move(subject)) {}

  void add(std::string_view bytes);
  /// Adds the source's next piece, as large as a server takes, and gives it. It is good until the
  /// next call, and empty after the last. The last is given only if the backup is whole.
  std::string_view read_piece(const BackupSource& read);
  /// After the last byte.
  BackupSummary finish();

  /// Of what was added so far.
  std::uint64_t size() const { return reader_.offset(); }
  void tell(const BackupProgress& progress) const;

 private:
  [[noreturn]] void throw_flaw() const;

  std::string subject_;
  protocol::BackupReader reader_;
  std::string piece_;
  bool has_source_ended_ = false;
};

}  // namespace haricot::client
