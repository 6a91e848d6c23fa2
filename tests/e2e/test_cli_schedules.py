"""`haricot schedule`."""

import re

import pytest

from harness.before_schedules import before_schedules
from harness.command import address_of
from harness.ruled_server import RuledServer
from harness.stand_ins import StandIn, relay
from harness.two_servers import TwoServers
from harness.waiting import wait_until

LEAP_DAY = "--cron", "30 2 29 feb *"
ACTIONS = ["add", "list", "show", "remove", "pause", "resume", "run"]


def test_add_prints_the_next_times_and_can_be_repeated(haricot):
    words = "schedule", "add", "leap", "reports", "build", *LEAP_DAY, "--tz", "Europe/Paris"
    first, *times = haricot(*words).splitlines()
    assert first == "Schedule leap is added. Its next times are:"
    years = [int(re.fullmatch(r"  (\d+)-02-29T02:30:00\+01:00", time)[1]) for time in times]
    assert years == [years[0], years[0] + 4, years[0] + 8]
    assert haricot(*words).startswith("Schedule leap is unchanged.")
    [changed] = haricot.json(*words, "--pri", 5)
    assert changed["change"] == "changed"
    assert [time["local"] for time in changed["next"]] == [time.strip() for time in times]
    assert changed["next"][0]["at_ms"] == changed["next_at_ms"]


def test_its_job_has_the_options_and_the_body_of_a_put(haricot, client):
    body = b"\0\xff\r\n"
    haricot("schedule", "add", "s", "t", *LEAP_DAY, "--pri", 7, "--ttr", "5m", "--ttl", "1h",
            "--key", "k", "--on-duplicate", "replace", "--lane", "a b", "--group", "g",
            "--max-attempts", 2, "--missed", "Skip", "--no-overlap", input=body)
    assert haricot("schedule", "run", "s") == "1\n"
    job = client.stats_job(1)
    assert [job[key] for key in ("tube", "pri", "ttr", "key", "lane", "group", "max-attempts")] == [
        "t", 7, 300, "k", "a b", "g", 2]
    assert job["expires-in-ms"] > 3_000_000
    assert client.job("peek 1").body == body
    assert haricot.run("schedule", "show", "s", "--body").stdout == body
    assert haricot.json("schedule", "run", "s")[0]["replaced"]
    [shown] = haricot.json("schedule", "show", "s")
    assert (shown["missed"], shown["overlap"], shown["body_base64"]) == ("skip", False, "AP8NCg==")


@pytest.mark.parametrize("name, body", [("list", "run"), ("7", "put"), ("default", "-x")])
def test_names_and_bodies_stay_text(haricot, name, body):
    haricot("schedule", "add", name, "true", "--every", "365d", "--", body)
    [shown] = haricot.json("schedule", "show", name)
    assert (shown["name"], shown["tube"], shown["body"]) == (name, "true", body)


def test_list_and_show_tell_of_the_last_time_and_of_refusals(haricot, client):
    assert haricot("schedule", "list") == "No schedules.\n"
    client.expect("configure-tube feeds max-jobs=1", "CONFIGURED")
    haricot("schedule", "add", "leap", "reports", "\x1b[2J", *LEAP_DAY)
    haricot("schedule", "add", "poll", "feeds", "poll", "--every", "100ms")
    wait_until(lambda: haricot.json("schedule", "list", "feeds")[0]["refused"], "a refusal")
    assert haricot("schedule", "pause", "poll") == "Schedule poll is paused.\n"

    headings, *rows = haricot.rows("schedule", "list")
    leap, poll = (dict(zip(headings, row)) for row in rows)
    assert (leap["TIMES"], leap["LAST"], leap["RUNS"]) == ("30 2 29 feb * (UTC)", "-", "0")
    assert re.match(r"\d{4}-02-2[89] ", leap["NEXT"])
    assert [poll[key] for key in ("TIMES", "RESULT", "NEXT", "RUNS")] == [
        "every 100ms", "refused: max-jobs", "paused", "1"]
    assert re.fullmatch(r"[1-9]\d* \(max-jobs\)", poll["REFUSED"])
    assert ["Paused", "yes"] in haricot.rows("schedule", "show", "poll")
    assert haricot("schedule", "show", "leap").endswith("Body (4 bytes)\n\\x1b[2J\n")
    assert "has no room" in haricot.error(1, "schedule", "run", "poll")


def test_a_pause_outlasts_a_deploy_until_it_is_resumed(haricot, client):
    haricot("schedule", "add", "poll", "feeds", "x", *LEAP_DAY)
    haricot("schedule", "pause", "poll")
    assert "It is paused until" in haricot("schedule", "add", "poll", "feeds", "x", "--every", 0.1)
    assert client.stats()["total-jobs"] == 0
    assert haricot.json("schedule", "resume", "poll")[0]["resumed"]
    wait_until(lambda: client.stats()["total-jobs"], "a job")
    assert haricot("schedule", "remove", "poll") == "Schedule poll is removed.\n"
    for action in ACTIONS[2:]:
        assert "there is no schedule poll; " in haricot.error(1, "schedule", action, "poll")


