"""The history gives way when live jobs need the memory or the disk."""

import itertools

import pytest

from harness.bulk import (assert_holds, delete_all, distinct_bodies, pipeline, put_all,
                          put_command)
from harness.finished import edit, fail_all, find_ids, finished_bodies
from harness.log_folder import disk_use
from harness.programs import RELEASE
from harness.small_disk import SmallDisk
from harness.usage import MIB, assert_idle
from harness.waiting import wait_until

ROOM = 4 * MIB
SIZE = 4000
SEGMENT = 64 * 1024


@pytest.fixture
def new_disk(tmp_path, cleanup):
    """Makes a folder on a disk of that size, whose syncs take no time."""
    numbers = itertools.count()

    def make(size):
        disk = SmallDisk(tmp_path / f"disk-{next(numbers)}", size)
        cleanup.callback(disk.close)
        return disk.folder

    return make


@pytest.fixture(params=["max-memory", "max-disk", "full-disk", "cluster-max-bytes"])
def start_limited(request, start, start_cluster, new_disk):
    """Each server that it starts has ROOM of its own."""
    def start_server(*flags):
        if request.param == "max-memory":
            return start("--max-memory", ROOM, *flags, program=RELEASE)
        if request.param == "cluster-max-bytes":
            return start_cluster("--cluster-max-bytes", ROOM, *flags, size=1).leader()
        if request.param == "max-disk":
            return start("-b", new_disk(4 * ROOM), "-s", SEGMENT, "--max-disk", ROOM, *flags)
        return start("-b", new_disk(ROOM), "-s", SEGMENT, *flags)

    return start_server


def fill(client):
    """Returns the bodies that were taken before the first refusal, by id."""
    jobs = {}
    for batch in itertools.count():
        bodies = distinct_bodies(10, SIZE, b"batch %d" % batch)
        replies = pipeline(client, map(put_command, bodies))
        jobs |= {int(reply.status.removeprefix("INSERTED ")): body
                 for reply, body in zip(replies, bodies) if reply.status != "OUT_OF_MEMORY"}
        if len(jobs) < 10 * (batch + 1):
            return jobs


def pass_through(client, total):
    """No put may be refused. Returns the last batch."""
    for _ in range(total // (20 * SIZE)):
        jobs = put_all(client, distinct_bodies(20, SIZE))
        fail_all(client, jobs)
    return jobs


def test_as_many_jobs_fit_as_without_a_history(start_limited):
    room_for = len(fill(start_limited().connect()))
    client = start_limited("--history", "1h").connect()
    last = pass_through(client, 2 * ROOM)
    assert finished_bodies(client, last) == last
    jobs = fill(client)
    assert len(jobs) > 0.95 * room_for
    assert_holds(client, jobs)

    fail_all(client, jobs, b"e" * 2000)
    wait_until(lambda: client.ask(*put_command(b"x" * SIZE)).startswith("INSERTED"), "room")
    assert len(fill(client)) > 0.9 * room_for


def test_a_history_that_outgrows_max_disk_stays_within_it_and_the_server_rests(start, new_disk):
    binlog = new_disk(4 * ROOM)
    daemon = start("-b", binlog, "-s", SEGMENT, "--max-disk", ROOM, "--history", "1h")
    client = daemon.connect()
    live = put_all(client, distinct_bodies(200, SIZE, b"live"))
    last = pass_through(client, 2 * ROOM)
    assert disk_use(binlog) <= ROOM
    daemon.stop()
    daemon.start()
    client = daemon.connect()
    assert finished_bodies(client, last) == last
    assert_holds(client, live)
    assert_idle(daemon)


def test_a_full_memory_drops_the_oldest_first_and_still_takes_repairs(start):
    client = start("--max-memory", ROOM, "--history", "1h", program=RELEASE).connect()
    old = put_all(client, distinct_bodies(300, SIZE))
    delete_all(client, old)
    assert client.stats()["history-jobs"] == len(old)
    put_all(client, distinct_bodies(700, SIZE))
    kept = find_ids(client, "* finished")
    assert 0 < len(kept) < len(old) and kept == [*reversed(old)][:len(kept)]

    job = max(fill(client))
    edit(client, job, b"mended")
    client.expect(f"set-job {job} pri=0", "UPDATED")
    client.expect(f"move-job {job} other", "MOVED")
    assert find_ids(client, "other ready contains=mended") == [job]


def test_a_bulk_rerun_keeps_to_max_tubes(start):
    client = start("--max-tubes", 2, "--history", "1h").connect()
    for tube in "abc":
        fail_all(client, [client.put_with(b"job", f"tube={tube}")])
    assert client.document("rerun-jobs *")["count"] == 1
    assert client.document("list-tubes") == ["default", "a"]
