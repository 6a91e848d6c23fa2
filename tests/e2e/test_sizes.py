"""No size of job or segment, and no change of either, costs a job."""

import random

from harness.bulk import assert_holds, delete_all, distinct_bodies, put_all
from harness.log_folder import disk_use, segments
from harness.usage import MIB
from harness.waiting import wait_until


def test_a_job_larger_than_a_segment_is_kept_moved_and_given_back(start, binlog_flags, binlog):
    daemon = start(*binlog_flags, "-s", 16384, "-z", MIB)
    client = daemon.connect()
    jobs = put_all(client, [b"before", random.Random(1).randbytes(300_000), b"after"])
    client = daemon.crash_and_restart()
    assert_holds(client, jobs)

    while client.stats()["binlog-records-migrated"] < 2 * len(jobs):
        delete_all(client, put_all(client, distinct_bodies(5, 20_000)))
    client = daemon.crash_and_restart()
    assert_holds(client, jobs)

    delete_all(client, jobs)
    wait_until(lambda: disk_use(binlog) <= 8 * 16384, "the log to shrink")


def test_bodies_of_every_length_around_a_segments(start, binlog):
    daemon = start("-b", binlog, "-s", 4096)
    generator = random.Random(2)
    jobs = put_all(daemon.connect(), [generator.randbytes(size) for size in range(3900, 4130)])
    assert_holds(daemon.crash_and_restart(), jobs)


def test_a_body_that_is_itself_a_binlog_stays_a_body(start, binlog):
    daemon = start("-b", binlog, "-s", 8192)
    client = daemon.connect()
    client.put(b"deleted")
    copy = segments(binlog)[0].read_bytes()
    client.expect("delete 1", "DELETED")
    jobs = put_all(client, [copy, copy, bytes(20_000)])
    assert_holds(daemon.crash_and_restart(), jobs)


def test_sizes_may_change_between_starts(start, binlog):
    jobs = {}
    for segment, limit in [(MIB, 200_000), (4096, 100), (65536, 70_000), (4096, 9000), (MIB, 20)]:
        daemon = start("-b", binlog, "-s", segment, "-z", limit)
        client = daemon.connect()
        assert_holds(client, jobs)
        added = put_all(client, distinct_bodies(9, limit))
        delete_all(client, [*added][2:])
        jobs |= dict([*added.items()][:2])
        daemon.kill()
    assert_holds(start("-b", binlog).connect(), jobs)


def test_a_smaller_segment_size_takes_over(start, binlog):
    daemon = start("-b", binlog, "-s", MIB)
    jobs = put_all(daemon.connect(), distinct_bodies(10, 1000))
    daemon.flags += ("-s", 65536)
    client = daemon.crash_and_restart()
    for _ in range(12):
        delete_all(client, put_all(client, distinct_bodies(10, 60_000)))
    wait_until(lambda: disk_use(binlog) < MIB, "the large segments to go")
    assert_holds(daemon.crash_and_restart(), jobs)
