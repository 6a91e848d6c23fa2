"""The memory of a backlog goes back to the system once the backlog has drained."""

import re
from pathlib import Path

import pytest

from harness.bulk import assert_holds, delete_all, put_all
from harness.programs import RELEASE
from harness.usage import MIB
from harness.waiting import wait_until

BACKLOG = [b"x" * 1000] * 100_000


def resident(daemon):
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+) kB", status)[1]) * 1024


def assert_gives_back(daemon, at_rest):
    wait_until(lambda: resident(daemon) < at_rest + 12 * MIB, "the memory to go back")


@pytest.mark.parametrize("origin", ["memory", "binlog", "replay"])
def test_after_all_jobs_but_the_last_are_deleted(start, binlog, origin):
    daemon = start(*([] if origin == "memory" else ["-b", binlog]), program=RELEASE)
    at_rest = resident(daemon)
    client = daemon.connect()
    *others, last = put_all(client, BACKLOG)
    if origin == "replay":
        client = daemon.crash_and_restart()
    assert resident(daemon) > 95 * MIB
    delete_all(client, others)
    assert_gives_back(daemon, at_rest)
    assert_holds(client, {last: BACKLOG[-1]})


def test_after_a_flush_that_leaves_jobs_all_over_the_heap(start):
    daemon = start(program=RELEASE)
    at_rest = resident(daemon)
    client = daemon.connect()
    for _ in range(100):
        put_all(client, BACKLOG[:1000])
        client.put(BACKLOG[0], delay=600)
    assert resident(daemon) > 95 * MIB
    client.expect("flush-tube default ready", "FLUSHED 100000")
    assert_gives_back(daemon, at_rest)
