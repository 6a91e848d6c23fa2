// What `--max-memory` refuses, and the requests and replies that are too large to hold twice.
#include <random>

#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

constexpr std::size_t mebibyte = 1U << 20;

class Memory : public testing::Test {
 protected:
  void fill() {
    while (admin("put 0 0 60 60000|" + std::string(60000, 'x')) != "OUT_OF_MEMORY") {
    }
    while (admin("put 0 0 60 0|") != "OUT_OF_MEMORY") {
    }
  }

  /// In reads of the size that a socket gives.
  std::string upload(std::string_view bytes, std::size_t piece = 100'000) {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(piece, bytes.size()))) {
      admin.send_raw(bytes.substr(0, piece));
      run_turns(engine);
      most_used = std::max(most_used, engine.context().memory_used());
    }
    return admin.replies();
  }

  storage::Queue queue{storage::TimePoint(1h)};
  ScriptedDurability durability;
  Engine engine{queue, durability, {.max_job_size = 64 * mebibyte, .max_memory = 8 * mebibyte}};
  Peer admin{engine};
  Peer worker{engine};
  std::uint64_t most_used = 0;
};

TEST_F(Memory, PastTheLimitAWorkerStillGetsItsTubes) {
  fill();
  EXPECT_EQ(worker("use new"), "USING new");
  for (int tube = 1; tube <= 64; ++tube) {
    EXPECT_EQ(worker("watch t" + std::to_string(tube)), "WATCHING " + std::to_string(tube + 1));
  }
  EXPECT_EQ(worker("watch t65|watch new|watch t1"), "OUT_OF_MEMORY|OUT_OF_MEMORY|WATCHING 65");
  admin("flush-tube default all");
  EXPECT_EQ(worker("watch t65"), "WATCHING 66");
}

TEST_F(Memory, PastTheLimitSettingsMayChangeButNotGrow) {
  admin("configure-tube old max-jobs=5 backoff=linear:1");
  fill();
  worker("use empty");
  for (const char* line : {"configure-tube new max-jobs=1", "configure-tube empty max-jobs=1",
                           "configure-tube old jitter=1", "configure-tube old backoff=steps:1,2",
                           "pause-tube empty 60"}) {
    EXPECT_EQ(admin(line), "OUT_OF_MEMORY") << line;
  }
  EXPECT_EQ(admin("configure-tube old max-jobs=9 backoff=default|pause-tube default 60"),
            "CONFIGURED|PAUSED");
  EXPECT_EQ(admin("configure-tube default max-jobs=1"), "CONFIGURED") << "it has jobs";
}

