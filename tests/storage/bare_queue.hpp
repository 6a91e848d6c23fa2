// A queue without a journal or a server, with short ways to configure it, fill it and work on it.
#pragma once

#include <gtest/gtest.h>

#include "protocol/words.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {

/// From the words of `configure-tube`, such as `weight=3 rate=none`.
inline TubeSettings settings_from(std::string_view words) {
  TubeSettings settings;
  while (!words.empty()) {
    const std::string_view word = protocol::take_word(words);
    const std::string_view text = word.substr(word.find('=') + 1);
    bool is_understood = false;
    protocol::for_each_setting(
        [&](const protocol::Setting& setting, auto& value) {
          if (setting.name == word.substr(0, word.find('='))) {
            protocol::parse_value(setting, text, value);
            settings.lifted[setting.tag] = !value && text == protocol::lifted_word;
            is_understood = value || settings.lifted[setting.tag];
          }
        },
        settings);
    EXPECT_TRUE(is_understood) << word;
  }
  return settings;
}

class BareQueue : public Worker {
 public:
  using Names = std::vector<std::string_view>;

  static constexpr Priority urgent{0};
  static constexpr Priority usual{1024};

  void configure(std::string_view name, std::string_view words) {
    EXPECT_EQ(queue.configure(name, settings_from(words)), Verdict::done);
  }

  /// Its TTR outlasts any test.
  Job& put(JobImage image) {
    image.ttr = std::chrono::days(365);
    const PutResult result = queue.put(image);
    invariant(result.verdict == Verdict::done, "a put was refused");
    return *queue.find_job(result.id);
  }
  Job& put(std::string_view tube, std::string_view lane = "", Priority priority = usual) {
    return put({.status = {.priority = priority}, .tube = tube, .lane = lane});
  }
  void fill(const Names& tubes, int jobs_each) {
    for (const std::string_view tube : tubes) {
      for (int count = 0; count < jobs_each; ++count) {
        put(tube);
      }
    }
  }

  Client& worker_of(const Names& tubes) {
    Client& client = queue.connect(*this);
    queue.watch_only(client, tubes);
    return client;
  }

  /// Reserves and deletes a job. Gives its tube and its lane in one text, or `-` if there is none.
  std::string work(Client& client) {
    Job* job = queue.reserve(client);
    if (job == nullptr) {
      return "-";
    }
    std::string origin = job->tube().name + std::string(job->lane());
    queue.remove(*job);
    return origin;
  }
  std::string work(Client& client, int times) {
    std::string origins;
    for (int count = 0; count < times; ++count) {
      origins += work(client);
    }
    return origins;
  }

  /// The queue is woken only when it asks to be.
  void pass(Duration time) {
    const TimePoint end = queue.now() + time;
    while (queue.next_deadline() <= end) {
      queue.advance(queue.next_deadline(), SIZE_MAX);
    }
    queue.set_time(end);
  }

  void reserved(const Job& job) noexcept override { awaited.push_back(job.id()); }
  void wait_ended(WaitEnd /*end*/) noexcept override {}
  std::string address() const override { return ""; }

  Queue queue{TimePoint()};
  /// The jobs that waiting workers have got.
  std::vector<JobId> awaited;

 protected:
  ~BareQueue() = default;
};

}  // namespace haricot::storage
