// Times, sizes and addresses, as people type them.
#include <gtest/gtest.h>

#include "protocol/address.hpp"
#include "protocol/backoff.hpp"
#include "protocol/sizes.hpp"
#include "protocol/times.hpp"

namespace haricot::protocol {
namespace {

using namespace std::chrono_literals;

using ConnectResult = std::variant<Address, AddressError>;

TEST(TypedTimes, TakeUnitsInAnyCaseAndAddThemUp) {
  EXPECT_EQ(parse_time("90", typed_seconds), 90s);
  EXPECT_EQ(parse_time(" 0.25\r\n", typed_seconds), 250ms);
  EXPECT_EQ(parse_time("500ms", typed_seconds), 500ms);
  EXPECT_EQ(parse_time(" 1.5 H ", typed_seconds), 90min);
  EXPECT_EQ(parse_time("1d 2h30min5sec", typed_seconds), 26h + 30min + 5s);
  for (const char* text : {"", " ", "m", "-1", "1h30", "5x", "1,5", "1 2", "1.s", "0.0001s"}) {
    EXPECT_EQ(parse_time(text, typed_seconds), std::nullopt) << text;
  }
}

TEST(TypedTimes, AreRoundedUpSoThatNoWaitBecomesZero) {
  EXPECT_EQ(parse_time("0.001ms", typed_seconds), 1ms);
}

TEST(TypedTimes, EndAtTheLongestWait) {
  EXPECT_EQ(parse_time("4294967295", typed_seconds), longest_wait);
  EXPECT_EQ(parse_time("49710d6h28m15s", typed_seconds), longest_wait);
  for (const char* text : {"4294967296", "49711d", "4294967295d", "4294967295s1ms"}) {
    EXPECT_EQ(parse_time(text, typed_seconds), std::nullopt) << text;
  }
}

TEST(TypedMillis, TakeABareNumberForWholeMilliseconds) {
  EXPECT_EQ(parse_time("0", typed_millis), 0ms);
  EXPECT_EQ(parse_time("050", typed_millis), 50ms);
  EXPECT_EQ(parse_time("2 S", typed_millis), 2s);
  EXPECT_EQ(parse_time("1m30s", typed_millis), 90s);
  EXPECT_EQ(parse_time("4294967295", typed_millis), 4294967295ms);
  EXPECT_EQ(parse_time("1193h", typed_millis), 1193h);
  for (const char* text : {"", "0.5", "-1", "4294967296", "1194h", "4294968s"}) {
    EXPECT_EQ(parse_time(text, typed_millis), std::nullopt) << text;
  }
}

TEST(WireTimes, TakeTheSameUnitsButNoBlanks) {
  for (const char* text : {"90", "0.25", "1s", "500ms", "1M30S", "1.5h", "49710d6h28m15s"}) {
    EXPECT_NE(parse_seconds(text), std::nullopt) << text;
    EXPECT_EQ(parse_seconds(text), parse_time(text, typed_seconds)) << text;
  }
  for (const char* text : {" 1", "1 ", "1\r", "1 s", "1m 30s", "1m30", "s", "49711d"}) {
    EXPECT_EQ(parse_seconds(text), std::nullopt) << text;
  }
}

TEST(TypedBackoffs, MayHaveBlanksAroundAWaitButNotInIt) {
  EXPECT_EQ(parse_backoff(" Steps : 10, 1 m\n", typed_seconds),
            (Backoff{Backoff::Kind::steps, {10s, 60s}}));
  EXPECT_EQ(parse_backoff("steps:10 30", typed_seconds), std::nullopt);
  EXPECT_EQ(parse_backoff("steps:10, ", typed_seconds), std::nullopt);
  EXPECT_EQ(parse_backoff("steps:10, 30"), std::nullopt);
}

TEST(Sizes, TakePowersOf1024InEachSpelling) {
  EXPECT_EQ(parse_size("0"), 0U);
  EXPECT_EQ(parse_size("010"), 10U);
  EXPECT_EQ(parse_size("7B"), 7U);
  for (const char* text : {"2k", "2K", "2kB", "2Ki", "2KiB", "2 K "}) {
    EXPECT_EQ(parse_size(text), 2048U) << text;
  }
  EXPECT_EQ(parse_size("3M"), 3U << 20);
  EXPECT_EQ(parse_size("512Mi"), 512U << 20);
  EXPECT_EQ(parse_size("3G"), 3U << 30);
  EXPECT_EQ(parse_size("3T"), std::uint64_t{3} << 40);
  for (const char* text : {"", "K", " 1", "-1", "1.5G", "1P", "1i", "1ib", "1K B", "1KK", "1G1M"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Sizes, FitASigned64BitNumber) {
  EXPECT_EQ(parse_size("9223372036854775807"), std::uint64_t{INT64_MAX});
  EXPECT_EQ(parse_size("8388607T"), std::uint64_t{8388607} << 40);
  for (const char* text : {"9223372036854775808", "8388608T", "16777216T"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Addresses, MeanTheSameToAClientAndToAListener) {
  const std::pair<const char*, Address> cases[] = {
      {"Queue.example:7", {Transport::tcp, "Queue.example", 7}},
      {"TLS:10.0.0.1:0443", {Transport::tls, "10.0.0.1", 443}},
      {"[fe80::1%eth0]:65535", {Transport::tcp, "[fe80::1%eth0]", 65535}},
      {"tls:[::1]:7", {Transport::tls, "[::1]", 7}},
      {"Unix:/run/a b:7", {Transport::unix_socket, "/run/a b:7", 0}}};
  for (const auto& [text, address] : cases) {
    EXPECT_EQ(parse_connect_address(text), ConnectResult(address)) << text;
    EXPECT_EQ(parse_listen_address(text), address) << text;
  }
}

TEST(Addresses, MayLeaveOutThePortOnlyToConnect) {
  for (const char* text : {"queue", "[::1]"}) {
    EXPECT_EQ(parse_connect_address(text), ConnectResult(Address{Transport::tcp, text, 11300}));
    EXPECT_EQ(parse_listen_address(text), std::nullopt) << text;
  }
}

TEST(Addresses, MayHavePortZeroOnlyToListen) {
  EXPECT_EQ(parse_listen_address("a:0"), (Address{Transport::tcp, "a", 0}));
  EXPECT_EQ(parse_connect_address("a:0"), ConnectResult(AddressError::bad_port));
}

TEST(Addresses, AreRefusedWithThePartThatIsWrong) {
  for (const char* text : {"", ":1", "::1", "[::1", "[]", "a b:1", "a/b:1", "tls:"}) {
    EXPECT_EQ(parse_connect_address(text), ConnectResult(AddressError::bad_host)) << text;
    EXPECT_EQ(parse_listen_address(text), std::nullopt) << text;
  }
  for (const char* text : {"a:", "a:65536", "a:1x", "[::1]7", "[::1]7:1", "fe80::1", "tcp://a:1"}) {
    EXPECT_EQ(parse_connect_address(text), ConnectResult(AddressError::bad_port)) << text;
    EXPECT_EQ(parse_listen_address(text), std::nullopt) << text;
  }
}

TEST(Addresses, HaveAPathThatFitsASocket) {
  const std::string longest = "unix:" + std::string(107, 'x');
  EXPECT_TRUE(std::holds_alternative<Address>(parse_connect_address(longest)));
  EXPECT_EQ(parse_connect_address(longest + "x"), ConnectResult(AddressError::bad_path));
  EXPECT_EQ(parse_connect_address("unix:"), ConnectResult(AddressError::bad_path));
}

TEST(Addresses, LoseOnlyAWholePairOfBrackets) {
  EXPECT_EQ(without_brackets("[::1]"), "::1");
  EXPECT_EQ(without_brackets("[::1"), "[::1");
  EXPECT_EQ(without_brackets("queue"), "queue");
}

}  // namespace
}  // namespace haricot::protocol
