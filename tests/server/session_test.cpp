// The flow of bytes: clients that are slow, greedy or gone, and the outbox that serves them.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

using Flow = Transcript;
using protocol::Status;

std::string put_of(const std::string& body) {
  return "put 0 0 60 " + std::to_string(body.size()) + "|" + body;
}

std::string pattern(std::size_t size) {
  std::string text;
  while (text.size() < size) {
    text += std::to_string(text.size()) + " ";
  }
  return text.substr(0, size);
}

TEST_F(Flow, RequestsMayComeAByteAtATime) {
  for (const char byte : std::string_view("use a\r\nput 0 0 60 2\nhi\npeek 1\r\n")) {
    admin.send_raw({&byte, 1});
  }
  EXPECT_EQ(admin.replies(), "USING a|INSERTED 1|FOUND 1 2|hi");
}

TEST_F(Flow, ALargeBodyIsReadThoughItFillsTheBacklog) {
  const std::string body = pattern(max_job_size);
  const std::string request = "put 0 0 60 65535\r\n" + body + "\r\n";
  for (std::size_t start = 0; start < request.size(); start += 4096) {
    ASSERT_TRUE(admin.session().wants_input());
    admin.send_raw(request.substr(start, 4096));
  }
  EXPECT_EQ(admin("peek 1"), "INSERTED 1|FOUND 1 65535|" + body);
}

TEST_F(Flow, AHalfClosedConnectionGetsItsRepliesAndNoReserveWaits) {
  worker("use a|reserve|reserve-with-timeout 9|list-tube-used");
  worker.send_raw("put 0 0 60 5\r\nhe");
  worker.session().end_input();
  EXPECT_EQ(worker.replies(), "TIMED_OUT|TIMED_OUT|USING a");
  EXPECT_TRUE(worker.closed());
  EXPECT_EQ(admin("peek 1"), "NOT_FOUND");
}

TEST_F(Flow, AHalfClosedConnectionIsKeptUntilItHasReadAll) {
  worker.accept(3);
  worker.send(repeated("list-tube-used", 600));
  worker.session().end_input();
  run_turns(engine);
  ASSERT_FALSE(worker.closed());
  worker.accept(SIZE_MAX);
  EXPECT_EQ(worker.replies(), repeated("USING default", 600));
  EXPECT_TRUE(worker.closed());
}

TEST_F(Flow, AnIdleConnectionIsOverAtTheEndOfItsInput) {
  worker.session().end_input();
  EXPECT_EQ(worker.replies(), "");
  EXPECT_TRUE(worker.closed());
}

TEST_F(Flow, AWorkerThatVanishesWhileWaitingGetsNoJob) {
  worker("reserve");
  worker.close();
  admin("put 0 0 60 1|a");
  EXPECT_EQ(job(1, {"state", "reserves"}), "ready 0");
}

TEST_F(Flow, AllJobsOfAClosedConnectionComeBackWithoutTimePassing) {
  admin(repeated("put 0 0 60 1|a", 1200));
  worker(repeated("reserve", 1200));
  Peer& heir = connect();
  heir("reserve");
  worker.close();
  EXPECT_EQ(heir.replies(), "RESERVED 1 1|a");
  EXPECT_EQ(tube({"current-jobs-ready"}), "1199");
}

TEST_F(Flow, AnHttpRequestIsClosedBeforeItsBodyRuns) {
  admin("put 0 0 60 1|a");
  EXPECT_EQ(worker("POST / HTTP/1.1|Host: localhost||delete 1"), "");
  EXPECT_TRUE(worker.closed());
  EXPECT_EQ(admin("peek 1"), "FOUND 1 1|a");
}

TEST_F(Flow, WindingUpSendsWhatIsOwedAndRunsNoMore) {
  worker.accept(0);
  worker.send("put 0 9 60 1|a|reserve|delete 1");
  worker.session().wind_up();
  worker.accept(SIZE_MAX);
  EXPECT_EQ(worker.replies(), "INSERTED 1");
  EXPECT_TRUE(worker.closed());
  EXPECT_EQ(job(1, {"state"}), "delayed");
}

TEST_F(Flow, AClientThatDoesNotReadIsSoonNotReadFrom) {
  worker.accept(0);
  std::size_t batches = 0;
  for (; batches < 100 && worker.session().wants_input(); ++batches) {
    worker(repeated("list-tube-used", 100));
  }
  EXPECT_LT(batches, 50U);
  EXPECT_EQ(engine.next_deadline(), storage::never);
  EXPECT_EQ(admin.figures("stats", {"cmd-list-tube-used"}), "100");
  worker.accept(SIZE_MAX);
  EXPECT_EQ(worker.replies(), repeated("USING default", 100 * batches));
  EXPECT_TRUE(worker.session().wants_input());
}

TEST_F(Flow, ALongPipelineRunsOverSeveralTurns) {
  worker.send(repeated("put 0 0 60 1|a", 600));
  EXPECT_EQ(queue.census().jobs, 256U);
  engine.run_turn();
  EXPECT_EQ(queue.census().jobs, 512U);
  engine.run_turn();
  EXPECT_EQ(queue.census().jobs, 600U);
}

