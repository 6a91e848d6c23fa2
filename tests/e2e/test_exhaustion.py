"""With no descriptors or no memory left, the daemon goes on serving those it can."""

import resource

import pytest

from harness.connection import frame
from harness.programs import RELEASE
from harness.usage import MIB, address_space, assert_idle
from harness.waiting import wait_until


def test_without_descriptors_those_connected_are_served(start, binlog):
    daemon = start("-b", binlog, "-s", 100_000, program=RELEASE,
                   wrapper=["prlimit", "--nofile=64"])
    client = daemon.connect()
    crowd = [daemon.connect() for _ in range(200)]
    assert 20 < sum(connection.is_served() for connection in crowd) < 64
    assert_idle(daemon)

    # These fill several segments, so the binlog needs descriptors too.
    jobs = [client.put(b"x" * 50_000) for _ in range(20)]
    assert client.stats()["binlog-current-index"] > 2
    assert client.reserve().id == jobs[0]
    daemon.wait_for_log("descriptors|open files")
    assert len(daemon.log.splitlines()) < 10

    for connection in crowd:
        connection.close()
    wait_until(lambda: daemon.connect().is_served(), "a new connection to be served")
    assert daemon.crash_and_restart().stats()["current-jobs-ready"] == len(jobs)


@pytest.fixture(params=["memory", "binlog"])
def cramped(request, start, binlog):
    """A daemon that can claim only 16 MiB more than it has at its start."""
    flags = ["-b", binlog, "-F"] if request.param == "binlog" else []
    # Otherwise glibc falls back on the 64 MiB that it set aside for the disk thread.
    daemon = start("-z", 2**30, *flags, program=RELEASE, wrapper=["env", "MALLOC_ARENA_MAX=1"])
    limit = address_space(daemon) + 16 * MIB
    resource.prlimit(daemon.pid, resource.RLIMIT_AS, (limit, limit))
    return daemon


def test_a_put_too_large_for_the_memory_left_is_refused(cramped):
    client = cramped.connect()
    job = client.put(b"before")
    client.expect(f"put 0 0 60 {48 * MIB}", "OUT_OF_MEMORY", b"x" * (48 * MIB))
    assert client.reserve() == (job, b"before")
    client.expect(f"delete {job}", "DELETED")
    assert client.put(b"after") == job + 1


def fill(client, body):
    """Puts until the daemon refuses, and returns how many jobs it took."""
    batch = 64
    taken = 0
    while taken * len(body) < 64 * MIB:
        client.write(frame(f"put 0 0 600 {len(body)}", body) * batch)
        replies = [client.read_status().split()[0] for _ in range(batch)]
        assert set(replies) <= {"INSERTED", "OUT_OF_MEMORY"}
        taken += replies.count("INSERTED")
        if "INSERTED" not in replies:
            return taken
    pytest.fail("the daemon never ran out of memory")


@pytest.mark.parametrize("size", [20, 200, 30_000])
def test_a_daemon_full_of_jobs_can_be_drained(cramped, size):
    producer, worker = cramped.connect(), cramped.connect()
    body = b"x" * size
    taken = fill(producer, body)
    assert taken * size > MIB
    assert producer.stats()["current-jobs-ready"] == taken

    for first in range(1, taken + 1, 16):
        jobs = range(first, min(first + 16, taken + 1))
        worker.write(b"".join(b"reserve\r\ndelete %d\r\n" % job for job in jobs))
        for job in jobs:
            assert (worker.read_job(), worker.read_status()) == ((job, body), "DELETED")
    assert producer.put(body) == taken + 1
    cramped.wait_for_log("(?i)out of memory")


def test_a_replayed_backlog_is_served_with_no_memory_left(start, binlog):
    daemon = start("-b", binlog, "-F", program=RELEASE, wrapper=["env", "MALLOC_ARENA_MAX=1"])
    count = 16_000
    producer = daemon.connect()
    producer.write(frame("put 0 0 600 1", b"x") * count)
    assert [producer.read_status() for _ in range(count)][-1] == f"INSERTED {count}"

    worker = daemon.crash_and_restart()
    limit = address_space(daemon)
    resource.prlimit(daemon.pid, resource.RLIMIT_AS, (limit, limit))
    # Each job that is held takes memory, and so many take more than the heap has to spare.
    worker.write(b"reserve\r\n" * count)
    assert [worker.read_job().id for _ in range(count)] == list(range(1, count + 1))
