// A client that sends random commands, and tells the history what each reply acknowledges.
#pragma once

#include <deque>

#include "server/engine/session.hpp"
#include "tests/simulator/stage.hpp"

namespace haricot::test {

class Actor final : private server::Stream {
 public:
  Actor(server::Engine& engine, Stage& stage);

  void send_random_commands();

  /// Reserves and deletes this job.
  void finish_off(storage::JobId id);
  void put(std::size_t size);
  void send(const SequenceRequest& request);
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
  const std::string& unanswered() const { return unanswered_.front().request; }

  // For a handover

  server::Session& session() { return *session_; }
  /// A session for this actor in another process. It must get no turn before `move_to`.
  std::unique_ptr<server::Session> resumed(server::Engine& engine, server::SessionImage image);
  void move_to(storage::Queue& queue, std::unique_ptr<server::Session> session);

 private:
  struct Unanswered {
    /// Without its body.
    std::string request;
    Reaction reaction;
    Intents::Hold intent;
  };

  void resume() override;
  std::string address() const override { return "actor"; }
  bool take_reply();

  void ask(const std::string& request, Reaction reaction = {}, Intents::Hold intent = {});
  void ask(const SequenceRequest& request);
  void send();
  void ask_anything();
  void probe_key();
  void ask_about_sequence();
  void ask_to_put(std::size_t size);
  void ask_to_reserve(const std::string& request, Intents::Hold intent = {});
  void ask_to_reserve(storage::JobId id);
  void ask_to_delete(storage::JobId id);
  void ask_about_held_job();
  void ask_about_any_job();
  void ask_to_repair();
  void ask_about_tube();
  void ask_to_share_out();

  /// The reaction to a command that, if it gets `success`, has raised a counter of the job.
  Reaction on_count(storage::JobId id, std::string_view success,
                    std::uint32_t storage::Counters::* counter);
  Intents::Hold declare(Intent intent, storage::JobId id);
  storage::JobId any_id();
  std::string any_tube();
  std::string any_rule();

  storage::Queue* queue_;
  Stage& stage_;
  Dice& dice_;
  std::unique_ptr<server::Session> session_;

  std::string requests_;
  std::deque<Unanswered> unanswered_;
  std::string replies_;
  bool has_unread_ = false;
  std::vector<storage::JobId> held_;
};

}  // namespace haricot::test
