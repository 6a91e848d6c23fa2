// What lanes and `ordered` promise.
#include "binlog/format/decoder.hpp"
#include "binlog/format/encoder.hpp"
#include "storage/snapshot.hpp"
#include "tests/storage/bare_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class TubeWithLanes : public testing::Test, public BareQueue {
 protected:
  Job& put_body(std::string_view body, Priority priority = usual, Millis delay = 0s) {
    return put({.status = {.priority = priority, .delay = delay}, .tube = "T", .body = body});
  }

  /// Deletes all that `from` will give, and joins the bodies.
  std::string drain(Queue& from) {
    Client& drainer = from.connect(*this);
    from.watch(drainer, "T");
    std::string bodies;
    while (Job* job = from.reserve(drainer)) {
      bodies += job->body();
      from.remove(*job);
    }
    return bodies;
  }

  Client& client = worker_of({"T"});
};

TEST_F(TubeWithLanes, LetsAnotherTenantInAtOnceBehindAFlood) {
  configure("T", "lane-by=/tenant");
  for (int count = 0; count < 2000; ++count) {
    put_body(R"({"tenant":"f"})");
  }
  for (const auto& [body, origin] :
       {std::pair(R"({"tenant":"g"})", "Tg"), {R"({"tenant":7})", "T7"}, {"no JSON", "T"}}) {
    work(client, 100);
    put_body(body);
    const std::set next_two = {work(client), work(client)};
    EXPECT_EQ(next_two, (std::set<std::string>{"Tf", origin}));
  }
}

TEST_F(TubeWithLanes, GoesRoundTheLanesOfTheBestPriority) {
  for (const std::string_view lane : {"a", "a", "a", "b", "b", "c"}) {
    put("T", lane);
  }
  put("T", "u", urgent);
  put("T", "u", urgent);
  EXPECT_EQ(work(client, 9), "TuTuTaTbTcTaTbTa-");
}

TEST_F(TubeWithLanes, GoesByPriorityAndThenByAgeWithinALane) {
  for (const auto& [body, priority] :
       {std::pair("3", usual), {"1", urgent}, {"4", usual}, {"2", urgent}}) {
    put({.status = {.priority = priority}, .tube = "T", .lane = "a", .body = body});
  }
  EXPECT_EQ(drain(queue), "1234");
}

TEST_F(TubeWithLanes, GoesOnWithOtherLanesWhileOneHasItsMostReserved) {
  configure("T", "lane-max-reserved=1");
  Job& held = put("T", "a");
  for (const std::string_view lane : {"a", "b", "b"}) {
    put("T", lane);
  }
  ASSERT_EQ(queue.reserve(client), &held);
  EXPECT_EQ(work(client, 3), "TbTb-");
  queue.wait(client, never);
  queue.remove(held);
  EXPECT_EQ(awaited, std::vector{JobId{2}});
}

// Workers with many tubes make the queue search its order of all tubes.
TEST_F(TubeWithLanes, StandsAmongOtherTubesByTheAgeOfTheJobWhoseTurnItIs) {
  for (const auto& [tube, lane] :
       {std::pair("T", "a"), {"T", "a"}, {"X", ""}, {"T", "b"}, {"T", "b"}}) {
    put(tube, lane);
  }
  Names tubes = {"1", "2", "3", "4", "5", "6", "7", "8", "T"};
  EXPECT_EQ(work(client), "Ta");
  EXPECT_EQ(queue.reserve(worker_of(tubes))->lane(), "b");
  tubes.emplace_back("X");
  EXPECT_EQ(work(worker_of(tubes), 3), "TaXTb");
}

class OrderedTube : public TubeWithLanes {
 protected:
  OrderedTube() { configure("T*", "ordered=true"); }

  /// Through the log's encoding, as a restart has it.
  void copy_to(Queue& copy) const {
    binlog::Encoder encoder;
    binlog::Decoder decoder;
    const auto pass_on = [&](const Change& change) {
      encoder.clear();
      encoder.add(change, {});
      std::string bytes;
      for (const std::string_view piece : encoder.pieces()) {
        bytes += piece;
      }
      ASSERT_EQ(decoder.decode(bytes, {}), binlog::Decoding::ok);
      copy.apply(decoder.changes().front());
    };
    for (Snapshot snapshot(queue); !snapshot.run(queue, 2, pass_on);) {
    }
  }
};

TEST_F(OrderedTube, RunsOneJobAtATimeWhateverItsPriority) {
  Job& first = put_body("1");
  put_body("2", urgent);
  ASSERT_EQ(queue.reserve(client), &first);
  EXPECT_EQ(drain(queue), "");
  queue.release(first, Priority{5000}, 0s);
  EXPECT_EQ(drain(queue), "12");
}

TEST_F(OrderedTube, IsHeldByARetryButOnlyInThatLane) {
  Job& first = put_body("1");
  put_body("2");
  put({.tube = "T", .lane = "other", .body = "x"});
  queue.reserve(client, first);
  queue.release(first, usual, 5s);
  EXPECT_EQ(drain(queue), "x");
  pass(5s);
  EXPECT_EQ(drain(queue), "12");
}

TEST_F(OrderedTube, LetsARetryKeepItsPlaceWhenItIsKicked) {
  Job& first = put_body("1");
  put_body("2");
  queue.release(*queue.reserve(client), usual, 5s);
  queue.kick(first);
  EXPECT_EQ(drain(queue), "12");
}

TEST_F(OrderedTube, GoesOnWhenARetryIsDeleted) {
  Job& first = put_body("1");
  put_body("2");
  queue.release(*queue.reserve(client), usual, 5s);
  ASSERT_EQ(queue.reserve(client), nullptr);
  queue.wait(client, never);
  queue.remove(first);
  EXPECT_EQ(awaited, std::vector{JobId{2}});
}

TEST_F(OrderedTube, IsNotHeldByAFirstDelayOrABurial) {
  put_body("d", usual, 5s);
  put_body("b");
  put_body("1");
  queue.bury(*queue.reserve(client), usual);
  EXPECT_EQ(drain(queue), "1");
}

TEST_F(OrderedTube, KeepsItsOrderThroughARestart) {
  put_body("5", urgent, 2s);
  put_body("7", urgent, 9s);
  Job& buried = put_body("3", urgent);
  put_body("1");
  queue.bury(*queue.reserve(client), urgent);
  put_body("2", urgent);
  queue.kick(buried);
  put_body("4");
  pass(2s);
  ASSERT_EQ(queue.reserve(client)->body(), "1");

  Queue copy{TimePoint()};
  copy_to(copy);
  copy.take_over(queue.now());
  copy.put({.tube = "T", .body = "6"});
  copy.advance(queue.now() + 7s, SIZE_MAX);
  EXPECT_EQ(drain(copy), "1234567");
}

TEST_F(OrderedTube, IsStillHeldByARetryAfterARestart) {
  put_body("1");
  put_body("2");
  queue.release(*queue.reserve(client), usual, 5s);

  Queue copy{TimePoint()};
  copy_to(copy);
  copy.take_over(queue.now());
  EXPECT_EQ(drain(copy), "");
  copy.advance(queue.now() + 5s, SIZE_MAX);
  EXPECT_EQ(drain(copy), "12");
}

}  // namespace
}  // namespace haricot::storage
