"""On a file system that is really full, puts are refused and all else goes on."""

import itertools

import pytest

from harness.bulk import (assert_holds, bury_all, delete_all, distinct_bodies, expect_all,
                          job_count, pipeline, put_all, put_command)
from harness.programs import RELEASE
from harness.small_disk import SmallDisk
from harness.usage import MIB, assert_idle, peak_resident
from harness.waiting import wait_until

SEGMENT = 64 * 1024
MODES = {"never-sync": "-F", "timed-sync": "-f50", "always-sync": "-f0"}


@pytest.fixture
def disk(tmp_path, cleanup):
    small = SmallDisk(tmp_path / "disk", 4 * MIB)
    cleanup.callback(small.close)
    return small


@pytest.fixture(params=[(), ("--max-disk", "1G", "--max-memory", "1M")],
                ids=["in-memory", "max-disk"])
def start_on_disk(request, start, disk):
    return lambda *flags, **keywords: start("-b", disk.folder, "-s", SEGMENT, *request.param,
                                            *flags, **keywords)


def fill(client, size=4000, **options):
    """Puts until a whole batch is refused. Returns the bodies that were taken, by id."""
    jobs = {}
    for batch in itertools.count():
        bodies = distinct_bodies(50, size, b"batch %d" % batch)
        replies = pipeline(client, [put_command(body, **options) for body in bodies])
        taken = {int(reply.status.removeprefix("INSERTED ")): body
                 for reply, body in zip(replies, bodies) if reply.status != "OUT_OF_MEMORY"}
        if not taken:
            return jobs
        jobs |= taken


def drain(worker, jobs):
    lines = (line for job in jobs for line in ("reserve-with-timeout 0", f"delete {job}"))
    replies = expect_all(worker, lines, "RESERVED", "DELETED")
    assert [reply.data for reply in replies[::2]] == [*jobs.values()]
    assert job_count(worker) == 0


def wait_for_room(client, size=4000):
    wait_until(lambda: client.ask(*put_command(b"x" * size)).startswith("INSERTED"),
               "a put to be taken")


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_full_disk_refuses_puts_drains_and_takes_puts_again(start_on_disk, disk, mode):
    daemon = start_on_disk(mode)
    client = daemon.connect()
    jobs = fill(client)
    assert disk.free < SEGMENT
    assert len(jobs) * 4000 > 3 * MIB
    daemon.wait_for_log("(?i)disk.*full|no room|no space")
    assert len(daemon.log.splitlines()) < 10

    drain(client, jobs)
    wait_for_room(client)
    assert len(fill(client)) > 0.9 * len(jobs)


def test_a_refused_put_leaves_no_trace(start_on_disk):
    daemon = start_on_disk()
    client = daemon.connect()
    jobs = fill(client)
    before = client.stats()
    client.expect("put-with 9000 tube=new key=k", "OUT_OF_MEMORY", b"x" * 9000)
    after = client.stats()
    for key in ("total-jobs", "current-bytes", "current-tubes", "binlog-records-written"):
        assert after[key] == before[key], key
    assert [*jobs] == [*range(1, len(jobs) + 1)]
    assert_holds(client, jobs)

    delete_all(client, jobs)
    wait_for_room(client)
    assert client.put_with(b"retried", "tube=new key=k") == len(jobs) + 2
    assert job_count(daemon.crash_and_restart()) == 2


def test_refused_puts_take_no_memory_and_a_full_server_idles(start_on_disk):
    daemon = start_on_disk(program=RELEASE)
    client = daemon.connect()
    fill(client)
    before = peak_resident(daemon)
    expect_all(client, [put_command(b"x" * 60_000)] * 500, "OUT_OF_MEMORY")
    assert peak_resident(daemon) - before < 4 * MIB
    assert_idle(daemon)


@pytest.mark.parametrize("size", [20, 60_000])
def test_the_smallest_and_the_largest_jobs_can_be_drained_newest_first(start_on_disk, disk, size):
    disk.take_space(leave=MIB)
    client = start_on_disk().connect()
    jobs = fill(client, size)
    assert len(jobs) > 5
    # The oldest segment stays live to the last, which is the worst order for compaction.
    lines = (line for job in reversed(jobs) for line in (f"reserve-job {job}", f"delete {job}"))
    expect_all(client, lines, "RESERVED", "DELETED")
    wait_for_room(client, size)


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_workers_may_release_bury_and_kick_without_end(start_on_disk, disk, mode):
    disk.take_space(leave=MIB)
    daemon = start_on_disk(mode)
    client = daemon.connect()
    jobs = fill(client)
    disk.take_space()
    first_unwritten = client.stats()["binlog-current-index"] + 1
    while client.stats()["binlog-oldest-index"] < first_unwritten + 2 * MIB // SEGMENT:
        lines = (line for job in jobs for line in ("reserve", f"release {job} 0 600"))
        expect_all(client, lines, "RESERVED", "RELEASED")
        bury_all(client, jobs)
        client.expect(f"kick {len(jobs)}", f"KICKED {len(jobs)}")
    drain(daemon.crash_and_restart(), jobs)


