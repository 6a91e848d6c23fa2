// What the requests that are under way ask for. Some changes are right only if a client wants them.
#pragma once

#include <memory>
#include <set>
#include <string>

namespace haricot::test {

/// Each is about a job's id, but for those that say otherwise.
enum class Intent : std::uint8_t {
  /// By `kick-job` or `reserve-job`.
  start,
  report,
  /// These two are about a tube.
  replace,
  free_key,
  /// These two are about a schedule.
  run,
  pause_or_resume,
};

class Intents {
 public:
  /// The intent lasts for as long as this does, which must not outlive the `Intents`.
  using Hold = std::shared_ptr<void>;

  Hold declare(Intent intent, std::string subject) {
    const auto place = all_.emplace(intent, std::move(subject));
    return {nullptr, [this, place](void* /*nothing*/) { all_.erase(place); }};
  }
  Hold declare(Intent intent, std::uint64_t id) { return declare(intent, std::to_string(id)); }

  bool has(Intent intent, std::string_view subject) const {
    return all_.contains({intent, std::string(subject)});
  }
  bool has(Intent intent, std::uint64_t id) const { return has(intent, std::to_string(id)); }

 private:
  std::multiset<std::pair<Intent, std::string>> all_;
};

}  // namespace haricot::test
