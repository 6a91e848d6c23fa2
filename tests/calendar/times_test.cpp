// Each expected time is worked out from the calendar and the zone's rules.
#include <gmock/gmock.h>

#include "server/calendar/calendar.hpp"

namespace haricot::server::calendar {
namespace {

using namespace std::chrono;
using Texts = std::vector<std::string>;

constexpr std::string_view paris = "Europe/Paris";
constexpr std::string_view lord_howe = "Australia/Lord_Howe";

WallTime utc(year_month_day date, milliseconds time = {}) {
  return sys_days(date) + time;
}

protocol::Cron cron_of(std::string_view text) {
  return std::get<protocol::Cron>(protocol::parse_cron(text));
}

void expect_times(std::string_view text, std::string_view zone, WallTime after,
                  const Texts& expected) {
  Texts found(expected.size());
  for (std::string& each : found) {
    after = next_time(cron_of(text), zone, after).value();
    each = local_text(after, zone);
  }
  EXPECT_EQ(found, expected) << text;
}

TEST(NextTime, IsLaterThanTheTimeGiven) {
  const WallTime noon = utc(2027y / 1 / 4, 12h);
  EXPECT_EQ(next_time(cron_of("0 12 * * *"), "UTC", noon - 1ms), noon);
  EXPECT_EQ(next_time(cron_of("0 12 * * *"), "UTC", noon), noon + 24h);
  EXPECT_EQ(next_time(cron_of("* * * * *"), "UTC", noon + 59'999ms), noon + 1min);
  EXPECT_EQ(next_time(cron_of("* * * * *"), "UTC", WallTime(-1ms)), WallTime());
}

// 1 January 2027 is a Friday.
TEST(NextTime, ADayMatchesEitherDayFieldUnlessOneBeginsWithAStar) {
  const WallTime start = utc(2027y / 1 / 1, 12h);
  expect_times(
      "0 0 5 * mon", "UTC", start,
      {"2027-01-04T00:00:00+00:00", "2027-01-05T00:00:00+00:00", "2027-01-11T00:00:00+00:00"});
  expect_times("0 0 */2 * mon", "UTC", start,
               {"2027-01-11T00:00:00+00:00", "2027-01-25T00:00:00+00:00"});
  expect_times("0 0 1-31/2 * mon", "UTC", start,
               {"2027-01-03T00:00:00+00:00", "2027-01-04T00:00:00+00:00"});
  expect_times("0 0 1-31 * mon", "UTC", start, {"2027-01-02T00:00:00+00:00"});
  expect_times("0 0 1-7 * */7", "UTC", start,
               {"2027-01-03T00:00:00+00:00", "2027-02-07T00:00:00+00:00"});
  expect_times("0 0 30 2 mon", "UTC", start, {"2027-02-01T00:00:00+00:00"});
}

TEST(NextTime, ShortMonthsLackTheirLastDays) {
  expect_times("0 0 31 * *", "UTC", utc(2027y / 1 / 31),
               {"2027-03-31T00:00:00+00:00", "2027-05-31T00:00:00+00:00"});
  expect_times("0 0 1,30 * *", "UTC", utc(2027y / 2 / 2), {"2027-03-01T00:00:00+00:00"});
}

TEST(NextTime, TheYear2100HasNo29February) {
  expect_times("0 0 29 2 *", "UTC", utc(2027y / 1 / 1),
               {"2028-02-29T00:00:00+00:00", "2032-02-29T00:00:00+00:00"});
  expect_times("0 0 29 2 *", paris, utc(2096y / 3 / 1), {"2104-02-29T00:00:00+01:00"});
  expect_times("0 0 29 2 *", "UTC", utc(2396y / 3 / 1), {"2400-02-29T00:00:00+00:00"});
  // It is a Sunday every 28 years, but after 40 across 2100.
  expect_times("0 0 29 2 */7", "UTC", utc(2060y / 3 / 1),
               {"2088-02-29T00:00:00+00:00", "2128-02-29T00:00:00+00:00"});
}

// In Paris, 02:00 becomes 03:00 on 28 March 2027, at 01:00 UTC.
TEST(DaylightSaving, SkippedTimesRunOnceWhenTheGapEnds) {
  const WallTime midnight = utc(2027y / 3 / 27, 23h);
  expect_times("30 2 * * *", paris, midnight,
               {"2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"});
  for (const char* text : {"0,20,40 2 * * *", "*/20 2 * * *", "0 2,3 * * *"}) {
    expect_times(text, paris, midnight, {"2027-03-28T03:00:00+02:00", "2027-03-29T02:00:00+02:00"});
  }
  expect_times("0 */2 * * *", paris, midnight,
               {"2027-03-28T03:00:00+02:00", "2027-03-28T04:00:00+02:00"});
  expect_times("30 2 * * *", paris, midnight + 2h - 1ms, {"2027-03-28T03:00:00+02:00"});
}

TEST(DaylightSaving, SoDoThoseOfAnExpressionForEveryHour) {
  const WallTime one = utc(2027y / 3 / 28);
  expect_times(
      "30 * * * *", paris, one,
      {"2027-03-28T01:30:00+01:00", "2027-03-28T03:00:00+02:00", "2027-03-28T03:30:00+02:00"});
  expect_times(
      "*/30 * * * *", paris, one,
      {"2027-03-28T01:30:00+01:00", "2027-03-28T03:00:00+02:00", "2027-03-28T03:30:00+02:00"});
}

// In Paris, 03:00 becomes 02:00 on 31 October 2027, at 01:00 UTC.
TEST(DaylightSaving, AFixedTimeThatRepeatsRunsInTheFirstPass) {
  const WallTime change = utc(2027y / 10 / 31, 1h);
  expect_times("30 2 * * *", paris, change - 2h,
               {"2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"});
  expect_times("30 2 * * *", paris, change + 10min, {"2027-11-01T02:30:00+01:00"});
  expect_times("0 1-3 * * *", paris, change - 2h,
               {"2027-10-31T02:00:00+02:00", "2027-10-31T03:00:00+01:00"});
}

TEST(DaylightSaving, AStarInTheMinuteOrHourRunsInBothPasses) {
  const WallTime change = utc(2027y / 10 / 31, 1h);
  expect_times(
      "@hourly", paris, change - 2h,
      {"2027-10-31T02:00:00+02:00", "2027-10-31T02:00:00+01:00", "2027-10-31T03:00:00+01:00"});
  expect_times("*/30 2 * * *", paris, change - 1h,
               {"2027-10-31T02:30:00+02:00", "2027-10-31T02:00:00+01:00",
                "2027-10-31T02:30:00+01:00", "2027-11-01T02:00:00+01:00"});
  expect_times("* * * * *", paris, change - 1ms, {"2027-10-31T02:00:00+01:00"});
}

// 02:00 becomes 02:30 on 3 October 2027, and 01:30 on 4 April.
TEST(DaylightSaving, LordHoweMovesByHalfAnHour) {
  const WallTime spring = utc(2027y / 10 / 2, 14h + 30min);
  expect_times("15 2 * * *", lord_howe, spring,
               {"2027-10-03T02:30:00+11:00", "2027-10-04T02:15:00+11:00"});
  expect_times("45 2 * * *", lord_howe, spring, {"2027-10-03T02:45:00+11:00"});
  expect_times(
      "*/20 * * * *", lord_howe, spring + 30min,
      {"2027-10-03T01:40:00+10:30", "2027-10-03T02:30:00+11:00", "2027-10-03T02:40:00+11:00"});
  const WallTime autumn = utc(2027y / 4 / 3, 14h);
  expect_times("45 1 * * *", lord_howe, autumn,
               {"2027-04-04T01:45:00+11:00", "2027-04-05T01:45:00+10:30"});
  expect_times("*/20 * * * *", lord_howe, autumn,
               {"2027-04-04T01:20:00+11:00", "2027-04-04T01:40:00+11:00",
                "2027-04-04T01:40:00+10:30", "2027-04-04T02:00:00+10:30"});
}

TEST(DaylightSaving, AGapMayTakeMidnightOrAWholeDay) {
  expect_times("@daily", "America/Sao_Paulo", utc(2018y / 11 / 3, 12h),
               {"2018-11-04T01:00:00-02:00", "2018-11-05T00:00:00-02:00"});
  expect_times("0 9 * * *", "Pacific/Apia", utc(2011y / 12 / 29, 20h),
               {"2011-12-31T00:00:00+14:00", "2011-12-31T09:00:00+14:00"});
}

// A zone's file lists changes up to 2037 at most. The last Sunday of March 2100 is the 28th.
TEST(DaylightSaving, GoesOnByTheZonesRule) {
  expect_times("30 2 28 3 *", paris, utc(2100y / 1 / 1), {"2100-03-28T03:00:00+02:00"});
}

TEST(Zones, ANameMayHaveAnyLetterCase) {
  EXPECT_EQ(find_zone("utc"), "UTC");
  EXPECT_EQ(find_zone("EUROPE/paris"), paris);
  EXPECT_EQ(find_zone("america/argentina/buenos_aires"), "America/Argentina/Buenos_Aires");
  EXPECT_EQ(find_zone("etc/gmt+5"), "Etc/GMT+5");
}

TEST(Zones, OnlyTheDatabasesNamesAreZones) {
  for (const char* name : {"",
                           "Mars/Olympus",
                           "Europe",
                           "Europe/",
                           "Europe/Paris/",
                           "Europe//Paris",
                           "Europe/Paris/x",
                           "/Europe/Paris",
                           "/usr/share/zoneinfo/Europe/Paris",
                           "./Europe/Paris",
                           "Asia/../Europe/Paris",
                           "localtime",
                           "LocalTime",
                           "posixrules",
                           "posix/Europe/Paris",
                           "right/Europe/Paris",
                           "leapseconds",
                           "zone.tab",
                           "file:Europe/Paris",
                           "libc:UTC",
                           "Fixed/UTC+01:00:00",
                           "UTC0",
                           "+01:00"}) {
    EXPECT_EQ(find_zone(name), std::nullopt) << name;
    EXPECT_EQ(next_time(cron_of("@daily"), name, WallTime()), std::nullopt) << name;
  }
  EXPECT_EQ(find_zone(std::string("Europe/Paris") + '\0'), std::nullopt);
}

TEST(LocalText, HasMillisecondsOnlyIfThereAreAny) {
  const WallTime time = utc(2027y / 1 / 4, 1h + 30min);
  EXPECT_EQ(local_text(time, paris), "2027-01-04T02:30:00+01:00");
  EXPECT_EQ(local_text(time + 50ms, "America/St_Johns"), "2027-01-03T22:00:00.050-03:30");
  EXPECT_EQ(local_text(time, ""), "2027-01-04T01:30:00+00:00");
}

}  // namespace
}  // namespace haricot::server::calendar
