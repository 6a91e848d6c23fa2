"""Schedules over sockets. Most run under a wall clock that the test sets."""

import ctypes
import os
import re
from pathlib import Path

import pytest

from harness.bulk import delete_all, distinct_bodies, expect_all, put_all
from harness.handover import hand_over
from harness.log_folder import segments
from harness.rights import ADMIN, AT_SHOP, config, shop
from harness.schedules import add, cron, names, ready, show, wait_for
from harness.waiting import wait_until
from harness.wall_clock import WallClock, at_ms

HOURLY, YEARLY = cron("@hourly"), cron("@yearly")
EVERY_BYTE = bytes(range(256))
SYS_PIDFD_GETFD = 438


def on_the_day(time):
    """It is a Friday, and Paris has two more days of winter time."""
    return f"2030-03-29 {time}"


@pytest.fixture
def clock(tmp_path):
    return WallClock(tmp_path, on_the_day("11:30"))


@pytest.fixture
def timed(start, binlog, clock):
    return start("-b", binlog, **clock.keywords)


def step_to(clock, client, name, time):
    """Sets the clock to one of the schedule's times, and waits until that has come."""
    clock.set(on_the_day(time))
    return wait_for(client, name, "last-at-ms", at_ms(on_the_day(time)))


def counts(schedule):
    return schedule["runs"], schedule["skipped"], schedule["refused"]


# The commands

def test_add_shows_the_next_three_times_in_the_zone(timed):
    added = add(timed.connect(), "nightly", f"{cron(' 30  2 * * SAT,sun-mon ')} tz=europe/paris")
    assert (added["change"], added["cron"], added["tz"]) == (
        "added", "30 2 * * sat,sun-mon", "Europe/Paris")
    assert [each["at-ms"] for each in added["next"]] == [
        at_ms("2030-03-30 01:30"), at_ms("2030-03-31 01:00"), at_ms("2030-04-01 00:30")]
    assert added["next-at-ms"] == added["next"][0]["at-ms"]
    assert b"2030-03-31T03:00:00+02:00" in timed.connect().request("show-schedule nightly").data


def test_every_runs_at_multiples_of_its_time(timed):
    added = add(timed.connect(), "poll", "every=20m")
    assert [each["at-ms"] for each in added["next"]] == [
        at_ms(on_the_day(time)) for time in ("11:40", "12:00", "12:20")]


def test_a_job_has_the_schedules_body_and_options(client):
    add(client, "poll", "every=100ms tube=feeds pri=7 ttr=90 max-attempts=3 group=g", EVERY_BYTE)
    client.expect("watch feeds", "WATCHING 2")
    job = client.reserve()
    assert job.body == client.request("peek-schedule poll").data == EVERY_BYTE
    stats = client.stats_job(job.id)
    assert [stats[key] for key in ("tube", "pri", "ttr", "max-attempts", "group")] == [
        "feeds", 7, 90, 3, "g"]


@pytest.mark.parametrize("options, reply", [
    (cron("60 * * * *"), "REFUSED minute"),
    (cron("0 24 * * *"), "REFUSED hour"),
    (cron("0 0 30 feb *"), "REFUSED day-of-month"),
    (cron("0 0 1 13 *"), "REFUSED month"),
    (cron("0 0 * * 8"), "REFUSED day-of-week"),
    (cron("* * * *"), "REFUSED cron"),
    (cron("@reboot"), "REFUSED cron"),
    (f"{HOURLY} tz=Mars/Olympus", "REFUSED tz"),
    (f"{HOURLY} tz=localtime", "REFUSED tz"),
    (f"{HOURLY} every=5", "BAD_FORMAT"),
    ("every=5 tz=UTC", "BAD_FORMAT"),
    ("every=99ms", "BAD_FORMAT"),
    ("tube=mail", "BAD_FORMAT"),
])
def test_a_bad_definition_is_refused_and_the_old_one_stays(client, options, reply):
    add(client, "s", YEARLY)
    before = show(client, "s")
    client.expect(f"add-schedule s 3 {options}", reply, b"new")
    assert show(client, "s") == before


def test_adding_again_keeps_the_counts_and_the_pause(timed, clock):
    client = timed.connect()
    add(client, "s", HOURLY)
    step_to(clock, client, "s", "12:00")
    client.expect("pause-schedule s", "PAUSED")
    before = show(client, "s")
    assert add(client, "s", f"{cron('@HOURLY')} tz=utc missed=once") == before | {
        "change": "unchanged"}
    changed = add(client, "s", HOURLY, b"other")
    assert (changed["change"], changed["runs"], changed["paused"]) == ("changed", 1, True)


