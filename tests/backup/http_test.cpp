// The routes for backups, restores and the pause of all tubes.
#include "server/config/options.hpp"
#include "tests/backup/whole_server.hpp"
#include "tests/http/visit.hpp"

namespace haricot::test {
namespace {

using server::http::Guard;
using testing::HasSubstr;
using testing::StartsWith;

class BackupRoutes : public testing::Test {
 protected:
  std::string ask(std::string_view line, std::string body = "") {
    return server::http::Visit(server.engine, guard, line, std::move(body)).outcome();
  }

  /// Gives the path of what it has begun.
  std::string begin(std::string_view collection) {
    const std::string answer = ask(fmt::format("POST {}", collection));
    EXPECT_THAT(answer, StartsWith(R"(201 {"id":)"));
    return fmt::format("{}/{}", collection, std::stoull(answer.substr(answer.find(':') + 1)));
  }

  WholeServer server;
  Guard guard{server::Options()};
};

TEST_F(BackupRoutes, ABackupIsDownloadedAndRestored) {
  fill(server.admin, 2000, 1);
  const Picture before = server.picture();
  const std::string backup = begin("backups");
  std::string file;
  for (std::string answer; answer != "200 "; file += answer.substr(4)) {
    answer = ask(fmt::format("GET {}?offset={}", backup, file.size()));
    ASSERT_THAT(answer, StartsWith("200 "));
  }
  EXPECT_THAT(ask("GET " + backup), HasSubstr("bad offset"));
  EXPECT_EQ(ask("DELETE " + backup), "204 ");
  EXPECT_THAT(ask("DELETE " + backup), StartsWith("404 "));

  EXPECT_THAT(ask("POST restores"), StartsWith(R"(409 {"error":{"code":"backup_refused")"));
  server.admin("flush-tube default all");
  const std::string restore = begin("restores");
  EXPECT_EQ(ask("POST " + restore + "?offset=0", file), "204 ");
  EXPECT_EQ(ask("POST " + restore + "/end"), "200 {\"count\":2000}\n");
  EXPECT_EQ(server.picture(), before);
}

TEST_F(BackupRoutes, AnUnfinishedRestoreShowsUntilItIsAbandoned) {
  EXPECT_THAT(ask("POST " + begin("restores") + "?offset=0", "text"),
              StartsWith(R"(400 {"error":{"code":"bad_backup")"));
  EXPECT_THAT(ask("GET server"), HasSubstr(R"("restoring":true)"));
  EXPECT_THAT(ask("GET /readyz"), StartsWith("503 draining: a restore is unfinished"));
  EXPECT_THAT(ask("GET /metrics"), HasSubstr("\nharicot_restoring 1\n"));
  EXPECT_THAT(ask("POST tubes/t/jobs"), StartsWith(R"(503 {"error":{"code":"draining")"));
  EXPECT_EQ(ask("DELETE restores"), "204 ");
  EXPECT_THAT(ask("GET server"), HasSubstr(R"("restoring":false)"));
}

TEST_F(BackupRoutes, AllTubesArePausedAndResumed) {
  EXPECT_EQ(ask("POST server/pause?seconds=1m"), "204 ");
  EXPECT_THAT(ask("GET server"), HasSubstr(R"("pause_left_ms":59999)"));
  EXPECT_THAT(ask("GET /metrics"), HasSubstr("\nharicot_paused 1\n"));
  EXPECT_EQ(ask("POST server/resume"), "204 ");
  EXPECT_THAT(ask("GET server"), HasSubstr(R"("pause_left_ms":null)"));
}

TEST_F(BackupRoutes, AReadOnlyServerRefusesThem) {
  guard = Guard::behind_node(true);
  for (const char* line :
       {"POST backups", "POST restores", "DELETE restores", "POST server/pause"}) {
    EXPECT_THAT(ask(line), HasSubstr("read_only"));
  }
}

}  // namespace
}  // namespace haricot::test
