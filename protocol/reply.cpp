#include "protocol/reply.hpp"

#include <cstring>

namespace haricot::protocol {
namespace {

constexpr auto status_words =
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
static_assert(status_words.size() == static_cast<std::size_t>(Status::watching) + 1);

/// All of one width, so that copying one needs no call.
constexpr auto padded_words = [] {
  std::array<std::array<char, 16>, status_words.size()> padded{};
  for (std::size_t i = 0; i < padded.size(); ++i) {
    std::ranges::copy(status_words[i], padded[i].begin());
  }
  return padded;
}();

}  // namespace

std::string_view status_word(Status status) {
  return status_words[static_cast<std::size_t>(status)];
}

char* write_word(char* out, Status status) {
  const auto& word = padded_words[static_cast<std::size_t>(status)];
  std::memcpy(out, word.data(), word.size());
  return out + status_word(status).size();
}

}  // namespace haricot::protocol
