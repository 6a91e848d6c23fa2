// What a release hands over, every later one reads. fixtures/README.md says how these were made.
#include <filesystem>
#include <fstream>
#include <sstream>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "server/cluster/relay/images.hpp"
#include "server/handover/state/conditions.hpp"
#include "server/handover/state/queue_receiver.hpp"
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"
#include "tests/server/transcript.hpp"

namespace haricot::server::handover {
namespace {

using binlog::BodyNumber;
using storage::JobId;
using storage::JobState;
using testing::ElementsAre;

constexpr storage::TimePoint at(int nanoseconds) {
  return storage::TimePoint(storage::Duration(nanoseconds));
}

std::string content_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A field that has changed its number is lost or lands in another member, and encodes otherwise.
template <class Message>
void expect_message(std::string_view name, const Message& expected) {
  std::ifstream file(HANDOVER_FIXTURES "/format-1/messages");
  for (std::string key, hex; file >> key >> hex;) {
    if (key == name) {
      const std::string bytes = boost::algorithm::unhex(hex);
      EXPECT_EQ(codec::encode(codec::decode<Message>(bytes).value()), codec::encode(expected))
          << name;
      return;
    }
  }
  ADD_FAILURE() << "there is no message " << name;
}

TEST(HandoverFormat1, TheOffer) {
  expect_message("offer", Offer{.version = 1,
                                .settings = {{.name = "user", .text = "queue"}},
                                .key_files = {{.name = "/etc/key", .text = "secret"}},
                                .listeners = {{.kind = {Service::http, true}},
                                              {.kind = {Service::peer}, .is_from_systemd = true}},
                                .socket_files = {"/run/socket"},
                                .stream = {.clock_offset = 6ns, .first_segment = 7},
                                .connections = 8,
                                .tube_options = {{.name = "t", .text = "w"}}});
}

TEST(HandoverFormat1, AConnection) {
  using enum protocol::RequestReader::Skip;
  const SweepImage sweep{
      .plan = {.action = storage::Sweep::Action::flush,
               .scope = "swept",
               .states = {JobState::buried, JobState::ready, JobState::delayed},
               .limit = 4,
               .older_than = 5ms},
      .mark = {.last_id = JobId{6}, .last_stamp = 7, .time = at(8), .next_timer = at(9)},
      .count = 10};
  const SessionImage session{.id = storage::ClientId{1},
                             .used = "used",
                             .watched = {"a", "b"},
                             .is_producer = true,
                             .place_in_line = 6,
                             .wait_until = at(7),
                             .sweep = sweep,
                             .held_up_since = at(9),
                             .input = "input",
                             .reading = {.skipping = line_and_block, .to_skip = 12, .dropped = 13},
                             .output = "output",
                             .output_is_held = true,
                             .relayed = "relayed"};
  expect_message("connection", ConnectionImage{.session = session, .is_tcp = true});
  // No two flags are set in the same messages, so that they cannot be swapped unnoticed.
  expect_message("worker", SessionImage{.is_worker = true,
                                        .reading = {.skipping = line, .bare_lf = true},
                                        .output_is_held = true});
  expect_message(
      "ended", SessionImage{.reading = {.skipping = block, .bare_lf = true}, .input_ended = true});
  expect_message("closing", SessionImage{.input_ended = true, .is_closing = true});
}

TEST(HandoverFormat1, APlacementAndATube) {
  expect_message("placement", JobPlacement{{.segment = 1, .body = BodyNumber{2}}, JobId{3}});
  expect_message(
      "tube",
      TubeCountsImage{
          {.name = "mail",
           .totals = {.puts = 4, .deletes = 5, .pauses = 6, .failures = 7, .exhausted = 8},
           .earlier = {.puts = 32, .deletes = 33, .pauses = 34, .failures = 35, .exhausted = 36},
           .is_recent = true}});
  expect_message("unstored", TubeCountsImage{{.has_unstored_settings = true}});
}

TEST(HandoverFormat1, TheEnding) {
  const Counters counters{.commands = {{.name = "put", .count = 2}},
                          .events = {{.name = "puts", .count = 3}},
                          .wait_times = {.buckets = {30, 0, 31}, .total_seconds = 3},
                          .run_times = {.buckets = {40, 0, 41}, .total_seconds = 4},
                          .sync_times = {.buckets = {50, 0, 51}, .total_seconds = 5}};
  const binlog::IndexImage index{
      .first_segment = 1,
      .written = {2, 0, 3},
      .tubes = {{.name = "mail", .segment = 2, .size = 3}},
      .parts = {{.body = BodyNumber{1}, .offset = 2, .size = 3, .segment = 4, .record_size = 5}},
      .unused_body = BodyNumber{5}};
  const binlog::LogImage log{.salt = binlog::Salt{1},
                             .index = index,
                             .progress = {.end = {.segment = 3, .offset = 4},
                                          .highest_id = JobId{5},
                                          .appended = 6,
                                          .synced = 7,
                                          .sync_required = 8,
                                          .unsynced_segments = 9,
                                          .records_moved = 10},
                             .segment_sizes = {11},
                             .retired_numbers = {12},
                             .retired_sizes = {13},
                             .free_slot = 1};
  expect_message("ending", Ending{.started = at(1),
                                  .marks_origin = "origin",
                                  .counters = counters,
                                  .log = log,
                                  .relay = "relay"});
}

TEST(HandoverFormat1, ARelayAndItsSessions) {
  using cluster::RelayedSessionImage;
  expect_message("relay", cluster::RelayImage{.id = cluster::RelayId{1}, .sessions_opened = 2});
  expect_message("relayed", RelayedSessionImage{.number = 1,
                                                .used = "used",
                                                .watched = {"a", "b"},
                                                .is_producer = true,
                                                .encoded = "encoded",
                                                .requests = {{.size = 7, .is_reserve = true}},
                                                .round = 8,
                                                .may_wait = true,
                                                .awaits_since = at(11)});
  expect_message("relayed-worker", RelayedSessionImage{.is_worker = true, .may_wait = true});
  expect_message("relayed-sent", RelayedSessionImage{.round_was_sent = true});
}

// The recorded stream has the others.
TEST(HandoverFormat1, TheKindsOfTheLastFrameAndOfTheAnswers) {
  using binlog::FrameKind;
  EXPECT_THAT((std::array{kind::descriptors, kind::go, kind::accepted, kind::progress, kind::loaded,
                          kind::ready, kind::refusal}),
              ElementsAre(FrameKind{16}, FrameKind{24}, FrameKind{32}, FrameKind{33}, FrameKind{34},
                          FrameKind{35}, FrameKind{36}));
}

void check_settings(std::vector<NamedText> settings, const std::vector<std::string>& arguments) {
  check_offer({.version = 1, .settings = std::move(settings)}, read_options(arguments).value());
}

TEST(HandoverFormat1, TheTextsOfTheFixedSettings) {
  EXPECT_NO_THROW(
      check_settings({{"listen", "127.0.0.1:11300,[::1]:7,tls:0.0.0.0:8,unix:/run/socket"},
                      {"http", "127.0.0.1:9"},
                      {"socket-mode", "660"},
                      {"user", "queue"},
                      {"binlog", "/no/such/folder"},
                      {"etcd", ""},
                      {"cluster", ""},
                      {"peer", ""}},
                     {"--listen=unix:/run/socket", "--listen=tls:0.0.0.0:8", "--listen=[::1]:7",
                      "--listen=127.0.0.1:11300", "--http=127.0.0.1:9", "--socket-mode=0660",
                      "--user=queue", "--binlog=/no/such/other/../folder"}));
  EXPECT_NO_THROW(check_settings(
      {{"etcd", "http://q1:2379,http://q2:2379"}, {"cluster", "haricot"}, {"peer", "q1:11390"}},
      {"--etcd=http://q2:2379,http://q1:2379", "--peer=q1:11390"}));
  EXPECT_THROW(check_settings({{"user", "queue"}}, {"--user=other"}), Failure);
}

/// A new process that has been given the recorded stream.
class RecordedHandover : public testing::Test {
 protected:
  RecordedHandover() {
    for (const auto& file :
         std::filesystem::directory_iterator(HANDOVER_FIXTURES "/format-1/log")) {
      disk.plant(file.path().filename(), content_of(file.path()));
    }
    const std::string stream = content_of(HANDOVER_FIXTURES "/format-1/stream");
    binlog::FrameReader reader(stream.size(), stream.size());
    for (std::string_view input = stream; const auto frame = reader.read(input);) {
      if (frame->kind == kind::offer) {
        const StreamStart start = message_in<Offer>(*frame).stream;
        clock = {start.clock_offset};
        receiver.emplace(queue, start);
      } else if (receiver) {
        receiver->take(*frame, reader.take_body());
      }
    }
    take_over(receiver.value());
  }

