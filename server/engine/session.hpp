// One client's conversation: bytes in, bytes out. It owns no socket.
#pragma once

#include <memory>

#include "server/engine/engine.hpp"
#include "server/engine/inbox.hpp"
#include "server/engine/lateness.hpp"
#include "server/engine/relaying.hpp"

namespace haricot::server {

struct SessionImage;

/// What carries a session's bytes.
class Stream {
 public:
  /// The session may now have output, want input or be over. This call may destroy the session.
  virtual void resume() = 0;
  virtual std::string address() const = 0;
  /// How many bytes have arrived that the session has not been given.
  virtual std::size_t unread() const { return 0; }

 protected:
  ~Stream() = default;
};

/// It runs commands only while it has no unsent replies, so a client that does not read is soon not
/// read from. After any call that changes it, its owner calls `Engine::settle`. On a node of a
/// cluster it parses commands all the same, but has the leader run them.
class Session final : public Requester, private storage::Worker {
 public:
  Session(Engine& engine, Stream& stream);
  /// Goes on from another process's session, before `Engine::take_over`. It does nothing until the
  /// next turn. If this throws, the engine must not be used again.
  Session(Engine& engine, Stream& stream, SessionImage image);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Null lifts all limits.
  void set_permit(const Permit* permit);
  /// For a client that no rule matches. It has no rights from now on, and is closed soon.
  void shut_out();

  bool wants_input() const;
  void receive(std::string_view bytes);
  /// The client will send no more. What it has sent is still answered.
  void end_input();
  /// For a session that is waiting. Its reserve gets `TIMED_OUT`.
  void end_wait();
  /// The client got none of the jobs that it was dealt after `time`. When the session ends, they
  /// go back without counting as attempts.
  void lost_replies_after(storage::TimePoint time);
  /// Runs no more commands, and is over once its replies are sent.
  void wind_up();
  /// Whether that would cut no request short.
  bool is_between_requests() const { return !caller_.sweep && (inbox_.empty() || is_waiting()); }

  /// The session can go on all the same.
  SessionImage image();
  /// About how many bytes of requests and replies that would have.
  std::size_t buffered() const { return buffered_; }

  bool has_output() const {
    return outbox_ && !held() && dependence_ == Dependence::none && outbox_->size() > 0;
  }
  /// Fills `pieces` with what may be sent now, and returns how many it used.
  std::size_t output(std::span<std::string_view> pieces) const {
    return has_output() ? outbox_->peek(pieces) : 0;
  }
  /// For one that `has_output`. Empty unless that is one piece, as it is without a large body.
  std::string_view output_if_one_piece() const { return outbox_->peek_if_one_piece(); }
  void sent(std::size_t bytes);

  bool is_over() const { return closing_ && !outbox_ && !awaits_leader(); }
  bool is_waiting() const {
    return relaying_ ? relaying_->remote().is_waiting() : caller_.client.waiting();
  }
  /// Right after `receive`: whether those bytes get no reply until more have come.
  bool awaits_rest_of_request() const { return starved_ && can_run(); }

  void proceed() override;
  void publish() override;
  void abandon() override;
  void note_held_up(storage::TimePoint since) override { lateness_.note_held_up(since); }

 private:
  friend class Relaying;

  void reserved(const storage::Job& job) noexcept override;
  void wait_ended(storage::WaitEnd end) noexcept override;
  bool is_kept_waiting(storage::TimePoint deadline) override;
  std::string address() const override { return stream_.address(); }
  storage::Roles roles() const override { return {caller_.is_producer, caller_.is_worker}; }
  bool may_work_on(std::string_view tube) const override {
    return engine_.context().may_work_on(caller_, tube);
  }
  bool hang_up() override;

  void resume_in_queue(const SessionImage& image);
  void take_replies(std::string replies);
  void cut_off();
  bool relay(const protocol::Command& command);
  bool has_unanswered() const { return relaying_ && relaying_->remote().has_requests(); }
  bool awaits_leader() const { return relaying_ && relaying_->remote().awaits_answer(); }

  bool can_run() const {
    return !closing_ && !outbox_ && !caller_.client.waiting() &&
           caller_.client.awaited == nullptr && !caller_.sweep && !awaits_leader();
  }
  /// Returns the part of `input` to keep.
  std::string_view run(std::string_view input);
  /// False if no further command may run now.
  bool run_one(std::string_view& input);
  void reject(protocol::Outcome outcome, const protocol::Command& command);
  void run_inbox();
  void reply(const Result& result);
  void keep(std::string_view bytes);
  void shed(std::string_view bytes, std::string_view reason);
  void lift_body();
  /// Returns the bytes that are left to keep.
  std::string_view fill_body(std::string_view bytes);
  void continue_reply();
  void time_the_wait();
  void count_buffers();
  /// For a result that comes outside the run of commands.
  void reply_later(const Result& result, Dependence dependence) noexcept;

  Engine& engine_;
  Stream& stream_;
  /// The four bytes that follow go in its padding, which keeps a connection in its size class.
  [[no_unique_address]] Caller caller_;
  /// Of the replies that the gate has not yet seen.
  Dependence dependence_ = Dependence::none;

  /// The inbox holds no whole request.
  bool starved_ = true;
  /// Its next command waits for room, or for a body.
  bool stalled_ : 1 = false;
  /// An operator has closed it, perhaps in the middle of its own command.
  bool is_hung_up_ : 1 = false;
  bool closing_ = false;

  protocol::RequestReader reader_;
  /// Null on a server that stands alone.
  std::unique_ptr<Relaying> relaying_;

  /// Null while there is nothing to send.
  std::unique_ptr<Outbox> outbox_;
  Inbox inbox_;
  Lateness lateness_;
  /// What it has told `Context::resize_buffer`.
  std::uint32_t buffered_ = 0;
  /// The same for `Context::resize_untouched`.
  std::uint32_t untouched_ = 0;
};

}  // namespace haricot::server