TEST_F(Flow, LargeRepliesEndATurnSooner) {
  const std::string reply = "FOUND 1 65535|" + pattern(max_job_size);
  admin(put_of(pattern(max_job_size)));
  worker.send(repeated("peek 1", 6));
  EXPECT_TRUE(worker.received() == repeated(reply, 4));
  EXPECT_TRUE(worker.replies() == repeated(reply, 2));
}

TEST_F(Flow, ASweepHoldsUpItsOwnConnectionOnly) {
  admin(repeated("put 0 0 60 1|a", 1200));
  admin.send("flush-tube default ready|peek-ready");
  admin.session().end_input();
  worker.send("put 0 0 60 1|b");
  EXPECT_EQ(worker.received(), "INSERTED 1201");
  EXPECT_EQ(admin.received(), "");
  EXPECT_EQ(admin.replies(), "FLUSHED 1200|FOUND 1201 1|b");
  EXPECT_TRUE(admin.closed());
}

TEST_F(Flow, PipelinedSweepsAndListingsTakeATurnEach) {
  admin("put 0 9 60 1|a|put 0 9 60 1|b");
  admin.send("kick 1|kick 1");
  EXPECT_EQ(admin.received(), "KICKED 1");
  EXPECT_EQ(admin.replies(), "KICKED 1");
  admin.send("list-jobs default buried|list-jobs default buried");
  const std::string first = admin.received();
  EXPECT_EQ(admin.replies(), first);
  EXPECT_NE(first, "");
}

TEST_F(Flow, ASweepEndsWithItsConnection) {
  admin(repeated("put 0 9 60 1|a", 1200));
  worker.send("kick 1200");
  worker.close();
  EXPECT_EQ(tube({"current-jobs-ready"}), "512");
}

TEST_F(Flow, ABodyThatIsBeingSentOutlivesItsJob) {
  const std::string body = pattern(20'000);
  admin(put_of(body));
  worker.accept(5000);
  worker.send("peek 1");
  EXPECT_EQ(admin("delete 1"), "DELETED");
  worker.accept(SIZE_MAX);
  EXPECT_EQ(worker.replies(), "FOUND 1 20000|" + body);
}

class OutboxTest : public testing::Test {
 protected:
  storage::Job::Owner make_job(const std::string& body) const {
    return storage::Job::make({.id = storage::JobId{7}, .body = body}, tube.home);
  }

  /// As a socket that takes at most `size` bytes of one gathered write.
  std::string send(std::size_t size) {
    std::array<std::string_view, 3> pieces;
    std::string bytes;
    for (const std::string_view piece : std::span(pieces).first(outbox.peek(pieces))) {
      bytes += piece.substr(0, size - bytes.size());
    }
    outbox.consume(bytes.size());
    return bytes;
  }

  storage::Tube tube;
  Outbox outbox;
};

TEST_F(OutboxTest, SendsALargeBodyFromItsJobAndThenLetsGoOfIt) {
  const storage::Job::Owner job = make_job(pattern(5000));
  outbox.add_job(Status::found, *job);
  std::array<std::string_view, 4> pieces;
  ASSERT_EQ(outbox.peek(pieces), 3U);
  EXPECT_EQ(static_cast<const void*>(pieces[1].data()), job->body().data());
  outbox.consume(pieces[0].size() + pieces[1].size());
  EXPECT_EQ(job->shared_body()->bytes.use_count(), 1);
}

TEST_F(OutboxTest, GivesTheSameBytesWhateverTheSocketTakes) {
  const std::string large = pattern(4096);
  const std::string expected = "DELETED\r\nFOUND 7 4096\r\n" + large + "\r\nFOUND 7 4096\r\n" +
                               large + "\r\nRESERVED 7 2\r\nhi\r\nOK 1\r\nx\r\n";
  for (const std::size_t size : {1U, 7U, 23U, 4096U, 4119U, 100'000U}) {
    outbox.add(Status::deleted);
    outbox.add_job(Status::found, *make_job(large));
    std::string sent = send(size);
    outbox.add_job(Status::found, *make_job(large));
    outbox.add_job(Status::reserved, *make_job("hi"));
    outbox.add_ok("x");
    while (!outbox.empty()) {
      ASSERT_EQ(outbox.size(), expected.size() - sent.size());
      sent += send(size);
    }
    EXPECT_TRUE(sent == expected) << size << " bytes at a time";
  }
}

TEST_F(OutboxTest, IsLentAgainByItsPool) {
  OutboxPool pool;
  std::unique_ptr<Outbox> lent = pool.take();
  const Outbox* first = lent.get();
  pool.give_back(std::move(lent));
  EXPECT_EQ(pool.take().get(), first);
}

TEST_F(OutboxTest, IsNotWorthKeepingAfterAHugeReply) {
  outbox.make_room();
  EXPECT_TRUE(outbox.worth_keeping());
  outbox.add_ok(std::string(1 << 20, 'x'));
  outbox.consume(outbox.size());
  EXPECT_FALSE(outbox.worth_keeping());
}

}  // namespace
}  // namespace haricot::server
