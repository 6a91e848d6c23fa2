#include "client/command/transfer/key_batch.hpp"

#include <fmt/format.h>

#include "client/command/base/context.hpp"

namespace haricot::command {
namespace {

/// As many as the library sends in one window.
constexpr std::size_t max_batch_keys = 1024;

}  // namespace

void KeyBatch::add(Client& server, KeptKey kept, std::uint64_t line) {
  if (size_ == 0) {
    first_line_ = line;
  }
  keys_[&server].push_back(std::move(kept));
  if (++size_ >= max_batch_keys) {
    send();
  }
}

void KeyBatch::send() {
  if (std::exchange(size_, 0) == 0) {
    return;
  }
  try {
    for (const auto& share : std::exchange(keys_, {})) {
      kept_ += share.first->keep_keys(share.second);
    }
  } catch (const Error& error) {
    const Failure cause = explain(error);
    throw Failure(cause.exit(), fmt::format("{}. Keys from line {} on may be missing", cause.what(),
                                            first_line_));
  }
}

}  // namespace haricot::command
