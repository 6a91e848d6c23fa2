// Every key of the three stats replies, in its order and with its true value.
#include <sys/utsname.h>
#include <unistd.h>

#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class Reports : public Transcript {
 protected:
  /// No two counts are the same, so that swapped keys show.
  void fill_default_tube() {
    admin("put 1023 0 60 2|aa|" + repeated("put 1024 0 60 2|bb", 4));
    admin(repeated("put 0 99 60 2|cc", 3) + "|" + repeated("put-with 2 state=buried|dd", 4));
    worker("reserve-job 2|reserve-job 3|reserve-job 4|delete 4");
    admin(repeated("put 1024 0 60 2|ee", 3));
  }
};

TEST_F(Reports, StatsJob) {
  admin("configure-tube 12 max-attempts=5");
  admin("put-with 5 tube=12 pri=7 ttr=10.5 key=a\"b backoff=none jitter=0|hello");
  worker("watch 12|reserve");
  pass(10500ms);
  worker(repeated("reserve|release 1 7 0", 2) + "|" + repeated("reserve|bury 1 7|kick-job 1", 3));
  worker("reserve|release 1 8 4|kick-job 1|reserve");
  pass(2250ms);
  EXPECT_EQ(admin("stats-job 1"), ok(R"(id: 1
tube: "12"
state: reserved
pri: 8
age: 12
delay: 4
ttr: 10
time-left: 8
file: 0
reserves: 8
timeouts: 1
releases: 3
buries: 3
kicks: 4
bytes: 5
attempts: 2
max-attempts: 5
rule: "backoff=none jitter=0"
ttr-ms: 10500
time-left-ms: 8249
key: "a\"b"
worker: "127.0.0.1:4000"
failure: "released"
failed-at: 1700000010
)"));
}

TEST_F(Reports, APlainJobHasEmptyExtensionKeys) {
  admin("put 0 0 60 1|a");
  EXPECT_EQ(job(1, {"time-left", "max-attempts", "rule", "key", "worker", "failure", "failed-at"}),
            R"(0 0 "" "" "" "none" 0)");
}

TEST_F(Reports, AgeCountsFromThePutAndTheWaitFromTheEndOfTheDelay) {
  admin("put 0 3 60 1|a");
  pass(10s);
  EXPECT_EQ(job(1, {"age", "delay"}), "10 3");
  EXPECT_EQ(tube({"next-job-wait"}), "7");
}

TEST_F(Reports, StatsTube) {
  fill_default_tube();
  admin("pause-tube default 9|pause-tube default 30");
  connect()("use other|reserve");
  pass(6500ms);
  EXPECT_EQ(admin("stats-tube default"), ok(R"(name: default
current-jobs-urgent: 1
current-jobs-ready: 5
current-jobs-reserved: 2
current-jobs-delayed: 3
current-jobs-buried: 4
total-jobs: 15
current-using: 2
current-watching: 3
current-waiting: 1
cmd-delete: 1
cmd-pause-tube: 2
pause: 30
pause-time-left: 23
max-attempts: "default"
backoff: "default"
jitter: "default"
max-jobs: "default"
max-reserved: "default"
current-bytes: 28
next-job-wait: 6
total-failures: 0
total-exhausted: 0
)"));
}

/// With `*` for the values of these keys.
std::string masked(std::string yaml, std::initializer_list<const char*> keys) {
  for (const std::string key : keys) {
    const std::size_t start = yaml.find("\n" + key + ": ") + key.size() + 3;
    yaml.replace(start, yaml.find('\n', start) - start, "*");
  }
  return yaml;
}

TEST_F(Reports, Stats) {
  fill_default_tube();
  connect()("put 0 0 60 1|x|reserve|delete 16|quit");
  connect()("watch other|ignore default|reserve-with-timeout 60");
  pass(6500ms);
  const std::string reply = admin("stats");
  EXPECT_EQ(masked(reply.substr(reply.find('|') + 1),
                   {"pid", "version", "rusage-utime", "rusage-stime", "id", "hostname", "os",
                    "platform", "current-memory"}),
            R"(---
current-jobs-urgent: 1
current-jobs-ready: 5
current-jobs-reserved: 2
current-jobs-delayed: 3
current-jobs-buried: 4
cmd-put: 12
cmd-peek: 0
cmd-peek-ready: 0
cmd-peek-delayed: 0
cmd-peek-buried: 0
cmd-reserve: 1
cmd-reserve-with-timeout: 1
cmd-delete: 2
cmd-release: 0
cmd-use: 0
cmd-watch: 1
cmd-ignore: 1
cmd-bury: 0
cmd-kick: 0
cmd-touch: 0
cmd-stats: 1
cmd-stats-job: 0
cmd-stats-tube: 0
cmd-list-tubes: 0
cmd-list-tube-used: 0
cmd-list-tubes-watched: 0
cmd-pause-tube: 0
job-timeouts: 0
total-jobs: 16
max-job-size: 65535
current-tubes: 2
current-connections: 3
current-producers: 1
current-workers: 2
current-waiting: 1
total-connections: 4
pid: *
version: *
rusage-utime: *
rusage-stime: *
uptime: 6
binlog-oldest-index: 0
binlog-current-index: 0
binlog-records-migrated: 0
binlog-records-written: 0
binlog-max-size: 10485760
draining: false
id: *
hostname: *
os: *
platform: *
cmd-configure-tube: 0
cmd-put-with: 4
cmd-fail: 0
cmd-return: 0
cmd-peek-error: 0
cmd-list-jobs: 0
cmd-kick-tube: 0
cmd-flush-tube: 0
cmd-drain: 0
cmd-help: 0
current-bytes: 28
binlog-bytes: 0
current-memory: *
max-memory: 9223372036854775807
max-connections: 100000
max-tubes: 1000000
total-refused-puts: 0
total-refused-connections: 0
total-refused-tubes: 0
)");
}

TEST_F(Reports, StatsDescribesTheProcess) {
  const auto value = [&](const char* key) { return admin.figures("stats", {key}); };
  utsname system{};
  uname(&system);
  EXPECT_EQ(value("pid"), std::to_string(getpid()));
  EXPECT_EQ(value("version"), "\"1.13.0+haricot." HARICOT_VERSION "\"");
  EXPECT_EQ(value("hostname"), '"' + std::string(system.nodename) + '"');
  EXPECT_EQ(value("os"), '"' + std::string(system.version) + '"');
  EXPECT_EQ(value("platform"), '"' + std::string(system.machine) + '"');
  EXPECT_TRUE(protocol::is_letter(value("id").at(0)));
  for (const std::string& time : {value("rusage-utime"), value("rusage-stime")}) {
    EXPECT_EQ(time.size() - time.find('.'), 7U) << time;
  }
}

TEST_F(Reports, ACommandIsCountedUnlessItIsMalformed) {
  admin("peek 1|peek x|put 0 0 60 1|abcput 0 0 60 65536|" + std::string(65536, 'x'));
  EXPECT_EQ(admin.figures("stats", {"cmd-peek", "cmd-put", "total-jobs"}), "1 2 0");
}

TEST_F(Reports, ReserveJobMakesAWorkerOnlyIfItGetsTheJob) {
  worker("reserve-job 1");
  EXPECT_EQ(admin.figures("stats", {"current-workers"}), "0");
  worker("put 0 0 60 1|a|reserve-job 1");
  EXPECT_EQ(admin.figures("stats", {"current-workers"}), "1");
}

}  // namespace
}  // namespace haricot::server
