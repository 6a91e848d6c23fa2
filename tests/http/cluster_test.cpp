// HTTP on a node of a cluster: a front and a leader, with the test as all that is between them.
#include <boost/json/parse.hpp>
#include <gmock/gmock.h>

#include "server/http/forwarded_request.hpp"
#include "tests/http/visit.hpp"

namespace haricot::server::http {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// It keeps the one request that is out.
class FakeRemote final : public Remote {
 public:
  std::unique_ptr<RemoteSession> open(RemoteClient& opener, Kind kind) override {
    EXPECT_EQ(kind, Kind::request);
    client = &opener;
    return std::make_unique<Line>(*this);
  }
  std::unique_ptr<RemoteSession> resume(RemoteClient& opener, std::string_view /*image*/) override {
    return open(opener, Kind::connection);
  }

  /// Null unless a session is open.
  RemoteClient* client = nullptr;
  std::string sent;

 private:
  class Line final : public RemoteSession {
   public:
    explicit Line(FakeRemote& remote) : remote_(remote) {}
    ~Line() override { remote_.client = nullptr; }

    void add_http(std::string request) override { added_ = std::move(request); }
    void send(bool /*may_wait*/) override { remote_.sent = added_; }

    void set_permit(const Permit* /*permit*/) override {}
    bool add(const protocol::Command& /*command*/) override { return false; }
    bool has_requests() const override { return false; }
    bool awaits_answer() const override { return false; }
    bool is_waiting() const override { return false; }
    void end_wait() override {}
    void lost_replies_after(storage::TimePoint /*time*/) override {}
    storage::TimePoint awaits_since() const override { return {}; }
    std::string image() const override { return {}; }

   private:
    FakeRemote& remote_;
    std::string added_;
  };
};

class FakeCluster final : public Cluster {
 public:
  ClusterStatus status() const override { return view; }
  bool step_down() override { return std::exchange(has_successor, false); }

  ClusterStatus view{
      .name = "haricot",
      .node = "q2",
      .leader = "q1",
      .term = 3,
      .bytes = 10,
      .max_bytes = 1000,
      .log_bytes = 40,
      .nodes = {{"q1", "q1:11390", "2.0.0", NodeRole::leader, 0, 5},
                {"q2", "q2:11390", "1.9.0", NodeRole::follower, 7, 1}},
      .etcd = {{"http://q1:2379", "", "3.4.23", true, 500, 2000}, {"http://q2:2379", "refused"}}};
  bool has_successor = true;
};

/// The transcript's engine is the leader's.
class OnANode : public Transcript {
 protected:
  OnANode() {
    front.relay_to(&remote);
    front.context().join(&cluster);
    engine.context().join(&cluster);
  }

  /// The leader begins the request that was sent last.
  ForwardedRequest& begin(std::unique_ptr<storage::Sweep> resumed = nullptr) {
    response.reset();
    forwarded =
        ForwardedRequest::make(engine, remote.sent, std::move(resumed), [this](std::string bytes) {
          EXPECT_FALSE(response);
          response = std::move(bytes);
        });
    forwarded->start();
    engine.settle();
    return *forwarded;
  }

  std::string finish(const Visit& visit) {
    run_turns(engine);
    remote.client->answered(response.value());
    return visit.outcome();
  }

  std::string ask(std::string_view line, std::string body = "") {
    const Visit visit(front, guard, line, std::move(body));
    if (remote.client == nullptr) {
      return visit.outcome();
    }
    begin();
    return finish(visit);
  }

  std::string ask_and_lose_the_leader(std::string_view line) {
    const Visit visit(front, guard, line);
    EXPECT_EQ(visit.outcome(), "waiting");
    remote.client->cut_off();
    return visit.outcome();
  }

