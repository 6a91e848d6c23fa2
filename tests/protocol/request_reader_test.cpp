#include <random>

#include <gtest/gtest.h>

#include "tests/protocol/feeder.hpp"

namespace haricot::protocol {
namespace {

using Requests = std::vector<std::string>;
using namespace std::string_literals;

constexpr std::size_t max_job_size = 20;
constexpr std::size_t kept_error = 16 * 1024;

/// What is read from `input`, which must be the same wherever it is cut in two, and byte by byte.
/// Of a long input, only some cuts are tried away from its ends.
Requests read(std::string_view input) {
  Feeder whole(max_job_size);
  whole.feed(input);
  for (std::size_t cut = 1; cut < input.size();) {
    Feeder halves(max_job_size);
    halves.feed(input.substr(0, cut));
    halves.feed(input.substr(cut));
    EXPECT_EQ(halves.requests(), whole.requests()) << "cut after byte " << cut;
    cut += cut < 1100 || cut + 200 > input.size() ? 1 : 97;
  }
  Feeder trickle(max_job_size);
  trickle.feed(input, 1 + input.size() / 2000);
  EXPECT_EQ(trickle.requests(), whole.requests());
  return whole.requests();
}

std::string read_line(const std::string& line) {
  const Requests requests = read(line + "\r\n");
  return requests.size() == 1 ? requests.front() : testing::PrintToString(requests);
}

std::string padded(std::string line, std::size_t size) {
  line.resize(size, ' ');
  return line;
}

TEST(RequestReader, ReadsEachKindOfArgument) {
  EXPECT_EQ(read("put 1 2 3 5\r\nhello\r\n"), Requests{"put pri=1 delay=2 ttr=3 body=hello"});
  EXPECT_EQ(read_line("release 7 8 9"), "release id=7 pri=8 delay=9");
  EXPECT_EQ(read_line("bury 7 8"), "bury id=7 pri=8");
  EXPECT_EQ(read_line("reserve-with-timeout 4"), "reserve-with-timeout count=4");
  EXPECT_EQ(read_line("pause-tube a 4"), "pause-tube tube=a delay=4");
  EXPECT_EQ(read_line("list-jobs a reserved limit=2"), "list-jobs tube=a choice=reserved");
  EXPECT_EQ(read_line("drain off"), "drain choice=off");
  EXPECT_EQ(read_line("help"), "help");
  EXPECT_EQ(read_line("help put"), "help topic=put");
}

// A line that begins with a space never takes the shortcut.
TEST(RequestReader, ReadsAUsualLineAsItReadsAnyOther) {
  const std::vector<std::string> verbs = {"put",  "delete", "reserve", "reserve-with-timeout",
                                          "peek", "puts",   "delete-", "reserve-job"};
  std::vector<std::string> words(12, " 2");
  words.insert(words.end(), {" 0", " 21", " 007", " 4294967295", " 4294967296", " -1", " +1", " 1x",
                             " ", "\t2", "\r", " 9999999999999999999", " 18446744073709551615",
                             " 18446744073709551616", " 000000000000000000002"});
  std::mt19937 random(3);
  int taken = 0;
  for (int round = 0; round < 10'000; ++round) {
    std::string input = verbs[random() % verbs.size()];
    for (std::size_t count = random() % 6; count > 0; --count) {
      input += words[random() % words.size()];
    }
    input += random() % 8 == 0 ? "\nab\nquit\r\n" : "\r\nab\r\nquit\r\n";
    Feeder usual(max_job_size);
    Feeder general(max_job_size);
    usual.feed(input);
    general.feed(" " + input);
    ASSERT_EQ(usual.requests(), general.requests()) << input;

    Command command;
    std::string_view rest = input;
    taken += take_usual_line(rest, command) != nullptr ? 1 : 0;
  }
  EXPECT_GT(taken, 300);
}

TEST(RequestReader, TakesAnyBytesAsABody) {
  EXPECT_EQ(read("put 0 0 0 6\r\n\r\n\0\xff\n\r\r\n"s), Requests{"put body=\r\n\0\xff\n\r"s});
  EXPECT_EQ(read("put 0 0 0 0\r\n\r\nquit\r\n"), (Requests{"put", "quit"}));
}

TEST(RequestReader, WaitsForTheEndOfARequest) {
  EXPECT_EQ(read("stats\r"), Requests{});
  EXPECT_EQ(read("put 0 0 0 2\r\nab\r"), Requests{});
}

TEST(RequestReader, AcceptsBareLineFeeds) {
  EXPECT_EQ(read("stats\nput 0 0 0 1\na\nput 0 0 0 1\nb\r\nquit\n"),
            (Requests{"stats", "put body=a", "put body=b", "quit"}));
}

TEST(RequestReader, WantsCrlfAfterABodyWhoseLineHadIt) {
  EXPECT_EQ(read("put 0 0 0 1\r\na\n\nquit\r\n"), (Requests{"EXPECTED_CRLF", "quit"}));
  EXPECT_EQ(read("put 0 0 0 1\r\nabcquit\r\n"), (Requests{"EXPECTED_CRLF", "quit"}));
}

TEST(RequestReader, IgnoresTheCaseOfVerbsAndSpareBlanks) {
  EXPECT_EQ(read_line("STATS"), "stats");
  EXPECT_EQ(read_line(" use  MixedCase "), "use tube=MixedCase");
  EXPECT_EQ(read_line("Kick-Tube a BURIED"), "kick-tube tube=a choice=buried");
  EXPECT_EQ(read("Put 0  0 9 1 \r\n \r\n"), Requests{"put ttr=9 body= "});
}

TEST(RequestReader, KnowsOnlyWholeVerbs) {
  for (const char* line : {"", "  ", "quitter", "pause-tubedefault 1", "pu", "\xff\xfe"}) {
    EXPECT_EQ(read_line(line), "UNKNOWN_COMMAND") << line;
  }
}

TEST(RequestReader, RefusesBadArguments) {
  for (const char* line : {"put",
                           "delete",
                           "kick -1",
                           "kick +1",
                           "kick 1x",
                           "kick 0x1",
                           "reserve-with-timeout abc",
                           "reserve-with-timeout 0.5",
                           "release 1 0 1.5",
                           "release 1 0",
                           "stats now",
                           "delete 1 2",
                           "use",
                           "use a b",
                           "drain",
                           "drain all",
                           "kick-tube a ready",
                           "flush-tube a reserved",
                           "list-jobs a all",
                           "return 1 limit=1",
                           "kick-tube a buried older-than=1"}) {
    EXPECT_EQ(read_line(line), "BAD_FORMAT") << line;
  }
}

TEST(RequestReader, HoldsNumbersToTheirRange) {
  EXPECT_EQ(read_line("bury 1 4294967295"), "bury id=1 pri=4294967295");
  EXPECT_EQ(read_line("bury 1 4294967296"), "BAD_FORMAT");
  EXPECT_EQ(read_line("peek 18446744073709551615"), "peek id=18446744073709551615");
  EXPECT_EQ(read_line("peek 18446744073709551616"), "BAD_FORMAT");
  EXPECT_EQ(read("put 0 0 0 4294967296\r\nquit\r\n"), (Requests{"BAD_FORMAT", "quit"}));
}

TEST(RequestReader, ChecksTubeNames) {
  const std::string longest(200, 'a');
  EXPECT_EQ(read_line("use aZ09-+/;.$_()"), "use tube=aZ09-+/;.$_()");
  EXPECT_EQ(read_line("use " + longest), "use tube=" + longest);
  for (const std::string& name : {longest + "a", "-a"s, "a:b"s, "a\0b"s, "a\rb"s, "\xc3\xa9"s}) {
    EXPECT_EQ(read_line("use " + name), "BAD_FORMAT") << name;
  }
}

TEST(RequestReader, SkipsTheBodyOfARefusedLine) {
  for (const char* line : {"put -1 0 60 8", "put 0 0 60 8 extra", "put-with 8 colour=red",
                           "put-with 8 error-bytes=9", "fail x 8", "fail 1 8 pri=1"}) {
    EXPECT_EQ(read(line + "\r\ndelete 1\r\nquit\r\n"s), (Requests{"BAD_FORMAT", "quit"})) << line;
    EXPECT_EQ(read(line + "\ndelete 1\nquit\n"s), (Requests{"BAD_FORMAT", "quit"})) << line;
  }
}

TEST(RequestReader, RefusesABadLineBeforeItsBodyComes) {
  EXPECT_EQ(read_line("put -1 0 60 8"), "BAD_FORMAT");
}

TEST(RequestReader, SkipsABodyThatIsTooBig) {
  const std::string body(max_job_size, 'x');
  EXPECT_EQ(read("put 0 0 0 20\r\n" + body + "\r\nput 0 0 0 21\r\n" + body + "\n\r\nquit\r\n"),
            (Requests{"put body=" + body, "JOB_TOO_BIG", "quit"}));
}

TEST(RequestReader, HoldsNothingOfWhatItSkips) {
  for (const char* start : {"put 0 0 0 4000000000\r\n", "put x 0 0 4000000000\r\n", "use "}) {
    Feeder feeder(max_job_size);
    feeder.feed(start + std::string(100'000, 'x'), 5000);
    EXPECT_EQ(feeder.requests().size(), 1U) << start;
    EXPECT_EQ(feeder.held(), 0U) << start;
  }
}

TEST(RequestReader, AllowsAClassicLine224BytesWithItsEnd) {
  EXPECT_EQ(read_line(padded("stats", 222)), "stats");
  EXPECT_EQ(read(padded("stats", 223) + "\r\nquit\r\n"), (Requests{"BAD_FORMAT", "quit"}));
}

TEST(RequestReader, AllowsAnExtensionLine1024Bytes) {
  EXPECT_EQ(read_line(padded("drain on", 1024)), "drain choice=on");
  EXPECT_EQ(read(padded("drain on", 1025) + "\r\nquit\r\n"), (Requests{"BAD_FORMAT", "quit"}));
}

TEST(RequestReader, RefusesALongLineOnce) {
  for (const std::size_t size : {223U, 1024U, 1025U, 1026U, 5000U}) {
    EXPECT_EQ(read(std::string(size, 'x') + "\r\nquit\r\n"), (Requests{"BAD_FORMAT", "quit"}))
        << size;
  }
}

TEST(RequestReader, SkipsTheBodyOfALongLine) {
  for (const std::string& line :
       {padded("put 0 0 0 8", 300), "put-with 8 key=" + std::string(1100, 'k')}) {
    EXPECT_EQ(read(line + "\r\ndelete 1\r\nquit\r\n"), (Requests{"BAD_FORMAT", "quit"}));
  }
}

TEST(RequestReader, SplitsABlockIntoBodyAndErrorText) {
  const std::string body(max_job_size, 'x');
  EXPECT_EQ(read("put-with 24 error-bytes=4 key=k\r\n" + body + "oops\r\n"),
            Requests{"put-with key=k body=" + body + " error=oops"});
  EXPECT_EQ(read("put-with 24 error-bytes=3\r\n" + body + "oops\r\nquit\r\n"),
            (Requests{"JOB_TOO_BIG", "quit"}));
  EXPECT_EQ(read("fail 1 24\r\n" + body + "oops\r\n"),
            Requests{"fail id=1 error=" + body + "oops"});
}

TEST(RequestReader, KeepsTheFirst16KiBOfAnErrorText) {
  const std::string kept(kept_error, 'e');
  EXPECT_EQ(read("fail 1 16385\r\n" + kept + "x\r\nfail 2 1\r\ny\r\n"),
            (Requests{"fail id=1 error=" + kept, "fail id=2 error=y"}));
  EXPECT_EQ(read("put-with 20002 error-bytes=20000\nab" + padded(kept, 20000) + "\nquit\n"),
            (Requests{"put-with body=ab error=" + kept, "quit"}));
  EXPECT_EQ(read("fail 1 16385\r\n" + kept + "xyzquit\r\n"), (Requests{"EXPECTED_CRLF", "quit"}));
}

TEST(RequestReader, HoldsNoMoreOfAnErrorTextThanItKeeps) {
  Feeder feeder(max_job_size);
  const std::string line = "fail 1 4000000000\r\n";
  feeder.feed(line + std::string(200'000, 'e'), 7000);
  EXPECT_EQ(feeder.held(), line.size() + kept_error);
}

TEST(RequestReader, SaysHowMuchABlockNeeds) {
  Feeder feeder(max_job_size);
  feeder.feed("put 0 0 0 5");
  EXPECT_EQ(feeder.awaited(), 0U);
  feeder.feed("\r\nhe");
  EXPECT_EQ(feeder.awaited(), "put 0 0 0 5\r\nhello\r\n"s.size());
  feeder.feed("llo\r\n");
  EXPECT_EQ(feeder.awaited(), 0U);
}

TEST(RequestReader, SkipsTheRestOfAnAbandonedRequest) {
  for (const std::string& request :
       {"put 0 0 0 6\r\nstats\n\r\n"s, "put 0 0 0 6\nstats\n\n"s, "put 0 0 0 0\r\n\r\n"s,
        "fail 1 16390\r\n" + std::string(16390, '\n') + "\r\n"}) {
    const std::size_t last_20 = request.size() - std::min<std::size_t>(request.size(), 20);
    for (std::size_t cut = std::max(request.find('\n') + 1, last_20); cut < request.size(); ++cut) {
      Feeder feeder(max_job_size);
      feeder.feed(request.substr(0, cut));
      feeder.abandon();
      feeder.feed(request.substr(cut) + "fail 2 1\r\ny\r\n");
      EXPECT_EQ(feeder.requests(), Requests{"fail id=2 error=y"}) << "cut after byte " << cut;
    }
  }
}

TEST(RequestReader, StopsAtAnHttpRequest) {
  for (const std::string& line :
       {"POST / HTTP/1.1"s, "GET /"s, "PUT /1 HTTP/1.1"s, "DELETE /1 HTTP/1.0"s, "Host: a"s,
        "OPTIONS * HTTP/1.1"s, "POST /" + std::string(2000, 'a') + " HTTP/1.1"}) {
    EXPECT_EQ(read(line + "\r\n\r\ndelete 1\r\n"), Requests{"HTTP"}) << line;
  }
}

TEST(RequestReader, TakesNoCommandOrBodyForHttp) {
  EXPECT_EQ(read("use HTTP/1.1\r\nDELETE 1\r\nput 0 0 0 14\r\nGET / HTTP/1.1\r\n"),
            (Requests{"use tube=HTTP/1.1", "delete id=1", "put body=GET / HTTP/1.1"}));
}

}  // namespace
}  // namespace haricot::protocol
