#include "protocol/cron.hpp"

#include <gmock/gmock.h>

namespace haricot::protocol {
namespace {

Cron cron_of(std::string_view text) {
  return std::get<Cron>(parse_cron(text));
}

Cron meaning_of(std::string_view text) {
  Cron cron = cron_of(text);
  cron.text.clear();
  return cron;
}

CronFault cron_fault_of(std::string_view text) {
  const auto parsed = parse_cron(text);
  const auto* fault = std::get_if<CronFault>(&parsed);
  return fault != nullptr ? *fault : CronFault{"accepted"};
}

TEST(Cron, HasListsRangesAndSteps) {
  const Cron cron = cron_of("1,3-5,10-20/5 */8 */10 2-12/5 1-5/2");
  EXPECT_EQ(cron.minutes, 0b1'00001'00001'00001'11010U);
  EXPECT_EQ(cron.hours, 1U | 1U << 8 | 1U << 16);
  EXPECT_EQ(cron.days, 1U << 1 | 1U << 11 | 1U << 21 | 1U << 31);
  EXPECT_EQ(cron.months, 1U << 2 | 1U << 7 | 1U << 12);
  EXPECT_EQ(cron.weekdays, 0b101010U);
}

TEST(Cron, OtherSpellingsMeanTheSame) {
  for (const auto& [typed, plain] : std::vector<std::pair<const char*, const char*>>{
           {"0 0 * JAN-Mar,dec Mon-FRI/2", "0 0 * 1,2,3,12 1,3,5"},
           {"05 007 * * *", "5 7 * * *"},
           {"0 0 * * 7", "0 0 * * 0"},
           {"0 0 * * 5-7", "0 0 * * 0,5,6"},
           {"0 0 * * fri-sun", "0 0 * * 0,5,6"},
           {"0 0 * * sun-sun", "0 0 * * 0"},
           {"0 0 * * 1-7/2", "0 0 * * 0,1,3,5"},
           {"0-59/90 1-2/4294967295 * * *", "0 1 * * *"},
           {"@hourly", "0 * * * *"},
           {"@Daily", "0 0 * * *"},
           {"@midnight", "0 0 * * *"},
           {"@weekly", "0 0 * * sun"},
           {"@monthly", "0 0 1 * *"},
           {"@yearly", "0 0 1 jan *"},
           {"@ANNUALLY", "0 0 1 jan *"},
       }) {
    EXPECT_EQ(meaning_of(typed), meaning_of(plain)) << typed;
  }
}

TEST(Cron, ItsTextIsInLowerCaseWithSingleSpaces) {
  EXPECT_EQ(cron_of("\n 30\t2  * *   MON-Fri \r\n").text, "30 2 * * mon-fri");
  EXPECT_EQ(cron_of(" @Daily\n").text, "@daily");
}

TEST(Cron, OnlyTheFirstCharacterMakesAFieldAStar) {
  EXPECT_TRUE(cron_of("0 0 1-31 * 0-7").either_day);
  EXPECT_TRUE(cron_of("0 0 5,*/2 * mon").either_day);
  EXPECT_FALSE(cron_of("0 0 */2 * mon").either_day);
  EXPECT_FALSE(cron_of("0 0 13 * */2,5").either_day);
  EXPECT_TRUE(cron_of("0-59 0-23 * * *").fixed_time);
  EXPECT_FALSE(cron_of("*/30 2 * * *").fixed_time);
  EXPECT_FALSE(cron_of("30 */2 * * *").fixed_time);
}

TEST(Cron, AFaultNamesItsField) {
  const std::vector<std::pair<std::string_view, std::vector<const char*>>> faults{
      {"minute",
       {"60 * * * *", "-1 * * * *", "+1 * * * *", "1, * * * *", ",1 * * * *", "1,,2 * * * *",
        "*/0 * * * *", "*/ * * * *", "5/10 * * * *", "*/2/2 * * * *", "*-5 * * * *",
        "4294967296 * * * *", "mon * * * *"}},
      {"hour", {"0 24 * * *", "0 22-2 * * *", "0 1- * * *", "0 1-2-3 * * *", "0 ** * * *"}},
      {"day-of-month",
       {"0 0 0 * *", "0 0 32 * *", "0 0 L * *", "0 0 ? * mon", "0 0 30 2 *",
        "0 0 31 feb,apr,jun,sep,nov *", "0 0 30,31 2 */2"}},
      {"month", {"0 0 1 0 *", "0 0 1 13 *", "0 0 1 january *", "0 0 1 nov-feb *"}},
      {"day-of-week", {"0 0 * * 8", "0 0 * * sat-mon", "0 0 * * 5#2", "0 0 * * */mon"}},
      {"cron",
       {"", " \n", "* * * *", "0 * * * * *", "* * *\n* *", "@", "@often", "@daily 5", "@reboot"}},
  };
  for (const auto& [field, texts] : faults) {
    for (const char* text : texts) {
      EXPECT_EQ(cron_fault_of(text).field, field) << text;
      EXPECT_THAT(cron_fault_of(text).message, testing::HasSubstr(std::string(field))) << text;
    }
  }
}

TEST(Cron, AMessageSaysWhatTheFieldTakes) {
  EXPECT_EQ(cron_fault_of("0 0 * * 1,\x1b[m").message,
            "the day-of-week field has '?[m', but takes 0 to 7 or sun to sat");
  EXPECT_THAT(cron_fault_of("@reboot").message, testing::HasSubstr("@reboot names no time"));
}

TEST(Cron, ADayThatSomeDateFitsIsPossible) {
  for (const char* text : {"0 0 29 2 *", "0 0 30 2,3 *", "0 0 28-31 2 *", "0 0 30 2 mon"}) {
    EXPECT_EQ(cron_fault_of(text).field, "accepted") << text;
  }
}

TEST(Cron, ItsLengthIsLimited) {
  const std::string longest = std::string(max_cron - 8, '0') + " * * * *";
  EXPECT_EQ(cron_of(" " + longest + "\n").text, longest);
  EXPECT_EQ(cron_fault_of("0" + longest).message,
            "the cron expression has 257 bytes, and the limit is 256");
}

}  // namespace
}  // namespace haricot::protocol
