// Runs the text commands of a relay's session, and holds its jobs.
#pragma once

#include "server/cluster/leader/proxy.hpp"
#include "server/engine/lateness.hpp"

namespace haricot::server::cluster {

class SessionProxy final : public Proxy, private Requester, private storage::Worker {
 public:
  SessionProxy(Downstream& relay, storage::ClientId session);
  ~SessionProxy() override;

  void restore(const message::Open& image) override;
  void set_permit(const std::optional<PermitImage>& image) override;
  void end_wait() override;
  void lost_replies_after(TimePoint time) override { caller_.client.unreached_after = time; }

 private:
  void run(const message::Round& round, std::string_view bytes) override;
  void resume(const message::Round& round, std::unique_ptr<storage::Sweep> sweep) override;
  void repeat_choices() override;
  void abandon_round() override;
  const storage::Sweep* sweep() const override { return caller_.sweep.get(); }
  void hold_up() override { lateness_.note_held_up(engine().queue().now()); }
  void answer_has_left() override;

  void proceed() override;
  void publish() override {}
  void abandon() override {}

  void reserved(const storage::Job& job) noexcept override;
  void wait_ended(storage::WaitEnd end) noexcept override;
  bool is_kept_waiting(TimePoint deadline) override;
  std::string address() const override { return address_; }
  storage::Roles roles() const override { return {caller_.is_producer, caller_.is_worker}; }
  bool may_work_on(std::string_view tube) const override {
    return engine().context().may_work_on(caller_, tube);
  }
  bool hang_up() override;

  enum class Step : std::uint8_t { next, end_round, suspend, stall };
  Step run_one(const message::Request& request, Duration waited);
  Step wait(protocol::Verb verb, Duration waited);
  void note_outcome(const protocol::Command& command, const Result& result, bool has_changed);
  void reply(const Result& result);
  void take_replies();
  void set_roles(bool is_producer, bool is_worker);

  Caller caller_;
  std::string address_;
  bool is_counted_ = false;
  Lateness lateness_;

  /// Of the present round.
  Outcome outcome_ = Outcome::local;
  /// Null unless a list of tubes is being made.
  std::unique_ptr<Outbox> outbox_;
};

}  // namespace haricot::server::cluster