def test_a_change_does_not_repeat_the_time_that_has_just_come(timed, clock):
    client = timed.connect()
    add(client, "s", HOURLY)
    step_to(clock, client, "s", "12:00")
    assert add(client, "s", "every=1h")["next-at-ms"] == at_ms(on_the_day("13:00"))
    assert ready(client, "s") == 1


def test_times_during_a_pause_give_no_job_but_run_does(timed, clock):
    client = timed.connect()
    add(client, "s", f"{HOURLY} paused=true")
    clock.set(on_the_day("14:00"))
    assert show(client, "s")["next-at-ms"] == 0
    client.expect("run-schedule s", "INSERTED 1")
    client.expect("resume-schedule s", "RESUMED")
    assert step_to(clock, client, "s", "15:00")["last-job"] == ready(client, "s") == 2


def test_a_removed_schedule_leaves_its_jobs_and_stays_removed(timed, clock):
    client = timed.connect()
    add(client, "s", HOURLY)
    step_to(clock, client, "s", "12:00")
    client.expect("remove-schedule s", "DELETED")
    clock.set(on_the_day("13:00"))
    client = timed.crash_and_restart()
    for verb in ("show", "peek", "remove", "pause", "resume", "run"):
        client.expect(f"{verb}-schedule s", "NOT_FOUND")
    assert ready(client, "s") == 1


def test_the_list_comes_in_pages(client):
    made = [f"s{number:02}" for number in range(25)]
    for name in made:
        add(client, name, YEARLY)
    pages = [client.document("list-schedules limit=10")]
    while pages[-1]["next"]:
        pages.append(client.document(f"list-schedules limit=10 after={pages[-1]['next']}"))
    assert [len(page["schedules"]) for page in pages] == [10, 10, 5]
    assert sorted(each["name"] for page in pages for each in page["schedules"]) == made
    assert client.stats()["current-schedules"] == 25


# Times that give no job

def test_without_overlap_a_time_is_skipped_until_the_last_job_is_gone(timed, clock):
    client = timed.connect()
    add(client, "s", f"{HOURLY} overlap=false")
    job = step_to(clock, client, "s", "12:00")["last-job"]
    client.job(f"reserve-job {job}")
    assert step_to(clock, client, "s", "13:00")["last-result"] == "overlap"
    client.expect(f"bury {job} 0", "BURIED")
    client = timed.crash_and_restart()
    assert step_to(clock, client, "s", "14:00")["last-result"] == "overlap"
    client.expect(f"delete {job}", "DELETED")
    assert counts(step_to(clock, client, "s", "15:00")) == (2, 2, 0)
    assert ready(client, "s") == 1


def test_a_key_that_is_taken_gives_no_second_job(timed, clock):
    client = timed.connect()
    add(client, "s", f"{HOURLY} key=k")
    step_to(clock, client, "s", "12:00")
    assert step_to(clock, client, "s", "13:00")["last-result"] == "duplicate"
    assert ready(client, "s") == 1


@pytest.mark.parametrize("cause, obstacle, remedy", [
    ("max-jobs", "configure-tube feeds max-jobs=0", "configure-tube feeds max-jobs=9"),
    ("draining", "drain on", "drain off")])
def test_a_refused_put_is_counted_logged_and_shown(timed, clock, cause, obstacle, remedy):
    client = timed.connect()
    add(client, "poll", f"{HOURLY} tube=feeds")
    client.ask(obstacle)
    refused = step_to(clock, client, "poll", "12:00")
    assert (refused["last-result"], refused["refusal"]) == ("refused", cause)
    assert client.stats()["total-schedule-refusals"] == 1
    timed.wait_for_log(f"schedule poll.*{cause}")
    client.ask(remedy)
    client = timed.crash_and_restart()
    assert counts(step_to(clock, client, "poll", "13:00")) == (1, 0, 1)
    assert ready(client, "feeds") == 1


# Steps of the wall clock

def test_a_step_back_repeats_no_time(timed, clock):
    client = timed.connect()
    add(client, "s", HOURLY)
    step_to(clock, client, "s", "12:00")
    for time in ("10:59", "11:00", "12:00"):
        clock.set(on_the_day(time))
        assert show(client, "s")["next-at-ms"] == at_ms(on_the_day("13:00"))
        client = timed.crash_and_restart()
    assert step_to(clock, client, "s", "13:00")["runs"] == ready(client, "s") == 2


