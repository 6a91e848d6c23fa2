// What commands ask of backups and restores. Those need the binlog's encoding, which nothing at
// this level may link, so server/backup/ supplies them.
#pragma once

#include "server/commands/result.hpp"

namespace haricot::server {

class Backups {
 public:
  /// For the `backup-*` and `restore-*` commands.
  virtual Result run(const protocol::Command& command) = 0;
  /// Gives up the backups whose readers have gone.
  virtual void expire() = 0;

 protected:
  ~Backups() = default;
};

}  // namespace haricot::server
