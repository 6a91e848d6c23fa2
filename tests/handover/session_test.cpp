// What clients see of a handover, whatever they are in the middle of.
#include <fmt/format.h>

#include "tests/handover/transfer.hpp"
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

/// One process after another, with the same storage and the same three clients.
class Lineage {
 public:
  explicit Lineage(std::size_t max_job_size = 65535) : limits_{max_job_size} {
    for (std::optional<Peer>& peer : peers_) {
      peer.emplace(engine());
    }
  }

  Engine& engine() { return process_->engine; }
  Peer& admin() { return peers_[0].value(); }
  Peer& worker() { return peers_[1].value(); }
  Peer& other() { return peers_[2].value(); }

  /// The new process has had no turn after this. What the clients had received is forgotten.
  void hand_over() {
    std::vector<SessionImage> images;
    images.reserve(peers_.size());
    for (std::optional<Peer>& peer : peers_) {
      images.push_back(peer.value().session().image());
    }
    auto fresh = std::make_unique<Process>(durability, limits_);
    {
      test::Transfer transfer(engine(), nullptr, handover::QueueSender::start_of(engine(), nullptr),
                              fresh->queue);
      transfer.finish(images);
      transfer.receiver.take_over(fresh->engine, nullptr, engine().queue().now() + 1ms,
                                  [&](std::size_t index, handover::ConnectionImage image) {
                                    peers_.at(index).emplace(fresh->engine,
                                                             std::move(image.session));
                                  });
    }
    process_ = std::move(fresh);
  }

  void pass(storage::Duration time) {
    engine().set_time(engine().queue().now() + time, engine().clock());
    run_turns(engine());
  }

  ScriptedDurability durability;

 private:
  struct Process {
    Process(Durability& storage, Limits limits) : engine(queue, storage, limits) {
      engine.trends().begin(queue.now());
    }

    storage::Queue queue{storage::TimePoint(1h)};
    Engine engine;
  };

  Limits limits_;
  std::unique_ptr<Process> process_ = std::make_unique<Process>(durability, limits_);
  std::array<std::optional<Peer>, 3> peers_;
};

/// With a handover after so many bytes.
std::string replies_to(std::string_view requests, std::size_t cut, std::size_t max_job_size) {
  Lineage server(max_job_size);
  server.admin().accept(0);
  server.admin().send_raw(requests.substr(0, cut));
  server.hand_over();
  run_turns(server.engine());
  server.admin().send_raw(requests.substr(cut));
  return server.admin().replies();
}

TEST(SessionHandover, RequestsMayBeCutAtAnyByte) {
  const std::string requests = replaced(
      "put 0 0 60 3|a\nb|put 0 0 60 9|too large|put 0 0 60 1\nc\nput 0 0 60 1|xyz"
      "put-with 2 colour=red|no|reserve|fail 1 4|oops|peek-error 1|peek 2|",
      "|", "\r\n");
  for (std::size_t cut = 1; cut < requests.size(); ++cut) {
    ASSERT_EQ(replies_to(requests, cut, 8),
              "INSERTED 1|JOB_TOO_BIG|INSERTED 2|EXPECTED_CRLF|BAD_FORMAT|RESERVED 1 3|a\nb|"
              "BURIED|FOUND 1 4|oops|FOUND 2 1|c")
        << cut;
  }
}

TEST(SessionHandover, WhatIsBeingSkippedStaysSkipped) {
  const std::string line = "put-with 4 key=" + std::string(1100, 'k') + "\r\npeek\r\npeek 1\r\n";
  for (std::size_t cut = 1020; cut < line.size(); cut += cut < 1030 || cut > 1110 ? 1 : 40) {
    ASSERT_EQ(replies_to(line, cut, 8), "BAD_FORMAT|NOT_FOUND") << cut;
  }
}