@pytest.mark.parametrize("words, advice", [
    (["--cron", "61 * * * *"], "the minute field has '61'"),
    (["--cron", "0 0 30 feb *"], "the day-of-month field"),
    (["--cron", "* * * *"], "has five fields"),
    (["--cron", ""], "--cron: '' is not a cron expression"),
    ([], "either --cron or --every"),
    (["--cron", "@daily", "--every", "1h"], "either --cron or --every"),
    (["--every", "0"], "100ms or more"),
    (["--every", "1h", "--tz", "UTC"], "--tz goes with --cron"),
    (["--every", "1h", "--missed", "all"], "once or skip"),
    (["--every", "1h", "--group", "a b"], "is no group's name"),
    (["--every", "1h", "--lines"], "see `haricot schedule add --help`"),
])
def test_a_bad_schedule_is_refused_without_a_server(command, tmp_path, words, advice):
    haricot = command(f"unix:{tmp_path}/none")
    assert advice in haricot.error(2, "schedule", "add", "s", "t", "x", *words)


def test_what_only_the_server_can_refuse(command, start):
    haricot = command(start("-z", 100_000))
    add = "schedule", "add", "s", "t", *LEAP_DAY
    assert "no time zone 'Paris'" in haricot.error(2, *add, "--tz", "Paris")
    assert "over the 65535 bytes that a schedule" in haricot.error(1, *add, input=b"x" * 65536)
    assert "over the 10 bytes" in command(start("-z", 10)).error(1, *add, input=b"x" * 11)
    assert haricot.json("schedule", "list") == []


def test_every_action_has_help_with_examples(command, tmp_path):
    haricot = command(f"unix:{tmp_path}/none")
    assert "`haricot schedule --help`" in haricot.error(2, "schedule")
    listing = haricot("schedule", "--help").split("Subcommands:")[1].split("Examples:")[0]
    assert re.findall(r"^  (\w+)", listing, re.MULTILINE) == ACTIONS
    for action in ACTIONS:
        assert f"Examples:\n  haricot schedule {action}" in haricot("help", "schedule", action)


def test_a_run_whose_reply_is_lost_is_not_repeated(haricot, command, daemon, client, cleanup):
    haricot("schedule", "add", "s", "t", "x", *LEAP_DAY)
    lossy = StandIn(lambda peer: relay(peer, daemon, cuts=lambda reply: b"INSERTED" in reply),
                    cleanup)
    nodes = command(f"{address_of(lossy)}+{address_of(daemon)}")
    assert "may or may not have been put" in nodes.error(5, "schedule", "run", "s")
    assert client.stats()["total-jobs"] == 1


def test_a_schedule_lives_on_the_server_of_its_tube(command, start):
    two = TwoServers(start)
    haricot, (here, there) = command(*two.daemons), two.tubes
    first, second = map(address_of, two.daemons)
    haricot("schedule", "add", "s", there, "x", *LEAP_DAY)
    assert [line["server"] for line in haricot.json("schedule", "list")] == [second]
    assert haricot.json("schedule", "run", "s")[0]["server"] == second
    assert f"`haricot -s {second} schedule remove s`" in haricot.error(
        1, "schedule", "add", "s", here, "x", *LEAP_DAY)

    haricot("-s", first, "schedule", "add", "s", here, "x", *LEAP_DAY)
    assert "is ambiguous" in haricot.error(1, "schedule", "remove", "s")
    two.daemons[0].stop()
    haricot.error(3, "schedule", "remove", "s")
    assert len(haricot.json("schedule", "list", status=3)) == 1


def test_an_older_server_has_none(command, daemon, client, beanstalkd, cleanup):
    beanstalkd.connect()
    client.put()
    for older in before_schedules(daemon, cleanup), beanstalkd:
        for words in (["add", "s", "t", "delete 1", *LEAP_DAY], ["list"],
                      *([action, "s"] for action in ACTIONS[2:])):
            said = command(older).error(4, "schedule", *words)
            assert re.search("needs (a newer )?Haricot", said)
    assert client.stats()["current-jobs-ready"] == 1
    assert command(daemon, beanstalkd)("schedule", "list") == "No schedules.\n"


def test_under_an_access_rule(command, start, tmp_path, cleanup):
    server = RuledServer(start, tmp_path, cleanup)
    operator, inspector = command(server.port("operate")), command(server.port("inspect"))
    command(server.port("admin"))("schedule", "add", "theirs", "bank", "x", *LEAP_DAY)
    operator("schedule", "add", "ours", "shop-a", "x", *LEAP_DAY)
    assert [line["name"] for line in inspector.json("schedule", "list")] == ["ours"]
    assert "there is no schedule" in operator.error(1, "schedule", "remove", "theirs")
    assert "`operate` on the tube of schedule ours" in inspector.error(1, "schedule", "run", "ours")
    assert "`operate` on bank" in operator.error(1, "schedule", "add", "s", "bank", "x", *LEAP_DAY)
