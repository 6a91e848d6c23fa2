"""Patterns, lanes and places in line outlast whatever happens to one server."""

import itertools

import pytest

from harness.bulk import bodies_of, delete_all, distinct_bodies, put_command
from harness.finished import compact_all, take
from harness.handover import hand_over
from harness.small_disk import SmallDisk
from harness.turns import (Tenants, configure, fill, held_back, hold_all, lanes, next_job, patterns,
                           put_lanes, put_many, tenant_body, waiting, watching, work_off)
from harness.usage import MIB

SEGMENT = 32 * 1024


@pytest.fixture
def daemon(start, binlog):
    return start("-b", binlog, "-s", SEGMENT, "--history", "1h")


def restart(daemon):
    daemon.stop()
    daemon.start()


def crash(daemon):
    daemon.crash_and_restart()


def compact_and_crash(daemon):
    for _ in range(2):
        compact_all(daemon.connect())
        crash(daemon)


def fill_up(client, size=4000):
    """Returns the ids of the jobs that were taken before the first refusal."""
    replies = (client.ask(*put_command(b"x" * size)) for _ in itertools.count())
    return [reply.removeprefix("INSERTED ")
            for reply in itertools.takewhile("OUT_OF_MEMORY".__ne__, replies)]


@pytest.mark.parametrize("interrupt", [restart, crash, compact_and_crash, hand_over])
def test_all_is_kept(daemon, client, interrupt):
    tenants = Tenants(client)
    interrupt(daemon)
    tenants.check(daemon)
    tenants.check_history(daemon.connect())


def test_a_handover_needs_no_binlog(start):
    daemon = start("--history", "1h")
    tenants = Tenants(daemon.connect())
    hand_over(daemon)
    tenants.check(daemon)
    tenants.check_history(daemon.connect())


def test_a_backup_has_it_all(daemon, client, start, command, tmp_path):
    tenants = Tenants(client)
    command(daemon)("backup", "file")
    (tmp_path / "other").mkdir()
    other = start("-b", tmp_path / "other", "--tube", "* max-bytes=1")
    command(other)("restore", "file")
    configure(other.connect(), "* max-bytes=default")
    other.flags = ["-b", tmp_path / "other"]
    crash(other)
    tenants.check(other)


def test_bodies_that_are_only_on_disk_keep_their_lanes(start, binlog):
    daemon = start("-b", binlog, "--max-disk", "1G", "--max-memory", "1M", "--history", "1h")
    client = daemon.connect()
    tenants = Tenants(client)
    configure(client, "default lane-by=/tenant_id")
    bodies = [tenant_body(tenant, 4000) for tenant in "ab" for _ in range(300)]
    jobs = put_many(client, "default", bodies)
    assert client.stats()["current-bytes-on-disk"] > MIB
    client = daemon.crash_and_restart()
    assert bodies_of(client, jobs) == dict(zip(jobs, bodies))
    assert work_off(client) == [job for pair in zip(jobs[:300], jobs[300:]) for job in pair]
    tenants.check(daemon)


def test_workers_go_on_in_order_on_a_full_disk(start, cleanup, tmp_path):
    disk = SmallDisk(tmp_path / "disk", 2 * MIB)
    cleanup.callback(disk.close)
    daemon = start("-b", disk.folder, "-s", SEGMENT)
    client = daemon.connect()
    tenants = Tenants(client)
    configure(client, "kicked ordered=true")
    buried = put_many(client, "kicked", distinct_bodies(300, 10), "state=buried lane=" + "l" * 200)
    ready = put_many(client, "kicked", [b"job"], "lane=" + "l" * 200)
    disk.take_space()
    filler = fill_up(client) + fill_up(client, 10)
    client.expect("put-with 4000 tube=t-shop lane=new", "OUT_OF_MEMORY", b"x" * 4000)
    assert "new" not in lanes(client, "t-shop")
    client.expect("kick-tube kicked buried", "KICKED 300")
    client = daemon.crash_and_restart()
    assert work_off(watching(daemon, "kicked")) == ready + buried
    delete_all(client, filler)
    disk.give_space_back()
    crash(daemon)
    tenants.check(daemon)


@pytest.mark.parametrize("interrupt", [restart, crash, compact_and_crash])
def test_a_job_that_a_restart_frees_is_still_first(daemon, client, interrupt):
    configure(client, "t ordered=true")
    put_lanes(client, "aa", tube="t")
    client.expect(f"bury {take(client, 1)} 9999", "BURIED")
    client.expect("kick-job 1", "KICKED")
    last, = put_lanes(client, "a", "pri=0", tube="t")
    client.expect("delete 2", "DELETED")
    assert hold_all(watching(daemon, "t")) == [1]
    interrupt(daemon)
    assert work_off(watching(daemon, "t")) == [1, last]


@pytest.mark.parametrize("interrupt", [crash, compact_and_crash, hand_over])
def test_a_delay_that_has_ended_keeps_the_place_that_it_gave(daemon, client, interrupt):
    configure(client, "t ordered=true")
    client.expect("use t", "USING t")
    client.write(b"put-with 1 delay=0.1\r\na\r\nput-with 1\r\nb\r\n")
    assert (client.read_status(), client.read_status()) == ("INSERTED 1", "INSERTED 2")
    client.wait_for("stats-job 1", "state", "ready")
    last = client.put()
    interrupt(daemon)
    assert work_off(watching(daemon, "t")) == [2, 1, last]


def test_a_kicked_job_stays_ahead_of_those_put_after_a_restart(daemon, client):
    configure(client, "default ordered=true")
    put_lanes(client, "aaa", "state=buried")
    client.expect("kick 3", "KICKED 3")
    compact_and_crash(daemon)
    client = daemon.connect()
    last, = put_lanes(client, "a")
    assert work_off(client) == [1, 2, 3, last]


def test_a_pattern_that_was_cleared_stays_so(daemon, client):
    configure(client, "a* weight=2", "b* weight=2")
    compact_all(client)
    configure(client, "a* weight=default")
    assert patterns(daemon.crash_and_restart()) == {"b*": "weight=2"}


def test_a_handover_keeps_the_lanes_that_workers_hold_and_the_workers_that_wait(daemon, client):
    configure(client, "o ordered=true", "m lane-max-reserved=1", "r rate=1/h")
    for tube in "om":
        put_lanes(client, "aa", tube=tube)
    fill(client, r=3)
    holder = watching(daemon, "o", "m", "r")
    assert hold_all(holder) == [1, 3, 5]
    workers = [waiting(daemon, tube) for tube in "om"]
    hand_over(daemon)
    assert [held_back(client, tube) for tube in "om"] == ["ordered", "lane_max_reserved"]
    delete_all(holder, [1, 3])
    assert [worker.read_job().id for worker in workers] == [2, 4]
    assert next_job(holder) in (6, None) and next_job(holder) is None
