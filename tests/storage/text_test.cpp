// What is read out of bodies and error texts: matches, fields, labels and reasons.
#include <gtest/gtest.h>

#include "storage/text/headline.hpp"
#include "storage/text/json_field.hpp"
#include "storage/text/label.hpp"
#include "storage/text/needle.hpp"
#include "storage/text/reason.hpp"

namespace haricot::storage::text {
namespace {

bool finds(std::string_view text, std::string_view body) {
  std::size_t work = 0;
  return Needle(text).occurs_in(body, work);
}

std::optional<std::string> field(std::string_view pointer, std::string_view body) {
  std::size_t work = 0;
  return JsonField(pointer).in(body, work);
}

TEST(Needle, MatchesWhereAnEncoderHasEscapedIt) {
  EXPECT_TRUE(finds(R"(App\Jobs\Mail)", R"(App\Jobs\Mail)"));
  EXPECT_TRUE(finds(R"(App\Jobs\Mail)", R"({"job":"App\\Jobs\\Mail"})"));
  EXPECT_TRUE(finds(R"(App\news)", R"({"body":"O:8:\\\"App\\\\news\\\""})"));
  EXPECT_TRUE(finds("Zoë", R"({"name":"Zo\u00eb"})"));
  EXPECT_TRUE(finds("Zoë", R"({"name":"Zo\\u00EB"})"));
  EXPECT_TRUE(finds("😀", R"("\ud83d\ude00")"));
  EXPECT_TRUE(finds("a/b & <c>", R"("a\/b \u0026 \u003cc\u003e")"));
  EXPECT_TRUE(finds("one\ntwo", R"("one\ntwo")"));
}

TEST(Needle, MatchesNothingElse) {
  EXPECT_FALSE(finds("zoë", "Zoë"));
  EXPECT_FALSE(finds("Zoë", R"(Zo\u00e9)"));
  EXPECT_FALSE(finds(R"(App\Mail)", R"(App\\Jobs\\Mail)"));
  EXPECT_FALSE(finds("ë", R"(\u00e)"));
  EXPECT_FALSE(finds("/", R"(\)"));
  EXPECT_FALSE(finds("x", ""));
}

TEST(Needle, UndoesThreeEscapingsAndNoMore) {
  EXPECT_TRUE(finds("ë", R"(\\\\u00eb)"));
  EXPECT_FALSE(finds("ë", R"(\\\\\\\\u00eb)"));
}

TEST(JsonField, FollowsAPointerToAScalar) {
  constexpr std::string_view body =
      R"( {"skip":{"id":[1,{"id":2}]},"id":42,"a/b":{"~":[[],"x\u00eb",1.50]},"on":null})";
  EXPECT_EQ(field("/id", body), "42");
  EXPECT_EQ(field("/skip/id/1/id", body), "2");
  EXPECT_EQ(field("/a~1b/~0/1", body), "xë");
  EXPECT_EQ(field("/a~1b/~0/2", body), "1.50");
  EXPECT_EQ(field("/on", body), "null");
  for (const char* pointer : {"/skip", "/ID", "/id/more", "/a~1b/~0/3", "/a~1b/~0/-", "/"}) {
    EXPECT_EQ(field(pointer, body), std::nullopt) << pointer;
  }
}

TEST(JsonField, GoesOnInAStringThatHoldsJson) {
  EXPECT_EQ(field("/body/user/id", R"({"body":"{\"user\":{\"id\":7}}"})"), "7");
}

TEST(JsonField, GivesUpAtItsLimitsAndOnOtherBodies) {
  const auto after = [](const std::string& value) {
    return field("/id", R"({"before":)" + value + R"(,"id":1})");
  };
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(after(nested(deepest_json - 1)), "1");
  EXPECT_EQ(after(nested(deepest_json)), std::nullopt);
  EXPECT_EQ(after('"' + std::string(longest_json - 100, 'x') + '"'), "1");
  EXPECT_EQ(after('"' + std::string(longest_json, 'x') + '"'), std::nullopt);
  EXPECT_EQ(after("oops"), std::nullopt);
  EXPECT_EQ(field("/id", "id"), std::nullopt);
}

TEST(JsonField, CountsWhatItHasParsedAsWork) {
  const std::string body = R"({"first":1,"pad":")" + std::string(10'000, 'x') + R"(","last":2})";
  std::size_t early = 0;
  std::size_t late = 0;
  EXPECT_EQ(JsonField("/first").in(body, early), "1");
  EXPECT_EQ(JsonField("/last").in(body, late), "2");
  EXPECT_LT(early, 1000U);
  EXPECT_GT(late, body.size());
}

TEST(Label, IsTheFrameworksNameForTheJob) {
  EXPECT_EQ(label_of(R"({"uuid":"1","displayName":"App\\Jobs\\Mail"})"), R"(App\Jobs\Mail)");
  EXPECT_EQ(label_of(R"({"body":"{}","headers":{"type":"App\\Sms"}})"), R"(App\Sms)");
  EXPECT_EQ(
      label_of(R"({"body":"O:1:{s:45:\\\"Envelope\\0message\\\";O:7:\\\"App\\\\Sms\\\":0:{}}"})"),
      R"(App\Sms)");
  EXPECT_EQ(label_of(R"({"body":"RW52ZWxvcGVcMG1lc3NhZ2VcIjtPOjc6XCJBcHBcXFNtc1wiOjA6e319/w=="})"),
            R"(App\Sms)");
}

TEST(Label, IsOtherwiseTheStartOfTheBodyInWholeCharacters) {
  EXPECT_EQ(label_of(R"({"displayName":null})"), R"({"displayName":null})");
  EXPECT_EQ(label_of(std::string(59, 'x') + "ë"), std::string(59, 'x'));
  EXPECT_EQ(label_of(""), "");
}

TEST(Headline, IsTheFirstLineWithTextAndHasNoColours) {
  EXPECT_EQ(headline_of("\r\n \x1b[0m\n  \x1b[1;31mBroken\x1b[0m pipe \r\nat x"), "Broken pipe");
  EXPECT_EQ(headline_of("cut \x1b["), "cut");
  EXPECT_EQ(headline_of(std::string(300, 'x')).size(), longest_excerpt);
}

std::string traceback(const std::string& end) {
  return "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    g()\n    ^^^\n" +
         end;
}

TEST(Headline, OfAPythonTracebackIsItsLastException) {
  const std::string cause = traceback("KeyError: 'x'\n\nDuring handling of the above:\n\n");
  EXPECT_EQ(headline_of(traceback("ValueError: two\nlines\n")), "ValueError: two");
  EXPECT_EQ(headline_of(traceback("\x1b[1;35mKeyError\x1b[0m: 1\r\n")), "KeyError: 1");
  EXPECT_EQ(headline_of(cause + traceback("OSError: full")), "OSError: full");
  EXPECT_EQ(headline_of("pool.RemoteTraceback: \n\"\"\"\n" + cause), "KeyError: 'x'");
  EXPECT_EQ(headline_of("  File \"a.py\", line 1\n    (\n    ^\nSyntaxError: a"), "SyntaxError: a");
  EXPECT_EQ(headline_of("  + Exception Group Traceback (most recent call last):\n"
                        "  |   File \"a.py\", line 1\n"
                        "  | ExceptionGroup: tasks (1 sub-exception)\n"
                        "  +-+-------- 1 --------\n"
                        "    | Traceback (most recent call last):\n"
                        "    |   File \"a.py\", line 2\n"
                        "    | OSError: full\n"
                        "    +--------------------\n"),
            "OSError: full");
  EXPECT_EQ(headline_of("exit status 1: no\n\n" + cause), "exit status 1: no");
}

TEST(Headline, OfACutTracebackIsAnEarlierExceptionOrTheLastWholeFrame) {
  EXPECT_EQ(headline_of(traceback("KeyError: 'x'\n\n") + traceback("  File \"b")), "KeyError: 'x'");
  EXPECT_EQ(headline_of(traceback("  File \"b")), "File \"a.py\", line 3, in f");
  EXPECT_EQ(headline_of("Traceback (most"), "Traceback (most");
}

TEST(Headline, OfAnUncaughtErrorInNodeFollowsTheCarets) {
  EXPECT_EQ(headline_of("/app/a.js:7\n  x.y\n    ^\n\nTypeError: no y\n    at f"),
            "TypeError: no y");
  EXPECT_EQ(headline_of("ERROR: syntax\nLINE 1: x\n        ^\n#0 main"), "ERROR: syntax");
  EXPECT_EQ(headline_of("Failed in a.php:7\n#0 f\n#1 g\n#2 main"), "Failed in a.php:7");
}

TEST(Headline, JoinsIndentedJson) {
  EXPECT_EQ(headline_of("{\n  \"error\": [\n    \"a\"\n  ]\n}\n"), R"({ "error": [ "a" ] })");
  EXPECT_EQ(headline_of("[\n  1,\n  2,\n  3\n]", 4), "[ 1,");
}

TEST(Reason, HasAMarkForEachNumberIdAndAddress) {
  for (const auto& [error, reason] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Order 1,234.50 failed after 3s.\n#0 main", "Order # failed after #."},
           {"refused by 10.0.0.7:5432 and db.example.com", "refused by # and #"},
           {"no mailbox zoë@example.org", "no mailbox #"},
           {"GET https://example.com/a?b=c failed", "GET # failed"},
           {"user deadbeef-cafe-face-bead-decadefacade is gone", "user # is gone"},
           {"No such customer: cus_NffrFeUfNV2Hib", "No such customer: cus_#"},
           {"01ARZ3NDEKTSV4RRFFQ69G5FAV at 0x7ffd5a2c", "# at #"},
           {"at 2027-01-02 03:04:05", "at # #"},
           {"after 900ms, 1.5s, 1m2.5s or 7µs, at 12MiB", "after #, #, # or #, at #"},
           {"dial [::1]:443 or [2001:db8::1]:443: refused", "dial # or #: refused"},
           {"open /tmp/phpAbXyZq or /tmp/tmpab_cdefg.csv", "open /tmp/# or /tmp/#"},
           {"expired Mon, 02 Jan 2027", "expired #, # # #"},
           {"Sat Jan  2 11:20:50 or Monday, September 12", "# # # # or #, # #"},
           {"Route53V2Client failed", "Route#V#Client failed"},
       }) {
    EXPECT_EQ(reason_in(error), reason);
  }
}

TEST(Reason, KeepsNames) {
  for (const char* error :
       {R"(App\Exceptions\PaymentDeclinedException: card is dead)",
        "java.lang.NullPointerException in Mailer.php", "KeyError: 'facade'",
        "Swift_TransportException", "X509V3Exception", "Utf8ToUtf16Error",
        "undefined function mb_strPadLeft()", "this.db is null", "No module named 'scipy.io'",
        "django.test", "May not open /tmp/php.log"}) {
    EXPECT_EQ(reason_in(error), error);
  }
}

}  // namespace
}  // namespace haricot::storage::text