TEST_F(Memory, ALargeBodyIsHeldOnceWhereverItsReadsEnd) {
  std::string body(5 * mebibyte, '\0');
  std::generate(body.begin(), body.end(),
                [next = 0]() mutable { return static_cast<char>(++next % 251); });
  const std::string error(20'000, 'e');
  const std::string line = "put-with " + std::to_string(body.size() + error.size()) +
                           " state=buried error-bytes=" + std::to_string(error.size()) + "\r\n";
  const std::string request = line + body + error + "\r\nuse default\r\n";
  std::uint64_t id = 0;
  for (const std::size_t past_body : {0U, 1U, 17'000U, 20'000U, 20'001U, 20'002U}) {
    const std::size_t cut = line.size() + body.size() + past_body;
    const std::string replies = upload(std::string_view(request).substr(0, cut));
    EXPECT_EQ(replies + (replies.empty() ? "" : "|") + upload(request.substr(cut)),
              "INSERTED " + std::to_string(++id) + "|USING default");
    storage::Job* job = queue.find_job(storage::JobId{id});
    ASSERT_NE(job, nullptr);
    EXPECT_TRUE(job->body() == body);
    EXPECT_EQ(job->error(), error.substr(0, protocol::max_error_size));
    queue.remove(*job);
  }
  EXPECT_LT(most_used, body.size() + mebibyte / 4);
}

TEST_F(Memory, ALargeBodyWaitsForRoomAndIsGivenUpAfterABadEnd) {
  const std::string put = "put 0 0 60 3000000\r\n" + std::string(3'000'000, 'x');
  const std::uint64_t at_rest = engine.context().memory_used();
  EXPECT_EQ(upload(put + "xx"), "EXPECTED_CRLF");
  EXPECT_EQ(engine.context().memory_used(), at_rest);
  durability.admit_as(storage::Admission::later);
  EXPECT_EQ(upload(put + "\r\nput 0 0 60 1\r\ny\r\n"), "");
  durability.admit_as(storage::Admission::granted);
  engine.run_turn();
  EXPECT_EQ(admin.replies(), "INSERTED 1|INSERTED 2");
  EXPECT_EQ(queue.census().bytes, 3'000'001U);
}

TEST_F(Memory, ABodyThatCannotFitIsRefusedAfterItsFirstMebibyte) {
  EXPECT_EQ(upload("put 0 0 60 9000000\r\n" + std::string(1'200'000, 'x')), "OUT_OF_MEMORY");
  EXPECT_EQ(upload(std::string(7'800'000, 'x') + "\r\nuse t\r\n"), "USING t");
  EXPECT_LT(most_used, 3 * mebibyte);
}

TEST_F(Memory, AnUploadThatHangsHoldsOnlyWhatHasComeAndIsRefusedIfTheRestNoLongerFits) {
  EXPECT_EQ(upload("put 0 0 60 7000000\r\n" + std::string(1'200'000, 'x')), "");
  EXPECT_EQ(worker("put 0 0 60 3000000|" + std::string(3'000'000, 'y')), "INSERTED 1");
  EXPECT_EQ(upload(std::string(5'800'000, 'x') + "\r\nuse t\r\n"), "OUT_OF_MEMORY|USING t");
  EXPECT_LT(most_used, 8 * mebibyte + 100'000);
}

class LongList : public Transcript {
 protected:
  static std::string name(std::size_t number) {
    return std::to_string(number) + std::string(150, 'n');
  }

  void watch(std::size_t number) {
    worker("watch " + name(number));
    names.push_back(name(number));
  }

  std::string reply() const {
    std::string yaml = "- default\n";
    for (const std::string& each : names) {
      yaml += "- " + each + "\n";
    }
    return ok(yaml);
  }

  LongList() {
    for (std::size_t number = 0; number < 1000; ++number) {
      watch(number);
    }
  }

  std::vector<std::string> names;
};

TEST_F(LongList, IsMadeAsItIsReadAndKeepsItsPlaceAmongReplies) {
  const std::uint64_t before = engine.context().memory_used();
  worker.accept(0);
  worker("list-tubes-watched|use t|list-tubes");
  EXPECT_LT(engine.context().memory_used() - before, reply().size() / 4);
  const std::string watched = reply();
  names.emplace_back("t");
  worker.accept(SIZE_MAX);
  EXPECT_TRUE(worker.replies() == watched + "|USING t|" + reply());
}

TEST_F(LongList, ShowsTheTubesOfItsMomentWhateverComesAndGoes) {
  std::minstd_rand random(1);
  std::vector<std::pair<Peer*, std::string>> readers;
  for (std::size_t number = 1000; number < 1600; ++number) {
    if (number % 100 == 0) {
      Peer& reader = connect();
      reader.accept(random() % 100'000);
      reader.send("list-tubes");
      readers.emplace_back(&reader, reply());
    }
    const auto doomed = names.begin() + static_cast<std::ptrdiff_t>(random() % names.size());
    worker("ignore " + *doomed);
    names.erase(doomed);
    watch(number);
  }
  readers.back().first->close();
  readers.pop_back();
  for (const auto& [reader, expected] : readers) {
    reader->accept(SIZE_MAX);
    EXPECT_TRUE(reader->replies() == expected);
  }
  EXPECT_EQ(queue.tubes().order().departed(), 0U);
}

TEST_F(LongList, IsFinishedAtAStop) {
  admin.accept(10);
  admin.send("list-tubes");
  admin.session().wind_up();
  engine.stop();
  admin.accept(SIZE_MAX);
  EXPECT_TRUE(admin.received() == reply());
  EXPECT_TRUE(admin.closed());
}

TEST_F(LongList, QuotesNoName) {
  EXPECT_EQ(admin("watch 123|watch true|list-tubes-watched"),
            "WATCHING 2|WATCHING 3|" + ok("- default\n- 123\n- true\n"));
}

}  // namespace
}  // namespace haricot::server
