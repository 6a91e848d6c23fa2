// Turns a parsed command into calls on the queue, and a reply.
#pragma once

#include "protocol/command.hpp"
#include "server/engine/commit_gate.hpp"
#include "server/engine/outbox.hpp"
#include "storage/sweep.hpp"

namespace haricot::server {

class Engine;
enum class Warning : std::uint8_t;

/// For `list-jobs`, and for the HTTP API's lists.
inline constexpr std::uint64_t default_page_size = 100;
inline constexpr std::uint64_t max_page_size = 1000;

inline constexpr std::string_view at_max_memory =
    "--max-memory is reached: puts are refused until jobs have been deleted";

/// What commands know of their connection.
struct Conversation {
  storage::Client& client;
  /// A kick or a flush that is under way.
  std::unique_ptr<storage::Sweep> sweep;
  bool is_producer = false;
  bool is_worker = false;
  /// No reserve may wait any more.
  bool input_ended = false;
  /// The cause of its last `OUT_OF_MEMORY`.
  Warning refusal{};
};

enum class Next : std::uint8_t {
  proceed,
  /// The command took a turn's share of work by itself. The next one waits for the next turn.
  rest,
  /// Nothing happened. Run the command again when the log has more room.
  retry,
  /// The queue will tell the session what to reply.
  wait,
  /// The reply is owed when `Conversation::sweep` is done.
  sweep,
  close,
};

struct Result {
  Next next = Next::proceed;
  Dependence dependence = Dependence::none;
};

/// The states that a command's word stands for, in the order to sweep them.
std::vector<storage::JobState> states_of(protocol::Choice choice);

/// `outbox` must have had `make_room` called.
Result execute(const protocol::Command& command, Engine& engine, Conversation& conversation,
               Outbox& outbox);

}  // namespace haricot::server
