// What the client throws. Outcomes that a healthy queue gives, such as an empty tube or a job that
// is gone, are returned as values instead.
#pragma once

#include <stdexcept>
#include <string>

namespace haricot {

/// `what()` is one line that names the server, if one is involved.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    /// A name, option, address or TLS file is not valid. The command did not run.
    bad_argument,
    /// No connection could be made, or a cluster has no leader. The command was not sent.
    unreachable,
    /// One side did not accept the other's certificate. The command was not sent.
    tls,
    /// The connection broke or the reply was late. The command may have run.
    connection_lost,
    /// The reply is none that the command can get. The command may have run.
    bad_reply,
    /// The server is out of memory or disk, or at a limit, or refuses a backup or a restore.
    /// Nothing changed, except that a restore may be left unfinished.
    refused,
    /// The call needs Haricot, or a newer one. The command did not run.
    unsupported,
    /// The mark is from before a restart, or from another server. Nothing changed.
    unknown_mark,
    /// The bytes are no backup, or one that is damaged, cut short or from a newer release.
    bad_backup,
    /// The server restarted, handed over or lost the lead during a backup or a restore, or another
    /// restore has begun. Run it again from its start.
    interrupted,
    /// The server's disk has lost the job's body. The job is buried, and its error says where.
    /// Or the history has a finished job without its body.
    body_lost,
    /// The server's access rule for this client lacks the right that the message names. The command
    /// did not run, and the connection stays open.
    forbidden,
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace haricot
