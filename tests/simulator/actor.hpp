// A client that sends random commands, and tells the history what each reply acknowledges.
#pragma once

#include <deque>

#include "server/engine/session.hpp"
#include "tests/simulator/dice.hpp"
#include "tests/simulator/history.hpp"

namespace haricot::test {

/// What the actors of one run share.
struct Stage {
  Dice dice;
  History history;
  std::size_t largest_body = 0;
  /// Out of 100 commands.
  std::size_t put_share = 0;
  /// Actors may keep back the end of what they send, and leave replies unread.
  bool is_slow = false;
  /// They also search, mend and report, and turn the history on. Format 1 has no records for that.
  bool repairs = false;
  /// They also use patterns, weights, rates, lanes and order. Format 1 has none of those.
  bool has_tenants = false;
  /// Makes bodies, texts and settings unique.
  std::uint32_t serial = 0;
  std::uint64_t acknowledged_puts = 0;
  std::uint64_t refused_puts = 0;
};

class Actor final : private server::Stream {
 public:
  Actor(server::Engine& engine, Stage& stage);

  void send_random_commands();

  /// Reserves and deletes this job.
  void finish_off(storage::JobId id);
  void put(std::size_t size);
  /// Puts more jobs than a sweep takes in one turn.
  void lay_in_stock();
  /// Kicks or flushes those, unless it is still waiting for replies.
  void sweep_stock();

  /// Reads and sends what it has been too slow for.
  void catch_up();

  /// It has had all its replies, or waits in a reserve, or has only itself to blame.
  bool is_served() const {
    return unanswered_.empty() || !requests_.empty() || session_->is_waiting() || has_unread_;
  }
  /// The oldest request that has no reply.
  const std::string& unanswered() const { return unanswered_.front().first; }

  // For a handover

  server::Session& session() { return *session_; }
  /// A session for this actor in another process. It must get no turn before `move_to`.
  std::unique_ptr<server::Session> resumed(server::Engine& engine, server::SessionImage image);
  void move_to(storage::Queue& queue, std::unique_ptr<server::Session> session);

 private:
  /// Hears a reply's status word, and its first number.
  using Reaction = std::function<void(std::string_view, std::uint64_t)>;

  void resume() override;
  std::string address() const override { return "actor"; }
  bool take_reply();

  void ask(const std::string& request, Reaction reaction = {});
  void send();
  void ask_to_put(std::size_t size);
  void ask_to_reserve(const std::string& request);
  void ask_to_delete(storage::JobId id);
  void ask_about_held_job();
  void ask_about_any_job();
  void ask_to_repair();
  void ask_about_tube();
  void ask_to_share_out();

  /// The reaction to a command that, if it gets `success`, has raised a counter of the job.
  Reaction on_count(storage::JobId id, std::string_view success,
                    std::uint32_t storage::Counters::* counter);
  storage::JobId any_id();
  std::string any_tube();
  std::string any_rule();

  storage::Queue* queue_;
  Stage& stage_;
  Dice& dice_;
  std::unique_ptr<server::Session> session_;

  std::string requests_;
  /// With the start of each request.
  std::deque<std::pair<std::string, Reaction>> unanswered_;
  std::string replies_;
  bool has_unread_ = false;
  std::vector<storage::JobId> held_;
};

}  // namespace haricot::test