  FakeRemote remote;
  FakeCluster cluster;
  storage::Queue empty_queue{queue.now()};
  MemoryDurability nothing_kept;
  Engine front{empty_queue, nothing_kept, {}};
  Guard guard{Options()};
  std::unique_ptr<ForwardedRequest> forwarded;
  std::optional<std::string> response;
};

TEST_F(OnANode, TheLeaderAnswersAndGetsNoToken) {
  EXPECT_EQ(ask("POST tubes/t/jobs?pri=7", std::string("a\0b", 3)),
            "201 {\"id\":1,\"created\":true}\n");
  EXPECT_THAT(remote.sent, Not(HasSubstr("secret")));
  EXPECT_EQ(remote.client, nullptr);
  EXPECT_EQ(job(1, {"tube", "pri"}), "t 7");
  EXPECT_EQ(empty_queue.census().jobs, 0U);
  EXPECT_THAT(ask("GET jobs/2"), StartsWith(R"(404 {"error":{"code":"not_found")"));

  const Visit download(front, guard, "GET jobs/1/body");
  begin();
  EXPECT_EQ(finish(download), std::string("200 a\0b", 7));
  EXPECT_EQ(download.headers(),
            "Content-Type: application/octet-stream\n"
            R"(Content-Disposition: attachment; filename="job-1.body")");
}

TEST_F(OnANode, TheEnvelopesKeepTheirFieldNumbers) {
  const Request request{.method = "PUT", .path = {"a", ""}, .query = {{"k", "v"}}, .body = "b"};
  EXPECT_EQ(envelope::pack(request, true),
            std::string("\n\3PUT\22\1a\22\0\32\6\n\1k\22\1v\42\1b\50\1", 23));
  EXPECT_EQ(envelope::pack(Response{200, "t", {}, {{"k", "v"}}}, "b"),
            "\10\310\1\22\1t\32\6\n\1k\22\1v\42\1b");
}

TEST_F(OnANode, ReadOnlyIsTheNodesOwn) {
  EXPECT_THAT(ask("GET server"), HasSubstr(R"("read_only":false)"));
  Options options;
  options.http_access.read_only = true;
  guard = Guard(options);
  EXPECT_THAT(ask("GET server"), HasSubstr(R"("read_only":true)"));
  remote.sent.clear();
  EXPECT_THAT(ask("POST cluster/step-down"), StartsWith("403 "));
  EXPECT_EQ(remote.sent, "");
}

TEST_F(OnANode, AChangeIsAnsweredAtTheNextSettleAndNotHeldAtTheGate) {
  durability.hold();
  const Visit put(front, guard, "POST tubes/t/jobs", "a");
  begin();
  EXPECT_TRUE(response);
}

TEST_F(OnANode, ALongBodyIsGatheredASliceATurnAndCountsAsMemory) {
  const std::string body(max_job_size, 'x');
  ask("POST tubes/t/jobs", body);
  const std::uint64_t before = engine.context().memory_used();
  const Visit download(front, guard, "GET jobs/1/body");
  begin();
  EXPECT_FALSE(response);
  EXPECT_EQ(engine.context().memory_used(), before + slice_size);
  EXPECT_EQ(finish(download), "200 " + body);
  EXPECT_EQ(engine.context().memory_used(), before);

  begin();
  forwarded.reset();
  run_turns(engine);
  EXPECT_FALSE(response);
  EXPECT_EQ(engine.context().memory_used(), before);
}

TEST_F(OnANode, AResumedSweepGivesTheWholeCount) {
  admin(repeated("put 0 0 60 1|a", 1200));
  const Visit flush(front, guard, "POST tubes/default/flush?state=ready");
  auto sweep = std::make_unique<storage::Sweep>(*begin().sweep());
  forwarded.reset();
  admin("put 0 0 60 1|b");
  EXPECT_EQ(tube({"current-jobs-ready"}), "689");

  EXPECT_EQ(begin(std::move(sweep)).sweep()->count(), 1024U);
  engine.run_turn();
  EXPECT_TRUE(response);
  EXPECT_EQ(forwarded->sweep(), nullptr);
  EXPECT_EQ(finish(flush), "200 {\"count\":1200}\n");
  EXPECT_EQ(tube({"current-jobs-ready"}), "1");
}

TEST_F(OnANode, WithoutAnAnswerAReadGetsAnErrorAndAChangeGetsNothing) {
  EXPECT_THAT(ask_and_lose_the_leader("GET tubes"),
              StartsWith(R"(503 {"error":{"code":"no_leader")"));
  EXPECT_EQ(ask_and_lose_the_leader("DELETE jobs/1"), "closed");
}

TEST_F(OnANode, MalformedBytesAreNoSuccess) {
  const Visit first(front, guard, "POST tubes/t/jobs");
  remote.sent = "\xff";
  begin();
  EXPECT_THAT(finish(first), StartsWith("500 "));
  const Visit second(front, guard, "POST tubes/t/jobs");
  remote.client->answered("\xff");
  EXPECT_EQ(second.outcome(), "closed");
}

TEST_F(OnANode, AtAStopARequestGoesOnWaitingForTheLeader) {
  Visit put(front, guard, "POST tubes/t/jobs");
  EXPECT_FALSE(put.wind_up());
  front.stop();
  EXPECT_EQ(put.outcome(), "waiting");
  begin();
  EXPECT_THAT(finish(put), StartsWith("201 "));
}

TEST_F(OnANode, ChecksAndTheDashboardNeedNoLeader) {
  EXPECT_EQ(ask("GET /readyz"), "200 ok\n");
  cluster.view.obstacle = Refusal::cluster_max_bytes;
  EXPECT_THAT(ask("GET /readyz"), StartsWith("503 disk_full: --cluster-max-bytes"));
  cluster.view.leader.clear();
  EXPECT_THAT(ask("GET /readyz"), StartsWith("503 no_leader: "));
  for (const char* line : {"GET /", "GET /assets/app.js", "GET /healthz", "GET /metrics"}) {
    EXPECT_THAT(ask(line), StartsWith("200 ")) << line;
  }
  EXPECT_THAT(ask("GET /api/v1"), HasSubstr(R"("clustered":true)"));
  EXPECT_THAT(ask("GET cluster"), HasSubstr(R"("leader":null)"));
  EXPECT_EQ(remote.sent, "");
}

TEST_F(OnANode, ShowsEveryFigureOfTheCluster) {
  EXPECT_EQ(boost::json::parse(ask("GET cluster").substr(4)), boost::json::parse(R"({
    "name": "haricot", "node": "q2", "leader": "q1", "term": 3, "bytes": 10, "max_bytes": 1000,
    "log_bytes": 40,
    "nodes": [{"name": "q1", "role": "leader", "address": "q1:11390", "version": "2.0.0",
               "lag": 0, "connections": 5},
              {"name": "q2", "role": "follower", "address": "q2:11390", "version": "1.9.0",
               "lag": 7, "connections": 1}],
    "etcd": [{"url": "http://q1:2379", "health": "healthy", "role": "leader", "version": "3.4.23",
              "database_bytes": 500, "quota_bytes": 2000, "error": null},
             {"url": "http://q2:2379", "health": "unhealthy", "role": "follower", "version": null,
              "database_bytes": 0, "quota_bytes": 0, "error": "refused"}]})"));
}

TEST_F(OnANode, StepsDownIfThereIsASuccessor) {
  EXPECT_EQ(ask("POST cluster/step-down"), "204 ");
  EXPECT_THAT(ask("POST cluster/step-down"), StartsWith(R"(409 {"error":{"code":"no_successor")"));
}

TEST_F(OnANode, ALoneServerSaysThatItHasNoCluster) {
  engine.context().join(nullptr);
  for (const char* line : {"GET cluster", "POST cluster/step-down"}) {
    EXPECT_THAT(Visit(engine, guard, line).outcome(),
                AllOf(StartsWith("404 "), HasSubstr("without --etcd")));
  }
  EXPECT_THAT(Visit(engine, guard, "GET /api/v1").outcome(), HasSubstr(R"("clustered":false)"));
}

TEST_F(OnANode, TheMetricsAreTheLeadersAndItsOwn) {
  admin("put-with 3 tube=t|abc");
  const std::string metrics = ask("GET /metrics");
  for (const std::string line :
       {R"(haricot_tube_jobs{tube="t",state="ready"} 1)", "haricot_cluster_has_leader 1",
        "haricot_cluster_is_leader 0", R"(haricot_cluster_nodes{role="follower"} 1)",
        R"(haricot_cluster_node_lag_entries{node="q2",address="q2:11390"} 7)",
        R"(haricot_etcd_healthy{member="http://q2:2379"} 0)",
        R"(haricot_etcd_quota_bytes{member="http://q1:2379"} 2000)"}) {
    EXPECT_THAT(metrics, HasSubstr("\n" + line + "\n"));
  }
  // The leader's is 1700000000.
  EXPECT_THAT(metrics, AllOf(HasSubstr("\nprocess_start_time_seconds "),
                             Not(HasSubstr("process_start_time_seconds 1700000000"))));
  EXPECT_THAT(ask("GET /metrics?tubes=false"), Not(HasSubstr("haricot_tube_")));
  EXPECT_THAT(ask_and_lose_the_leader("GET /metrics"),
              AllOf(StartsWith("200 "), HasSubstr("\nharicot_cluster_term 3\n"),
                    Not(HasSubstr("haricot_jobs"))));
}

TEST_F(OnANode, LabelsAreEscaped) {
  cluster.view.nodes = {{"q", "x", "a\"b\\c\n", NodeRole::lost}};
  const std::string labels = R"({node="q",address="x",role="lost",version="a\"b\\c\n"})";
  EXPECT_THAT(ask("GET /metrics"), HasSubstr("\nharicot_cluster_node_info" + labels + " 1\n"));
}

}  // namespace
}  // namespace haricot::server::http