def test_timeouts_and_lost_workers_strand_no_job(start_on_disk, disk):
    disk.take_space(leave=MIB)
    daemon = start_on_disk()
    client = daemon.connect()
    jobs = fill(client, 200, ttr=1)
    disk.take_space()
    for ending in ("timeout", "disconnect", "disconnect", "timeout"):
        worker = daemon.connect()
        expect_all(worker, (f"reserve-job {job}" for job in jobs), "RESERVED")
        if ending == "disconnect":
            worker.reset()
        client.wait_for("stats", "current-jobs-ready", len(jobs))
    assert client.stats()["job-timeouts"] >= 2 * len(jobs)
    assert_holds(daemon.crash_and_restart(), jobs)


def test_a_failure_is_taken_though_its_text_has_no_room(start_on_disk, disk):
    disk.take_space(leave=MIB)
    daemon = start_on_disk()
    client = daemon.connect()
    jobs = fill(client)
    for job in jobs:
        assert client.reserve().id == job
        assert client.fail(job, b"e" * 16_000) == "BURIED"
    client = daemon.crash_and_restart()
    assert_holds(client, jobs)
    client.expect("flush-tube default buried", f"FLUSHED {len(jobs)}")


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_the_server_restarts_on_a_disk_without_a_free_byte(start_on_disk, disk, ending):
    daemon = start_on_disk()
    jobs = fill(daemon.connect())
    for _ in range(3):
        getattr(daemon, ending)()
        disk.take_space()
        assert disk.free == 0
        daemon.start()
    client = daemon.connect()
    drain(client, jobs)
    wait_for_room(client)


def test_kills_in_the_midst_of_compacting_a_full_disk_do_not_wedge_it(start_on_disk, disk):
    disk.take_space(leave=MIB)
    daemon = start_on_disk()
    client = daemon.connect()
    jobs = fill(client)
    round_trip = b"".join(b"reserve-job %d\r\nrelease %d 0 0\r\n" % (job, job) for job in jobs)
    for kill in range(8):
        disk.take_space()
        moved = client.stats()["binlog-records-migrated"]
        while client.stats()["binlog-records-migrated"] <= moved + 10 * kill:
            bury_all(client, jobs)
        client.write(round_trip)
        daemon.kill()
        disk.take_space()
        daemon.start()
        client = daemon.connect()
        assert_holds(client, jobs)
    delete_all(client, jobs)
    wait_for_room(client)


def test_tube_flags_do_not_stop_a_start_on_a_full_disk(start_on_disk, disk):
    daemon = start_on_disk()
    client = daemon.connect()
    jobs = fill(client)
    tubes = (f"configure-tube {number:x>200} jitter=1" for number in range(1000))
    assert {reply.status for reply in pipeline(client, tubes)} == {"CONFIGURED", "OUT_OF_MEMORY"}
    disk.take_space()

    name = "m" * 200
    daemon.flags += ("--tube", f"{name} max-attempts=5 backoff=steps:1,2,3")
    client = daemon.crash_and_restart()
    assert client.stats_tube(name)["max-attempts"] == 5
    drain(client, jobs)


def test_puts_resume_when_another_file_gives_the_space_back(start_on_disk, disk):
    daemon = start_on_disk()
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(50, 4000))
    disk.take_space()
    jobs |= fill(client)
    assert len(jobs) * 4000 < MIB
    disk.give_space_back()
    wait_for_room(client)
    jobs[max(jobs) + 1] = b"x" * 4000
    jobs |= put_all(client, distinct_bodies(500, 4000))
    assert_holds(daemon.crash_and_restart(), jobs)


def test_workers_go_on_while_another_file_takes_every_byte_that_is_freed(start_on_disk, disk):
    client = start_on_disk().connect()
    jobs = [*fill(client)]
    while jobs:
        disk.take_space()
        batch, jobs = jobs[-20:], jobs[:-20]
        for _ in range(3):
            bury_all(client, batch)
        delete_all(client, batch)
    assert job_count(client) == 0


def test_a_job_larger_than_the_disk_is_refused_and_smaller_ones_are_not(start_on_disk):
    daemon = start_on_disk("-z", 8 * MIB, "--max-memory", "64M")
    client = daemon.connect()
    client.expect(f"put 0 0 60 {5 * MIB}", "OUT_OF_MEMORY", b"x" * (5 * MIB))
    jobs = put_all(client, distinct_bodies(100, 4000))
    assert_holds(daemon.crash_and_restart(), jobs)


@pytest.mark.parametrize("segment", [SEGMENT, 10 * MIB], ids=["small", "default"])
def test_a_small_disk_carries_many_times_its_size(start_on_disk, segment):
    daemon = start_on_disk("-s", segment)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(100, 10_000), delay=600)
    for _ in range(60):
        delete_all(client, put_all(client, distinct_bodies(10, 20_000)))
    assert_holds(daemon.crash_and_restart(), jobs)