  void take_over(QueueReceiver& received) {
    const Ending& ending = received.ending().value();
    // No reply waits for a sync, since nothing here runs the disk's tasks.
    const binlog::OpenOptions options{{binlog::min_segment_size, std::nullopt}, clock};
    storage.emplace(received.succession().finish(disk, ending.log.value(), options));
    engine.emplace(queue, *storage, Limits());
    received.take_over(*engine, &*storage, ending.started + 10s,
                       [&](std::size_t index, ConnectionImage image) {
                         peers.at(index).emplace(engine.value(), std::move(image.session));
                       });
    engine->set_time(queue.now(), clock);
  }

  Peer& peer(std::size_t number) { return peers.at(number - 1).value(); }

  test::SimulatedDisk disk;
  storage::WallClock clock;
  storage::Queue queue{storage::TimePoint()};
  std::optional<QueueReceiver> receiver;
  std::optional<BinlogDurability> storage;
  std::optional<Engine> engine;
  std::array<std::optional<Peer>, 4> peers;
};

TEST_F(RecordedHandover, HasTheJobsAndTheCounters) {
  EXPECT_TRUE(receiver.value().has_caught_up());
  Peer& admin = peer(1);
  EXPECT_EQ(admin.figures("stats", {"draining", "cmd-delete", "total-jobs", "total-connections",
                                    "uptime", "binlog-records-migrated", "total-handovers"}),
            "true 9 13 4 10 7 1");
  EXPECT_EQ(admin.figures("stats-tube mail", {"total-jobs", "max-jobs"}), "4 100");
  EXPECT_EQ(admin("peek 2"), "FOUND 2 5000|" + std::string(5000, 's'));
  EXPECT_EQ(admin("use mail|peek-delayed|peek-buried"),
            "USING mail|FOUND 3 5|later|FOUND 4 6|buried");
  EXPECT_NE(queue.tubes().with_recent().find("gone"), nullptr);
}

TEST_F(RecordedHandover, GoesOnWithTheClientsAndTheLog) {
  EXPECT_EQ(peer(1)("drain off|touch 1"), "ACCEPTING|NOT_FOUND");
  EXPECT_EQ(peer(2)("delete 1"), "DELETED");
  EXPECT_EQ(peer(4)("llo"), "INSERTED 14");
  EXPECT_EQ(peer(3).replies(), "RESERVED 14 5|hello");

  const test::LoggedQueue restarted(disk, clock);
  for (const std::uint64_t id : {2U, 3U, 4U, 14U}) {
    const storage::Job* job = restarted.queue.find_job(JobId{id});
    ASSERT_NE(job, nullptr) << id;
    EXPECT_EQ(restarted.opened.log->segment_of(*job),
              storage.value().file_of(*queue.find_job(JobId{id})));
  }
  EXPECT_EQ(restarted.queue.census().jobs, 4);
}

}  // namespace
}  // namespace haricot::server::handover