def test_the_times_that_a_step_passes_over_are_missed(timed, clock):
    client = timed.connect()
    add(client, "once", HOURLY)
    add(client, "skip", f"{HOURLY} missed=skip")
    clock.set(on_the_day("17:30"))
    for name in ("once", "skip"):
        wait_for(client, name, "next-at-ms", at_ms(on_the_day("18:00")))
    assert (ready(client, "once"), ready(client, "skip")) == (1, 0)


def timer_that_a_step_cancels(pid):
    """The descriptor of the timerfd on CLOCK_REALTIME with ABSTIME and CANCEL_ON_SET."""
    [number] = [int(info.name) for info in Path(f"/proc/{pid}/fdinfo").iterdir()
                if re.search(r"(?s)clockid: 0\n.*settime flags: 03\n", info.read_text())]
    return number


def make_readable(pid, number):
    """Has the daemon's timer expire, which wakes it as the kernel would at a real step."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open(os.pidfd_open(pid)) as process:
        copy = libc.syscall(SYS_PIDFD_GETFD, process.fileno(), number, 0)
    assert copy >= 0, os.strerror(ctypes.get_errno())
    with open(copy):
        assert libc.timerfd_settime(copy, 0, (ctypes.c_long * 4)(0, 0, 0, 1), None) == 0


def test_a_step_wakes_an_idle_server(start, clock):
    """libfaketime does not tell the kernel of its steps, so the test stands in for that."""
    daemon = start(**clock.keywords)
    worker = daemon.connect()
    add(worker, "s", f"{HOURLY} tube=default")
    for job, time in enumerate(["12:00", "13:00"], 1):
        worker.send("reserve")
        daemon.connect().wait_for("stats", "current-waiting", 1)
        clock.set(on_the_day(time))
        make_readable(daemon.pid, timer_that_a_step_cancels(daemon.pid))
        assert worker.read_job().id == job
        worker.expect(f"delete {job}", "DELETED")


# Exactly one job for each time

@pytest.mark.parametrize("missed, jobs, result", [("once", 1, "put"), ("skip", 0, "missed")])
def test_the_times_while_it_was_down_give_one_job_or_none(timed, clock, missed, jobs, result):
    add(timed.connect(), "s", f"{HOURLY} missed={missed}")
    timed.kill()
    clock.set(on_the_day("17:00:05"))
    timed.start()
    shown = wait_for(timed.connect(), "s", "next-at-ms", at_ms(on_the_day("18:00")))
    assert shown["last-result"] == result
    client = timed.crash_and_restart()
    assert ready(client, "s") == jobs
    assert step_to(clock, client, "s", "18:00")["runs"] == ready(client, "s") == jobs + 1


def test_a_kill_as_a_time_comes_neither_loses_nor_repeats_it(timed, clock):
    """The kills fall before, among and after the puts of 200 schedules."""
    client = timed.connect()
    made = [f"s{number}" for number in range(200)]
    expect_all(client, [(f"add-schedule {name} 1 {HOURLY} tube=jobs", b"x") for name in made], "OK")
    for runs, hour in enumerate(range(12, 22), 1):
        clock.set(on_the_day(f"{hour}:00"))
        for _ in range(runs % 3):
            client.stats()
        client.send("stats")
        client = timed.crash_and_restart()
        wait_until(lambda: ready(client, "jobs") >= runs * len(made), "the time to come")
    assert {counts(show(client, name)) for name in made} == {(10, 0, 0)}
    assert ready(client, "jobs") == 10 * len(made)


class Ticker:
    """A schedule that runs ten times a second, by the real clock."""

    def __init__(self, client):
        self.first = add(client, "s", "every=100ms missed=skip")["next-at-ms"]

    def go_on(self, client):
        wait_for(client, "s", "runs", show(client, "s")["runs"] + 3)

    def assert_one_job_for_each_time(self, client):
        self.go_on(client)
        client.expect("pause-schedule s", "PAUSED")
        shown = show(client, "s")
        times = (shown["last-at-ms"] - self.first) // 100 + 1
        assert counts(shown) == (times, 0, 0)
        assert ready(client, "s") == times


@pytest.mark.parametrize("has_binlog", [False, True], ids=["in-memory", "binlog"])
def test_each_time_gives_one_job_through_handovers(start, binlog, has_binlog):
    daemon = start(*(["-b", binlog] if has_binlog else []))
    client = daemon.connect()
    ticker = Ticker(client)
    for _ in range(3):
        ticker.go_on(client)
        hand_over(daemon)
    ticker.assert_one_job_for_each_time(client)


def test_each_time_gives_one_job_through_failovers(cluster):
    ticker = Ticker(cluster.leader().connect())
    for end_its_lead in (lambda node: node.connect().ask("step-down"), hand_over,
                         lambda node: node.kill()):
        ticker.go_on(cluster.leader().connect())
        end_its_lead(cluster.leader())
    ticker.assert_one_job_for_each_time(cluster.leader().connect())


def test_a_frozen_leader_adds_no_jobs_when_it_wakes(cluster):
    old = cluster.leader()
    ticker = Ticker(old.connect())
    ticker.go_on(old.connect())
    old.freeze()
    ticker.go_on(cluster.leader().connect())
    old.thaw()
    ticker.assert_one_job_for_each_time(cluster.leader().connect())


def test_the_times_while_a_whole_cluster_was_down_are_missed(start_cluster, clock):
    cluster = start_cluster(size=1, **clock.keywords)
    [node] = cluster.nodes
    add(node.connect(), "once", HOURLY)
    add(node.connect(), "skip", f"{HOURLY} missed=skip")
    node.stop()
    clock.set(on_the_day("17:00:05"))
    node.start()
    client = cluster.leader().connect()
    for name in ("once", "skip"):
        wait_for(client, name, "next-at-ms", at_ms(on_the_day("18:00")))
    assert (ready(client, "once"), ready(client, "skip")) == (1, 0)
    assert step_to(clock, client, "skip", "18:00")["runs"] == 1


# Storage

def add_one_of_each(client, clock):
    """Returns the schedules as they are shown, with their bodies."""
    add(client, "a", f"{HOURLY} tz=Asia/Tokyo overlap=false pri=3 lane=x%20y", EVERY_BYTE)
    add(client, "b", "every=1h missed=skip ttl=1d backoff=steps:1,2", b"")
    add(client, "c", f"{YEARLY} paused=true")
    step_to(clock, client, "a", "12:00")
    step_to(clock, client, "b", "12:00")
    return all_of(client)


def all_of(client):
    return {name: (show(client, name), client.request(f"peek-schedule {name}").data)
            for name in names(client)}


def test_schedules_outlast_the_segment_that_they_were_written_to(start, binlog, clock):
    daemon = start("-b", binlog, "-s", 32 * 1024, **clock.keywords)
    client = daemon.connect()
    before, first = add_one_of_each(client, clock), segments(binlog)[0]

    def is_compacted():
        delete_all(client, put_all(client, distinct_bodies(20, 2000)))
        return not first.exists()

    wait_until(is_compacted, "the first segment to go")
    assert all_of(daemon.crash_and_restart()) == before


def test_a_restored_backup_goes_on_with_the_next_time(timed, start, clock, command, tmp_path):
    before = add_one_of_each(timed.connect(), clock)
    command(timed)("backup", tmp_path / "backup")
    other = start(**clock.keywords)
    command(other)("restore", tmp_path / "backup")
    client = other.connect()
    assert all_of(client) == before
    assert counts(step_to(clock, client, "a", "13:00")) == (1, 1, 0)
    assert step_to(clock, client, "b", "13:00")["runs"] == ready(client, "b") == 2


# Rights

def test_a_tenant_has_only_the_schedules_of_its_tubes(start, tmp_path):
    daemon = start(*config(tmp_path, shop("operate"), ADMIN))
    admin, tenant = daemon.connect(), daemon.connect(source=AT_SHOP)
    add(admin, "bank-report", YEARLY)
    before = show(admin, "bank-report")
    add(tenant, "shop-report", YEARLY)
    assert names(tenant) == ["shop-report"]
    for verb in ("show", "peek", "remove", "pause", "resume", "run"):
        tenant.expect(f"{verb}-schedule bank-report", "NOT_FOUND")
    for name, tube in [("new", "bank-report"), ("shop-report", "bank-report"),
                       ("bank-report", "shop-report")]:
        tenant.expect(f"add-schedule {name} 1 every=1 tube={tube}", "FORBIDDEN", b"x")
    assert show(admin, "bank-report") == before
    assert names(admin) == ["bank-report", "shop-report"]


def test_only_an_operator_changes_a_schedule(start, tmp_path):
    daemon = start(*config(tmp_path, shop("put", "work", "inspect"), ADMIN))
    add(daemon.connect(), "shop-report", YEARLY)
    tenant = daemon.connect(source=AT_SHOP)
    before = show(tenant, "shop-report")
    for verb in ("remove", "pause", "resume", "run"):
        tenant.expect(f"{verb}-schedule shop-report", "FORBIDDEN")
    tenant.expect("add-schedule new 1 every=1 tube=shop-report", "FORBIDDEN", b"x")
    assert show(tenant, "shop-report") == before
