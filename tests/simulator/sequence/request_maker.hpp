// Makes up requests about expiry, groups, keys and schedules. It draws on few names, so that they
// often meet.
#pragma once

#include <vector>

#include "protocol/command.hpp"
#include "tests/simulator/dice.hpp"
#include "tests/simulator/sequence/intents.hpp"

namespace haricot::test {

struct SequenceRequest {
  /// With its body, and without the last line end.
  std::string text() const;

  protocol::Verb verb{};
  /// What follows the verb, if anything does: a tube, a group, a schedule or a number.
  std::string name;
  /// Each with a space before it.
  std::string options;
  std::optional<std::string> body;
  /// It must be kept until the request has its reply.
  Intents::Hold intent;
};

class RequestMaker {
 public:
  struct Scope {
    std::vector<std::string> tubes;
    /// These are configured as well as the tubes.
    std::vector<std::string> patterns;
    std::size_t largest_body = 0;
  };

  RequestMaker(Dice& dice, Intents& intents, Scope scope)
      : dice_(dice), intents_(intents), scope_(std::move(scope)) {}

  SequenceRequest put();
  /// A member of a group, and then more jobs that wait for it than a command or an event sees to.
  std::vector<SequenceRequest> crowd();
  SequenceRequest configure();
  SequenceRequest add_schedule();
  /// Any of the above but a crowd, or another request about a schedule, a key or a group.
  SequenceRequest any();

  const std::vector<std::string>& tubes() const { return scope_.tubes; }
  const std::string& any_tube() { return scope_.tubes[dice_.below(scope_.tubes.size())]; }
  std::string any_key() { return any_name('k', 4); }

 private:
  SequenceRequest about_schedule();
  SequenceRequest about_key();
  SequenceRequest look();

  /// The last of these `count` names is as long as a name can be.
  std::string any_name(char letter, std::uint64_t count);
  std::string any_group() { return any_name('g', 3); }
  std::string any_schedule() { return any_name('s', 3); }
  std::string job_options();
  std::string unique_body(std::size_t largest);

  Dice& dice_;
  Intents& intents_;
  Scope scope_;
  std::uint32_t serial_ = 0;
};

}  // namespace haricot::test