TEST(SessionHandover, ALargeBodyAndALongErrorTextGoOnArriving) {
  std::string body;
  for (int number = 0; body.size() < 3U << 20; ++number) {
    body += fmt::format("{:>1023} ", number);
  }
  const std::string error(20'000, 'e');
  const std::string request = fmt::format("put-with {} state=buried error-bytes={}\r\n{}{}\r\n",
                                          body.size() + error.size(), error.size(), body, error);
  Lineage server(body.size());
  std::size_t sent = 0;
  // In the body, in the part of the text that is kept, in the part that is dropped, and at the end.
  for (const std::size_t left : {1U << 20, 19'000U, 1000U, 1U}) {
    while (sent < request.size() - left) {
      const std::size_t size = std::min<std::size_t>(request.size() - left - sent, 1U << 18);
      server.admin().send_raw(std::string_view(request).substr(sent, size));
      sent += size;
    }
    server.hand_over();
    run_turns(server.engine());
  }
  server.admin().send_raw("\n");
  ASSERT_EQ(server.admin().replies(), "INSERTED 1");
  const storage::Job& job = *server.engine().queue().find_job(storage::JobId{1});
  EXPECT_TRUE(job.body() == body);
  EXPECT_TRUE(job.error() == error.substr(0, protocol::max_error_size));
}

TEST(SessionHandover, AKickGoesOnAndSparesTheJobsThatCameLater) {
  Lineage server;
  server.admin()(repeated("put 0 60 60 1|x", 3000));
  server.admin().send("kick-tube default delayed|peek-delayed");
  server.hand_over();
  ASSERT_GT(server.engine().queue().census().in(storage::JobState::ready), 0);
  ASSERT_GT(server.engine().queue().census().in(storage::JobState::delayed), 0);
  server.worker().send("reserve-job 3000|release 3000 0 30");
  server.other().send("put 0 60 60 1|y");
  EXPECT_EQ(server.admin().replies(), "KICKED 2999|FOUND 3000 1|x");
  EXPECT_EQ(server.admin().figures("stats", {"current-jobs-delayed"}), "2");
}

TEST(SessionHandover, AMarkStillHolds) {
  Lineage server;
  server.admin()("put 0 0 60 1|a|put 0 0 60 1|b");
  const std::string mark = replaced(server.admin()("mark"), "MARKED ", " mark=");
  server.worker()("reserve|return 1|put 0 0 60 1|c");
  server.hand_over();
  server.hand_over();
  EXPECT_EQ(server.admin()("flush-tube default ready" + mark + "|peek 2"), "FLUSHED 1|NOT_FOUND");
}

TEST(SessionHandover, AListThatIsHalfSentStaysTrueToItsMoment) {
  Lineage server;
  for (int number = 0; number < 1000; ++number) {
    server.worker()(fmt::format("watch {:t<200}", fmt::format("{}-", number)));
  }
  const std::string list = server.admin()("list-tubes");
  const std::size_t first_line = list.find('|');
  server.admin().accept(first_line + 2);
  ASSERT_EQ(server.admin()("list-tubes|list-tube-used"), list.substr(0, first_line));
  server.other()("use later");
  server.hand_over();
  EXPECT_TRUE(server.admin().replies() == list.substr(first_line + 1) + "|USING default");
}

TEST(SessionHandover, AReplyStillWaitsForItsCommit) {
  Lineage server;
  server.durability.hold();
  ASSERT_EQ(server.admin()("put 0 0 60 1|x"), "");
  server.hand_over();
  EXPECT_EQ(server.admin().replies(), "");
  server.durability.commit(1);
  EXPECT_EQ(server.admin().replies(), "INSERTED 1");
}

TEST(SessionHandover, AWaiterGetsTheJobThatTheLogHadNoRoomToReserve) {
  Lineage server;
  server.worker()("watch mail|reserve");
  server.durability.stall(true);
  ASSERT_EQ(server.other()("put-with 1 tube=mail|x"), "INSERTED 1");
  server.hand_over();
  EXPECT_EQ(server.worker().replies(), "");
  server.durability.stall(false);
  EXPECT_EQ(server.worker().replies(), "RESERVED 1 1|x");
}

TEST(SessionHandover, WaitersKeepTheirOrderAndTheirTimeouts) {
  Lineage server;
  server.other()("reserve-with-timeout 5");
  server.worker()("reserve-with-timeout 5");
  server.pass(3s);
  server.hand_over();
  server.admin()("put 0 0 60 1|x");
  EXPECT_EQ(server.other().replies(), "RESERVED 1 1|x");
  server.pass(1900ms);
  EXPECT_EQ(server.worker().replies(), "");
  server.pass(100ms);
  EXPECT_EQ(server.worker().replies(), "TIMED_OUT");
}

TEST(SessionHandover, AHeldJobHasTheTimeThatWasLeft) {
  Lineage server;
  server.worker()("put 0 0 10 1|x|reserve");
  server.pass(6s);
  server.hand_over();
  server.pass(3900ms);
  EXPECT_EQ(server.admin().figures("stats-job 1", {"state", "timeouts"}), "reserved 0");
  server.pass(100ms);
  EXPECT_EQ(server.admin().figures("stats-job 1", {"state", "timeouts"}), "ready 1");
}

TEST(SessionHandover, SettingsThatHadNoRoomAreStoredOnceThereIsSome) {
  Lineage server;
  server.durability.admit_as(storage::Admission::refused);
  server.engine().queue().impose("mail", {.max_jobs = 7});
  server.hand_over();
  EXPECT_EQ(server.admin().figures("stats-tube mail", {"max-jobs"}), "7");
  ASSERT_EQ(server.durability.progress().appended, 0);
  server.durability.admit_as(storage::Admission::granted);
  server.engine().run_turn();
  EXPECT_EQ(server.durability.progress().appended, 1);
}

// Such a tube is idle, so only its name is left.
TEST(SessionHandover, SoIsTheRemovalOfSettings) {
  Lineage server;
  server.admin()("configure-tube mail max-jobs=7");
  server.durability.admit_as(storage::Admission::later);
  server.engine().queue().impose("mail", {});
  server.hand_over();
  server.durability.admit_as(storage::Admission::granted);
  server.engine().run_turn();
  EXPECT_EQ(server.durability.progress().appended, 2);
}

TEST(SessionHandover, TubesKeepTheirOrderAndTheirCounters) {
  Lineage server;
  server.admin()(
      "use z|put 0 0 60 1|x|use a|put 0 0 60 1|x|put 0 0 60 1|x|delete 3|pause-tube z 0");
  server.worker()("watch m|watch a|ignore default|reserve");
  const std::string reports = "list-tubes|list-tubes-watched|stats-tube z|stats-tube a";
  const std::string before = server.worker()(reports);
  server.hand_over();
  EXPECT_EQ(server.worker()(reports), before);
  EXPECT_EQ(server.admin().figures("stats", {"cmd-put", "total-jobs", "total-connections",
                                             "current-producers", "current-workers"}),
            "3 3 3 1 1");
}

TEST(HandedOver, TheHistoryTheTrendsAndIdleTimesGoOn) {
  Lineage server;
  server.worker()("configure-tube default history=1h|put 0 0 60 1|a|reserve|delete 1");
  server.pass(6s);
  server.hand_over();
  EXPECT_EQ(server.admin()("report 1 2|no|peek-finished 1"), "REPORTED|FOUND 1 1|a");
  EXPECT_EQ(server.admin().listed("list-connections", "idle-ms"), "0 6000 6000");
  const Trends::Series& trend = server.engine().trends().state().series.at("default");
  EXPECT_EQ(trend.hour, (std::vector<Trends::Sample>{{1, 1}}));
}

TEST(HandedOver, AMarkStillSparesJobsThatWereMovedInAfterIt) {
  Lineage server;
  server.admin()("put 0 0 60 1|a|put 0 9 60 1|b|put-with 0 state=buried||put-with 0 tube=t|");
  const std::string mark = replaced(server.admin()("mark"), "MARKED ", "");
  server.admin()("move-jobs default all to=t");
  server.hand_over();
  EXPECT_EQ(server.admin()("flush-tube t all mark=" + mark), "FLUSHED 1");
}

TEST(HandedOver, ASweepKeepsItsFilter) {
  Lineage server;
  server.admin()(repeated("put 0 0 60 1|a|put 0 0 60 1|b", 1000));
  server.admin().send("move-jobs * all to=t contains=a");
  server.hand_over();
  EXPECT_NE(server.admin().replies().find("\ncount: 1000\n"), std::string::npos);
  EXPECT_EQ(server.admin().figures("count-jobs t all contains=a", {"count"}), "1000");
}

}  // namespace
}  // namespace haricot::server
