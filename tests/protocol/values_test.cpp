// Values on the wire: options as they are read, and status lines and YAML as they are written.
#include <gtest/gtest.h>

#include "protocol/options.hpp"
#include "protocol/reply.hpp"
#include "protocol/yaml.hpp"

namespace haricot::protocol {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr OptionSet any_option = ~OptionSet{0};

std::string shown_backoff(const std::string& text) {
  const std::string line = "backoff=" + text;
  const auto backoff = parse_options(line, any_option).options.settings.values.rule.backoff;
  return backoff ? format_backoff(*backoff) : "refused";
}

std::string steps(int count) {
  std::string text = "steps:1";
  for (int i = 1; i < count; ++i) {
    text += ",1";
  }
  return text;
}

TEST(Options, HaveTheDefaultsOfAJob) {
  const Options options = parse_options("", option::of_job).options;
  EXPECT_EQ(options.named, 0U);
  EXPECT_EQ(options.pri, 1024U);
  EXPECT_EQ(options.delay, 0s);
  EXPECT_EQ(options.ttr, 60s);
  EXPECT_FALSE(options.buried || !options.settings.values.empty());
}

TEST(Options, ComeInAnyOrder) {
  const ParsedOptions parsed = parse_options(
      " key=a=\"B\"  ttr=1.5 jitter=100 tube=Mail state=buried PRI=0 attempts=2 delay=0.25 "
      "error-bytes=7 max-attempts=3 ",
      option::of_job);
  EXPECT_EQ(parsed.bad_word, "");
  EXPECT_EQ(parsed.options.key, "a=\"B\"");
  EXPECT_EQ(parsed.options.ttr, 1500ms);
  EXPECT_EQ(parsed.options.settings.values.rule.jitter, 100U);
  EXPECT_EQ(parsed.options.tube, "Mail");
  EXPECT_TRUE(parsed.options.buried);
  EXPECT_EQ(parsed.options.pri, 0U);
  EXPECT_EQ(parsed.options.attempts, 2U);
  EXPECT_EQ(parsed.options.delay, 250ms);
  EXPECT_EQ(parsed.options.error_bytes, 7U);
  EXPECT_EQ(parsed.options.settings.values.rule.max_attempts, 3U);
}

TEST(Options, TellDefaultFromZeroAndFromNotNamed) {
  const Options options = parse_options("max-jobs=default max-attempts=0", any_option).options;
  EXPECT_EQ(options.settings.applied_to({{7, Backoff(), 8}, 9, 10}),
            (TubeSettings{{0, Backoff(), 8}, std::nullopt, 10}));
  EXPECT_EQ(options.settings.values.max_jobs, std::nullopt);
  EXPECT_EQ(options.settings.values.rule.max_attempts, 0U);
}

TEST(Options, TakeDefaultAsTextWhereItIsNoSetting) {
  const Options options = parse_options("tube=default key=default", any_option).options;
  EXPECT_EQ(options.tube, "default");
  EXPECT_EQ(options.key, "default");
}

TEST(Options, NameTheFirstBadWord) {
  for (const char* word :
       {"colour=red", "pri", "=1", "pri=", "pri=-1", "pri=4294967296", "pri=default", "jitter=101",
        "jitter=0.5", "state=ready", "tube=-a", "key=", "key=\x7f", "key=\xc3\xa9", "after=x",
        "ttr=1x", "max-attempts=2"}) {
    const std::string line = "max-attempts=1 "s + word + " worse";
    const ParsedOptions parsed = parse_options(line, any_option);
    EXPECT_EQ(parsed.bad_word, word);
    EXPECT_NE(parsed.expected, "") << word;
  }
}

TEST(Options, BelongToTheirCommands) {
  EXPECT_EQ(parse_options("max-jobs=1", option::of_job).bad_word, "max-jobs=1");
  EXPECT_EQ(parse_options("ttr=1", option::of_tube).bad_word, "ttr=1");
  EXPECT_EQ(parse_options("max-reserved=1", option::of_rule).bad_word, "max-reserved=1");
}

TEST(Options, AllowAKeyOf200Bytes) {
  EXPECT_TRUE(parse_options("key=" + std::string(200, '~'), any_option).bad_word.empty());
  EXPECT_FALSE(parse_options("key=" + std::string(201, '~'), any_option).bad_word.empty());
}

TEST(Seconds, HaveUpToThreeDecimals) {
  EXPECT_EQ(parse_seconds("0"), 0ms);
  EXPECT_EQ(parse_seconds("0.001"), 1ms);
  EXPECT_EQ(parse_seconds("0.05"), 50ms);
  EXPECT_EQ(parse_seconds("12.5"), 12500ms);
  EXPECT_EQ(parse_seconds("4294967295.000"), 4294967295s);
  for (const char* word : {"", ".", "1.", ".5", "0.0001", "1.2.3", "-1", "1.-1", "1e3", "1,5",
                           "4294967296", "4294967295.001"}) {
    EXPECT_EQ(parse_seconds(word), std::nullopt) << word;
  }
}

TEST(Seconds, AreShownWithoutSpareZeros) {
  EXPECT_EQ(format_seconds(0ms), "0");
  EXPECT_EQ(format_seconds(100s), "100");
  EXPECT_EQ(format_seconds(10050ms), "10.05");
  for (Millis time = 0ms; time < 1200ms; ++time) {
    EXPECT_EQ(parse_seconds(format_seconds(time)), time);
  }
}

TEST(BackoffText, IsShownAsItWasGiven) {
  for (const std::string& text : {"none"s, "linear:0"s, "linear:0.25"s, "steps:10,30,60"s,
                                  steps(32), "exponential:2"s, "exponential:0.5:90"s}) {
    EXPECT_EQ(shown_backoff(text), text);
  }
}

TEST(BackoffText, TakesUnitsAndIsShownInSeconds) {
  EXPECT_EQ(shown_backoff("steps:500ms,10,1m30s"), "steps:0.5,10,90");
  EXPECT_EQ(shown_backoff("linear:1H"), "linear:3600");
  EXPECT_EQ(shown_backoff("exponential:5s:1d"), "exponential:5:86400");
}

TEST(BackoffText, CapsExponentialAtAnHour) {
  EXPECT_EQ(parse_options("backoff=exponential:2", any_option).options.settings.values.rule.backoff,
            (Backoff{Backoff::Kind::exponential, {2s, 3600s}}));
}

TEST(BackoffText, IsRefusedWhenMalformed) {
  for (const std::string& text :
       {""s, "5"s, "none:1"s, "linear"s, "linear:"s, "linear:1:2"s, "linear:1,2"s, "steps:1,"s,
        "steps:,1"s, "steps:1,,2"s, "steps:1:2"s, steps(33), "exponential:1:"s,
        "exponential:1:2:3"s, "cubic:1"s}) {
    EXPECT_EQ(shown_backoff(text), "refused") << text;
  }
}

TEST(StatusLine, HasRoomForTheLongestArguments) {
  const std::string name(200, 'a');
  EXPECT_EQ(StatusLine(Status::using_tube, std::string_view(name)).text(),
            "USING " + name + "\r\n");
  EXPECT_EQ(StatusLine(Status::reserved, UINT64_MAX, UINT32_MAX).text(),
            "RESERVED 18446744073709551615 4294967295\r\n");
}

TEST(Yaml, QuotesAnyBytesAsOneAsciiLine) {
  Yaml yaml;
  yaml.quoted("key", "a: \"b\"\\\r\n\0\x7f\xff"s);
  EXPECT_EQ(yaml.text(), "---\n"s + R"(key: "a: \"b\"\\\x0d\x0a\x00\x7f\xff")" + "\n");
}

TEST(Yaml, QuotesOnlyNamesThatWouldNotReadAsText) {
  const auto shown = [](const char* name) {
    Yaml yaml;
    yaml.name("name", name);
    return yaml.text();
  };
  for (const char* name :
       {"default", "Mail", "a1", "nope", "yes.sir", "e5",   "2fa",   "_a",  "oN",       "$x",
        "(1)",     "+",    "1e", "0x",   "0_9",     "+0o7", "+.nan", "1-2", "2024-1-1", "1_0e3"}) {
    EXPECT_EQ(shown(name), "---\nname: "s + name + "\n");
  }
  for (const char* name :
       {"123", "1e5", ".inf", "+1",       "007",   "09",         "1_000", "0x_F",
        "0b1", "0o7", "1.",   "1_0.5e+3", "1.2.3", "2024-01-31", "true",  "FALSE",
        "Yes", "no",  "off",  "y",        "N",     "null"}) {
    EXPECT_EQ(shown(name), "---\nname: \""s + name + "\"\n");
  }
}

TEST(Yaml, WritesAListOfMaps) {
  Yaml yaml;
  yaml.list("jobs", false);
  for (const int id : {1, 2}) {
    yaml.next_map();
    yaml.number("id", id);
    yaml.bare("state", "ready");
  }
  EXPECT_EQ(yaml.text(), "---\njobs:\n- id: 1\n  state: ready\n- id: 2\n  state: ready\n");
}

}  // namespace
}  // namespace haricot::protocol
