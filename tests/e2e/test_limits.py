"""--max-memory, --max-connections and --max-tubes, at their edges and past them."""

import os
import re
import shlex
from pathlib import Path

import pytest

from harness.bulk import delete_all, pipeline, put_all, put_command
from harness.programs import RELEASE
from harness.usage import MIB, peak_resident
from harness.waiting import wait_until


def fill(client, command):
    """Puts until a put is refused, and returns the ids. `command` is given a new number."""
    ids = []
    while len(ids) < 500_000:
        replies = pipeline(client, map(command, range(len(ids), len(ids) + 500)))
        ids += [int(reply.status.split()[1]) for reply in replies if "INSERTED" in reply.status]
        if replies[-1].status == "OUT_OF_MEMORY":
            return ids
    pytest.fail("no put was refused")


def test_past_the_memory_limit_workers_go_on_and_puts_resume(start):
    daemon = start("--max-memory", "1M")
    producer, worker = daemon.connect(), daemon.connect()
    at_rest = worker.stats()["current-memory"]
    ids = fill(producer, lambda _: put_command(b"x" * 1000))
    stats = worker.stats()
    assert 0.9 * MIB < stats["current-memory"] <= stats["max-memory"] == MIB
    assert stats["total-refused-puts"] == stats["cmd-put"] - len(ids) > 0

    worker.expect("watch other", "WATCHING 2")
    worker.expect("configure-tube default max-attempts=9", "CONFIGURED")
    assert worker.fail(worker.reserve().id, b"e" * 16_000) == "RETRYING 0"
    delete_all(worker, ids)
    worker.expect("ignore other", "WATCHING 1")
    worker.expect("configure-tube default max-attempts=default", "CONFIGURED")
    assert producer.stats()["current-memory"] == at_rest
    assert producer.put(b"x" * 1000) == ids[-1] + 1
    assert daemon.log.count("--max-memory") == 1


@pytest.mark.parametrize("command", [
    lambda n: put_command(b"x" * 100),
    lambda n: put_command(b"x" * 30_000),
    lambda n: (f"put-with 1 key={n:0>200}", b"x"),
    lambda n: ("put-with 5000 state=buried error-bytes=4999", b"x" * 5000),
    lambda n: (f"put-with 1 tube=tube-{n}", b"x"),
], ids=["small", "large", "keys", "errors", "tubes"])
def test_resident_memory_stays_near_the_limit(start, command):
    daemon = start("--max-memory", "24M", program=RELEASE)
    before = peak_resident(daemon)
    fill(daemon.connect(), command)
    assert 0.75 < (peak_resident(daemon) - before) / (24 * MIB) < 1.15


def test_bodies_in_transit_count(start):
    daemon = start("--max-memory", "16M", "-z", "8M", program=RELEASE)
    before = peak_resident(daemon)
    producers = [daemon.connect() for _ in range(12)]
    for producer in producers:
        producer.write(b"put 0 0 60 %d\r\n" % (4 * MIB) + b"x" * (4 * MIB - 1))
    for producer in producers:
        producer.write(b"x\r\n")
    replies = [producer.read_status().split()[0] for producer in producers]
    assert set(replies) == {"INSERTED", "OUT_OF_MEMORY"}
    assert peak_resident(daemon) - before < 20 * MIB
    assert all(producer.is_served() for producer in producers)


def test_a_log_larger_than_the_limit_opens_and_drains(start, binlog):
    daemon = start("-b", binlog)
    jobs = put_all(daemon.connect(), [b"x" * 50_000] * 60)
    daemon.flags = ["-b", binlog, "--max-memory", "1M"]
    client = daemon.crash_and_restart()
    client.expect("put 0 0 60 1", "OUT_OF_MEMORY", b"x")
    for job in jobs:
        assert client.reserve() == (job, jobs[job])
        client.expect(f"delete {job}", "DELETED")
    assert client.put() == 61


def test_the_default_is_a_share_of_the_machine_or_of_a_cgroup_above(start):
    def default_within(cgroup_limit):
        """Covers the cgroup files, in a mount namespace of the daemon's own."""
        script = ("mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory && "
                  f"echo {shlex.quote(cgroup_limit)} | "
                  'tee memory.max memory/memory.limit_in_bytes >/dev/null && exec "$@"')
        daemon = start(program=RELEASE, wrapper=["unshare", "-rm", "sh", "-c", script, "sh"])
        return daemon.connect().stats()["max-memory"]

    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert re.search(r"^\d+:(memory)?:", Path("/proc/self/cgroup").read_text(), re.M)
    assert default_within("max") == machine * 3 // 4
    assert default_within(str(400 * MIB)) == 300 * MIB


def test_connections(start):
    daemon = start("--max-connections", 3)
    first, second, third = [daemon.connect() for _ in range(3)]
    assert third.is_served()
    assert [daemon.connect().read_to_end() for _ in range(20)] == [b""] * 20
    assert first.stats()["total-refused-connections"] == 20
    assert daemon.log.count("--max-connections") == 1
    second.close()
    wait_until(lambda: daemon.connect().is_served(), "a new connection to be served")


def test_tubes(start):
    daemon = start("--max-tubes", 3)
    client, other = daemon.connect(), daemon.connect()
    client.expect("use second", "USING second")
    client.expect("watch third", "WATCHING 2")
    for line in ("use fourth", "watch fourth", "configure-tube fourth max-jobs=1"):
        other.expect(line, "OUT_OF_MEMORY")
    other.expect("put-with 1 tube=fourth", "OUT_OF_MEMORY", b"x")
    other.expect("list-tube-used", "USING default")
    other.expect("watch second", "WATCHING 2")
    assert other.put_with(b"x", "tube=second") == 1
    assert [other.stats()[key] for key in ("current-tubes", "total-refused-tubes")] == [3, 4]
    assert daemon.log.count("--max-tubes") == 1

    client.expect("ignore third", "WATCHING 1")
    other.expect("use fourth", "USING fourth")


def test_a_log_with_more_tubes_than_the_limit_opens(start, binlog):
    daemon = start("-b", binlog)
    for tube in "abc":
        daemon.connect().put_with(b"x", f"tube={tube}")
    daemon.flags = ["-b", binlog, "--max-tubes", 1]
    client = daemon.crash_and_restart()
    client.expect("watch c", "WATCHING 2")
    assert client.reserve().id == 3
