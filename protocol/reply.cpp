#include "protocol/reply.hpp"

namespace haricot::protocol {

std::string_view status_word(Status status) {
  static constexpr auto words =
      std::to_array<std::string_view>({"ACCEPTED",        "ACCEPTING",    "BAD_FORMAT",
                                       "BURIED",          "CLOSED",       "CONFIGURED",
                                       "DEADLINE_SOON",   "DELETED",      "DRAINING",
                                       "EDITED",          "ENDED",        "EXISTS",
                                       "EXPECTED_CRLF",   "FLUSHED",      "FORBIDDEN",
                                       "FOUND",           "INSERTED",     "INTERNAL_ERROR",
                                       "JOB_TOO_BIG",     "KICKED",       "MARKED",
                                       "MOVED",           "NO_SUCCESSOR", "NOT_CLUSTERED",
                                       "NOT_FOUND",       "NOT_IGNORED",  "OK",
                                       "OUT_OF_MEMORY",   "PAUSED",       "REFUSED",
                                       "RELEASED",        "REPLACED",     "REPORTED",
                                       "RESERVED",        "RESTORED",     "RESUMED",
                                       "RETRYING",        "RETURNED",     "STARTED",
                                       "STEPPED_DOWN",    "TIMED_OUT",    "TOUCHED",
                                       "UNKNOWN_COMMAND", "UNKNOWN_MARK", "UPDATED",
                                       "USING",           "WATCHING"});
  static_assert(words.size() == static_cast<std::size_t>(Status::watching) + 1);
  return words[static_cast<std::size_t>(status)];
}

}  // namespace haricot::protocol
