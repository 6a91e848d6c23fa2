// The parts of the client that need no server.
#include <random>

#include <gtest/gtest.h>

#include "client/address.hpp"
#include "client/arguments.hpp"
#include "client/command/base/times.hpp"
#include "client/nodes.hpp"
#include "client/selection.hpp"
#include "client/text.hpp"
#include "haricot/servers.hpp"
#include "protocol/reply_reader.hpp"

namespace haricot {
namespace {

using client::Address;
using client::Nodes;

TEST(Address, HasOneSpelling) {
  EXPECT_EQ(Address::parse(" Queue.Example ").text, "queue.example:11300");
  EXPECT_EQ(Address::parse("TLS:queue:0443").text, "tls:queue:443");
  EXPECT_EQ(Address::parse("[::1]").text, "[::1]:11300");
  EXPECT_EQ(Address::parse("tls:[::1]:7").name(), "[::1]:7");
  EXPECT_EQ(Address::parse("Unix:/run/Q.sock").text, "unix:/run/Q.sock");
}

TEST(Address, RefusesWhatIsNone) {
  for (const char* text : {"", ":1", "a:", "a:0", "a:65536", "a:1x", "::1", "[::1", "[::1]7",
                           "a b:1", "tcp://a:1", "unix:", "tls:"}) {
    EXPECT_THROW(Address::parse(text), Error) << text;
  }
  EXPECT_THROW(Address::parse("unix:" + std::string(108, 'x')), Error);
}

TEST(Nodes, HaveOneSpellingAndKeepTheirOrder) {
  EXPECT_EQ(Nodes::parse(" Q2 + q1:7 ++[::1]+q2:11300+ ").text(), "q2:11300+q1:7+[::1]:11300");
  EXPECT_EQ(Nodes::parse("TLS:q1+tls:q2:7").text(), "tls:q1:11300+tls:q2:7");
  EXPECT_EQ(Nodes::parse("+q1+").size(), 1U);
}

TEST(Nodes, LeaveAPlusInASocketsPath) {
  const Nodes lone = Nodes::parse(" Unix:/run/c++/q+q2:11300");
  ASSERT_EQ(lone.size(), 1U);
  EXPECT_EQ(lone.addresses()[0].host, "/run/c++/q+q2:11300");
  const Nodes two = Nodes::parse("q1 + unix:/run/a+b");
  ASSERT_EQ(two.size(), 2U);
  EXPECT_EQ(two.addresses()[1].host, "/run/a+b");
}

TEST(Nodes, RefuseABadNodeAndAMixOfTlsAndPlain) {
  for (const char* text :
       {"", "+", " + ", "q1+q2:0", "q1+a b", "q1:+7", "tls:q1+q2", "q1+tls:q2"}) {
    EXPECT_THROW(Nodes::parse(text), Error) << text;
  }
}

TEST(Servers, HashAClusterAsItsFirstNode) {
  Servers lone({"a:1", "b:1", "c:1"});
  Servers clusters({"tls:a:1+tls:z:1", "B:1+x:1+y:1", "c:1", "b:1 + x:1 + y:1"});
  ASSERT_EQ(clusters.all().size(), 3U);
  for (int i = 0; i < 100; ++i) {
    const std::string tube = "tube-" + std::to_string(i);
    EXPECT_EQ(&clusters.for_tube(tube) - clusters.all().data(),
              &lone.for_tube(tube) - lone.all().data())
        << tube;
  }
}

TEST(Servers, RefuseANodeThatIsInTwoEntries) {
  for (const char* other : {"a:1", "b:1", "b:1+a:1", "a:1+c:1"}) {
    EXPECT_THROW(Servers(std::vector<std::string>{"a:1+b:1", other}), Error) << other;
  }
}

TEST(Servers, SpreadTubesEvenlyAndMoveOnlyThoseOfANewServer) {
  Servers three({"a:1", "b:1", "c:1"});
  Servers four({"d:1", "C:1", "tls:b:1", "a:1", "a:1"});
  ASSERT_EQ(four.all().size(), 4U);
  int moved = 0;
  for (int i = 0; i < 4000; ++i) {
    const std::string tube = "tube-" + std::to_string(i);
    const std::string& home = four.for_tube(tube).address();
    moved += home == "d:1" ? 1 : 0;
    EXPECT_TRUE(home == "d:1" || home.ends_with(three.for_tube(tube).address())) << tube;
  }
  EXPECT_NEAR(moved, 1000, 100);
}

TEST(Servers, RefuseAnEmptyOrContradictoryList) {
  EXPECT_THROW(Servers({}), Error);
  EXPECT_THROW(Servers(std::vector<std::string>{"a:1", "tls:a:1"}), Error);
}

TEST(Settings, AreSentInTheServersOwnSpelling) {
  const TubeSettings settings{{.max_attempts = 5, .backoff = "Steps: 1.50, 30"}, 0};
  EXPECT_EQ(client::options_of(settings, {Setting::max_reserved}),
            " max-attempts=5 backoff=steps:1.5,30 max-jobs=0 max-reserved=default");
  EXPECT_EQ(client::options_of(RetryRule{}), "");
}

TEST(Settings, CanBeLiftedAndAreReadBackTheSame) {
  const TubeSettings typed{
      .rate = " 100 / 60s", .lane_by = "/a b%25", .lifted = {Setting::max_jobs}};
  const std::string options = client::options_of(typed, {});
  EXPECT_EQ(options, " max-jobs=none rate=100/m lane-by=/a%20b%25");
  std::vector<Setting> unset;
  EXPECT_EQ(client::parse_settings(options, unset),
            (TubeSettings{.rate = "100/m", .lane_by = "/a%20b%25", .lifted = {Setting::max_jobs}}));
  EXPECT_TRUE(unset.empty());
  EXPECT_THROW(client::options_of({.weight = 1, .lifted = {Setting::weight}}, {}), Error);
  EXPECT_THROW(client::options_of({.lane_by = "/100%"}, {}), Error);
}

TEST(Settings, AreRefusedBeforeTheyAreSent) {
  EXPECT_THROW(client::options_of(RetryRule{.jitter = 101}), Error);
  EXPECT_THROW(client::options_of(RetryRule{.backoff = ""}), Error);
  EXPECT_EQ(client::options_of(RetryRule{.backoff = "steps:10s, 1m"}), " backoff=steps:10,60");
  EXPECT_THROW(client::options_of(RetryRule{.backoff = "steps:10 30"}), Error);
  EXPECT_THROW(client::options_of(RetryRule{.backoff = "none jitter=1"}), Error);
  EXPECT_THROW(client::options_of(RetryRule{.backoff = "none\r\nquit"}), Error);
  EXPECT_THROW(client::options_of({.max_jobs = 1}, {Setting::max_jobs}), Error);
}

TEST(Settings, ThatStatsTubeLeavesOutAreUnset) {
  const Stats tube{{{"name", "emails"}, {"jitter", "default"}, {"max-jobs", "7"}}};
  EXPECT_EQ(client::settings_in(tube), TubeSettings{.max_jobs = 7});
}

TEST(Settings, OfHistoryAndKicksAreChecked) {
  using std::chrono::seconds;
  EXPECT_EQ(client::options_of({.history = seconds(0), .reset_on_kick = true}, {}),
            " history=0 reset-on-kick=true");
  EXPECT_THROW(client::options_of({.history = seconds(-1)}, {}), Error);
  EXPECT_THROW(client::options_of({.history = seconds::max()}, {}), Error);
}

TEST(Selection, IsWordsThatNoTextCanAddTo) {
  const JobFilter filter{.contains = "a b\r\n100%",
                         .where = {"/a=b=c"},
                         .cause = FailureCause::timeout,
                         .outcome = JobOutcome::retried,
                         .rerun = false};
  EXPECT_EQ(client::words_of({every_tube, JobScope::finished, filter, std::chrono::minutes(1)}),
            "* finished contains=a%20b%0D%0A100%25 cause=timeout outcome=retried rerun=false "
            "where=/a=b=c older-than=60");
}

TEST(Selection, NeverWidensForAValueThatIsEmptyOrOutOfPlace) {
  EXPECT_THROW(client::words_of({}), Error);
  EXPECT_THROW(client::words_of({.tube = "a", .filter = {.contains = ""}}), Error);
  EXPECT_THROW(client::words_of({.tube = "a", .filter = {.outcome = JobOutcome::done}}), Error);
  EXPECT_THROW(client::words_of({.tube = "a", .mark = Mark{}}), Error);
}

TEST(Text, ShowsNoControlCharacterOrBrokenUtf8) {
  EXPECT_EQ(client::printable("é\x1b[2J\r\n\x7f"), R"(é\x1b[2J\r\n\x7f)");
  EXPECT_EQ(client::printable("\xc2\x9b|\xff|\xc0\x9b|\xed\xa0\x80|\xe2\x80"),
            R"(\xc2\x9b|\xff|\xc0\x9b|\xed\xa0\x80|\xe2\x80)");
  EXPECT_EQ(client::printable("a\n\tb\r", "\n\t"), "a\n\tb\\r");
  EXPECT_EQ(client::excerpt("ééé", 2), "éé...");
}

TEST(Times, AreRewrittenForTheServerAndForPeople) {
  EXPECT_EQ(command::backoff_in_seconds("steps:500ms, 1m,90"), "steps:0.5,60,90");
  EXPECT_EQ(command::format_duration(3900), "1h05m");
  EXPECT_EQ(command::format_length(999), "999ms");
  EXPECT_EQ(command::format_length(1550), "1.5s");
}

TEST(ReplyReader, TakesOnlyTheArgumentsThatFitTheWord) {
  const auto found = protocol::parse_reply_line("FOUND 7 12").value_or(protocol::ReplyLine{});
  EXPECT_EQ(found.number, 7U);
  EXPECT_EQ(found.bytes, 12U);
  for (const char* line : {"", "found 7 1", "FOUND 7", "OK -1", "OK 1 2", "DELETED 1", "INSERTED",
                           "INSERTED 18446744073709551616", "USING", "KICKED x"}) {
    EXPECT_FALSE(protocol::parse_reply_line(line)) << line;
  }
}

TEST(ReplyReader, ReadsYaml) {
  const auto page =
      protocol::parse_yaml("---\nnext: \"\"\njobs:\n- id: 2\n  key: \"a\\\"\\x1b\\\\\"\n")
          .value_or(protocol::YamlDocument{});
  ASSERT_EQ(page.maps.size(), 1U);
  EXPECT_EQ(page.maps[0], (protocol::YamlMap{{"id", "2"}, {"key", "a\"\x1b\\"}}));
  EXPECT_FALSE(protocol::parse_yaml("---\n  orphan: 1\n"));
  EXPECT_FALSE(protocol::parse_yaml("a: 1\n"));
}

TEST(ReplyReader, NeverReadsMoreThanItWasGiven) {
  std::minstd_rand random(1);
  const std::string_view alphabet = "\"\"\\\\x1f: -";
  for (int round = 0; round < 5000; ++round) {
    std::string value(random() % 10, ' ');
    for (char& c : value) {
      c = alphabet[random() % alphabet.size()];
    }
    const auto document =
        protocol::parse_yaml("---\nk: \"" + value + "\"").value_or(protocol::YamlDocument{});
    ASSERT_EQ(document.map.size(), 1U) << value;
    EXPECT_LE(document.map[0].second.size(), value.size()) << value;
  }
}

}  // namespace
}  // namespace haricot
