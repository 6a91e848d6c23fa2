"""The times of seeded cron expressions, against croniter.

croniter 1.3 is not crontab(5) in these points. tests/calendar has a worked case of each.

- It takes a day field for a star if that has all the values, as 1-31 does. cron asks whether it
  begins with `*`, as `*/2` does. So `croniter_times` tells it which rule holds.
- Where either day field may match, it gives up if the day of the month alone never comes, as with
  `30 feb mon`. Then each day field is asked for alone.
- Looking for day 30 or 31 in February, it can step over 1 and 2 March: after 2 February, its next
  time for `0 0 1,30 * *` is 30 March. Then those two days are also asked for alone.
- It is wrong at changes of daylight saving. There it supplies only the readings of the clock that
  match, and `times_by_watching_the_clock` goes through the minutes with Python's own zoneinfo.
"""

import contextlib
import heapq
import itertools
import os
import random
import subprocess
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, croniter

from harness.programs import CALENDAR_PROBE

MINUTE = timedelta(minutes=1)
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
DAYS = "sun mon tue wed thu fri sat".split()
FIELDS = [(0, 59, []), (0, 23, []), (1, 31, []), (1, 12, MONTHS), (0, 7, DAYS)]
NICKNAMES = ["@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"]
STEADY_ZONES = ["UTC", "Asia/Tokyo", "Asia/Kathmandu", "Pacific/Honolulu", "Pacific/Kiritimati"]
# Among them are changes at midnight, of half an hour and of two hours.
CHANGING_ZONES = ["Europe/Paris", "Europe/Dublin", "America/New_York", "America/Santiago",
                  "America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll"]


def ask(cases, **environment):
    """Each case is a zone, a time, a count and an expression."""
    lines = "".join(f"{zone} {round(after.timestamp() * 1000)} {count} {expression}\n"
                    for zone, after, count, expression in cases)
    answer = subprocess.run([CALENDAR_PROBE], input=lines, text=True, stdout=subprocess.PIPE,
                            check=True, timeout=120, env=os.environ | environment).stdout
    return [line.split() for line in answer.splitlines()]


def differences(cases, expected):
    return [(case, ours, theirs) for case, ours, theirs
            in zip(cases, ask(cases), expected, strict=True) if ours != theirs][:5]


def random_field(dice, first, last, names):
    def spell(value):
        if value - first < len(names) and dice.random() < 0.4:
            return dice.choice([str.lower, str.upper, str.title])(names[value - first])
        return str(value)

    def item():
        low, high = sorted(dice.sample(range(first, last + 1), 2))
        step = dice.randint(1, last // 2 + 1)
        return dice.choices(
            [spell(dice.randint(first, last)), spell(last), f"{spell(low)}-{spell(high)}",
             f"{spell(low)}-{spell(high)}/{step}", f"*/{step}", f"{first}-{last}"],
            [8, 1, 4, 3, 3, 0.5])[0]

    if dice.random() < 0.3:
        return "*"
    return ",".join(item() for _ in range(dice.choice([1, 1, 1, 2, 3])))


def random_expression(dice):
    if dice.random() < 0.005:
        return dice.choice(NICKNAMES)
    return " ".join(random_field(dice, *field) for field in FIELDS)


def croniter_times(expression, after):
    """The later readings of a clock that match, without a zone."""
    def times(text, day_or):
        walk = croniter(text, after, day_or=day_or, max_years_between_matches=50)
        with contextlib.suppress(CroniterBadDateError):
            while True:
                yield walk.get_next(datetime)

    if expression.startswith("@"):
        return times(expression, True)
    minute, hour, day, month, weekday = expression.split()
    _, _, days, _, weekdays = croniter.expand(expression)[0]
    either = not day.startswith("*") and not weekday.startswith("*")
    if either and ("*" in days + weekdays or days[0] >= 30):
        walks = [times(f"{minute} {hour} {day} {month} *", False),
                 times(f"{minute} {hour} * {month} {weekday}", False)]
    else:
        walks = [times(expression, either)]
    if {30, 31} & {*days}:
        walks += [times(f"{minute} {hour} {early} {month} {weekday}", either)
                  for early in {1, 2} & {*days}]
    return (time for time, _ in itertools.groupby(heapq.merge(*walks)))


def test_ten_thousand_expressions_have_croniters_next_three_times():
    dice = random.Random(1)
    cases, expected = [], []
    for _ in range(10_000):
        expression, name = random_expression(dice), dice.choice(STEADY_ZONES)
        after = datetime(2000, 1, 1) + dice.randrange(105 * 365 * 1440) * MINUTE
        after += timedelta(milliseconds=dice.choice([0, 1, 30_000, 59_999]))
        zone = ZoneInfo(name)
        cases.append((name, after.replace(tzinfo=zone), 3, expression))
        times = itertools.islice(croniter_times(expression, after), 3)
        expected.append([time.replace(tzinfo=zone).isoformat() for time in times]
                        or ["day-of-month"])
    assert ["day-of-month"] in expected
    assert differences(cases, expected) == []


def changes_in(zone, year):
    """For each change, an hour that begins less than an hour before it."""
    hours = [datetime(year, 1, 1, tzinfo=timezone.utc) + 60 * n * MINUTE for n in range(365 * 24)]
    return [hour for hour, following in itertools.pairwise(hours)
            if hour.astimezone(zone).utcoffset() != following.astimezone(zone).utcoffset()]


def times_by_watching_the_clock(expression, clock):
    """`clock` has the local time at each minute. Nothing runs at the first."""
    readings = [time.replace(tzinfo=None) for time in clock]
    matches = set(itertools.takewhile(max(readings).__ge__,
                                      croniter_times(expression, readings[0])))
    minute, hour = expression.split()[:2]
    has_star = minute.startswith("*") or hour.startswith("*")
    latest = readings[0]
    for time, reading in zip(clock[1:], readings[1:]):
        passed = {latest + n * MINUTE for n in range(1, (reading - latest) // MINUTE + 1)}
        latest = max(latest, reading)
        if has_star and reading in matches or passed & matches:
            yield time


def test_around_changes_of_daylight_saving_the_times_are_those_of_watching_the_clock():
    dice = random.Random(2)
    cases, expected = [], []
    for name, year in itertools.product(CHANGING_ZONES, [2024, 2060]):
        zone = ZoneInfo(name)
        changes = changes_in(zone, year)
        assert len(changes) == 2
        for change in changes:
            clock = [(change + n * MINUTE).astimezone(zone) for n in range(-150, 240)]
            for _ in range(30):
                hour = dice.choice([random_field(dice, *FIELDS[1]), dice.choice(clock).hour])
                day = dice.choice(["*", "*", dice.choice(clock).day])
                expression = f"{random_field(dice, *FIELDS[0])} {hour} {day} * *"
                times = list(times_by_watching_the_clock(expression, clock))
                for after in [clock[0], *dice.sample(clock, 5)]:
                    later = [time for time in times if time.timestamp() > after.timestamp()]
                    cases.append((name, after, len(later), expression))
                    expected.append([time.isoformat() for time in later])
    assert differences(cases, expected) == []


def test_utc_needs_no_zone_files(tmp_path):
    after = datetime(2027, 1, 1, tzinfo=timezone.utc)
    cases = [(zone, after, 1, "@daily") for zone in ("UTC", "utc", "Europe/Paris")]
    midnight = ["2027-01-02T00:00:00+00:00"]
    assert ask(cases, TZDIR=str(tmp_path / "none")) == [midnight, midnight, ["tz"]]
