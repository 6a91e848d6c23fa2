// What is read out of bodies and error texts: matches, fields, labels and reasons.
#include <gtest/gtest.h>

#include "storage/text/excerpt.hpp"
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
  EXPECT_EQ(JsonField("/id").in(body), "42");
  EXPECT_EQ(JsonField("/skip/id/1/id").in(body), "2");
  EXPECT_EQ(JsonField("/a~1b/~0/1").in(body), "xë");
  EXPECT_EQ(JsonField("/a~1b/~0/2").in(body), "1.50");
  EXPECT_EQ(JsonField("/on").in(body), "null");
  for (const char* pointer : {"/skip", "/ID", "/id/more", "/a~1b/~0/3", "/a~1b/~0/-", "/"}) {
    EXPECT_EQ(JsonField(pointer).in(body), std::nullopt) << pointer;
  }
}

TEST(JsonField, GoesOnInAStringThatHoldsJson) {
  EXPECT_EQ(JsonField("/body/user/id").in(R"({"body":"{\"user\":{\"id\":7}}"})"), "7");
}

TEST(JsonField, GivesUpAtItsLimitsAndOnOtherBodies) {
  const auto after = [](const std::string& value) {
    return JsonField("/id").in(R"({"before":)" + value + R"(,"id":1})");
  };
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(after(nested(deepest_json - 1)), "1");
  EXPECT_EQ(after(nested(deepest_json)), std::nullopt);
  EXPECT_EQ(after('"' + std::string(longest_json - 100, 'x') + '"'), "1");
  EXPECT_EQ(after('"' + std::string(longest_json, 'x') + '"'), std::nullopt);
  EXPECT_EQ(after("oops"), std::nullopt);
  EXPECT_EQ(JsonField("/id").in("id"), std::nullopt);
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

TEST(Excerpt, TheFirstLineHasTextAndNoColours) {
  EXPECT_EQ(first_line("\r\n \x1b[0m\n  \x1b[1;31mBroken\x1b[0m pipe \r\nat x"), "Broken pipe");
  EXPECT_EQ(first_line("cut \x1b["), "cut");
  EXPECT_EQ(first_line(std::string(300, 'x')).size(), longest_excerpt);
}

TEST(Reason, HasAMarkForEachNumberIdAndAddress) {
  for (const auto& [error, reason] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Order 1,234.50 failed after 3s.\n#0 main", "Order # failed after #s."},
           {"refused by 10.0.0.7:5432 and db.example.com", "refused by # and #"},
           {"no mailbox zoë@example.org", "no mailbox #"},
           {"GET https://example.com/a?b=c failed", "GET # failed"},
           {"user deadbeef-cafe-face-bead-decadefacade is gone", "user # is gone"},
           {"No such customer: cus_NffrFeUfNV2Hib", "No such customer: cus_#"},
           {"01ARZ3NDEKTSV4RRFFQ69G5FAV at 0x7ffd5a2c", "# at #"},
           {"at 2027-01-02 03:04:05", "at # #"},
       }) {
    EXPECT_EQ(reason_in(error), reason);
  }
}

TEST(Reason, KeepsNames) {
  for (const char* error : {R"(App\Exceptions\PaymentDeclinedException: card is dead)",
                            "java.lang.NullPointerException in Mailer.php", "KeyError: 'facade'"}) {
    EXPECT_EQ(reason_in(error), error);
  }
}

}  // namespace
}  // namespace haricot::storage::text
