"""After a failed write or sync no reply leaves, the daemon exits, and no job is lost."""

import re
import resource

import pytest

from harness.bulk import bodies_of, distinct_bodies, put_command
from harness.connection import frame
from harness.programs import RELEASE

FAILURE = 1
FIRST_SEGMENT = "haricot.00000001"


@pytest.fixture
def start_failing(start, tmp_path):
    """Starts a daemon whose nth `call` fails. Later ones would work, so going on would show."""
    def start_daemon(flags, call, nth, error="EIO", path=None):
        wrapper = ["strace", "-D", "-f", "-s", "512", "-o", tmp_path / "trace",
                   "-e", f"inject={call}:error={error}:when={nth}", *(["-P", path] if path else [])]
        return start(*flags, program=RELEASE, wrapper=wrapper)

    return start_daemon


def ask_or_none(client, *command):
    """The status line, or None if the daemon goes away without a byte of it."""
    try:
        client.write(frame(*command))
        return client.socket.recv(100).decode().removesuffix("\r\n") or None
    except ConnectionError:
        return None


def put_until_it_ends(daemon, size=200):
    """Returns the acknowledged bodies by id, and the body that got no reply."""
    client, jobs = daemon.connect(), {}
    for body in distinct_bodies(5000, size):
        status = ask_or_none(client, *put_command(body))
        if status is None:
            return jobs, body
        jobs[int(status.removeprefix("INSERTED "))] = body
    pytest.fail("the daemon went on")


def assert_gave_up(daemon, cause):
    assert daemon.wait_for_exit() == FAILURE, daemon.log
    assert re.search(cause, daemon.log), daemon.log


@pytest.mark.parametrize("error, text", [("EIO", "Input/output error"), ("ENOSPC", "No space")])
def test_a_failed_write(start, start_failing, binlog_flags, binlog, error, text):
    daemon = start_failing([*binlog_flags, "-s", 65536], "pwrite64", 8, error,
                           binlog / FIRST_SEGMENT)
    jobs, _ = put_until_it_ends(daemon)
    assert_gave_up(daemon, f"write.*{FIRST_SEGMENT}.*{text}")
    assert 0 < len(jobs) < 8
    assert bodies_of(start(*binlog_flags).connect(), range(1, 20)) == jobs


def test_a_write_that_stops_half_way(start, binlog_flags):
    daemon = start(*binlog_flags, "-s", 1_000_000)
    jobs = {daemon.connect().put(b"first"): b"first"}
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (30_000, 30_000))
    jobs |= put_until_it_ends(daemon, size=4000)[0]
    assert_gave_up(daemon, "File too large")
    daemon.start()
    assert bodies_of(daemon.connect(), range(1, 20)) == jobs


@pytest.mark.parametrize("command", ["reserve", "delete 1", "kick 1", "pause-tube default 60"])
def test_no_change_is_acknowledged_whose_write_failed(start, binlog_flags, command):
    daemon = start(*binlog_flags, "-s", 1_000_000)
    client = daemon.connect()
    client.put(b"x" * 20_000)
    client.put(delay=600)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (10_000, 10_000))
    assert ask_or_none(client, command) is None
    assert_gave_up(daemon, "File too large")


def test_a_put_whose_sync_fails_is_not_acknowledged(start, start_failing, binlog, tmp_path):
    flags = ["-b", binlog, "-f0", "-s", 65536]
    daemon = start_failing(flags, "fdatasync", 6, path=binlog / FIRST_SEGMENT)
    jobs, unanswered = put_until_it_ends(daemon)
    assert_gave_up(daemon, f"sync.*{FIRST_SEGMENT}.*Input/output error")

    before, after = (tmp_path / "trace").read_text().split("(INJECTED)")
    assert unanswered.decode() in before
    assert "fdatasync(" not in after, "a second sync would report success for pages that are lost"
    assert jobs and bodies_of(start(*flags).connect(), jobs) == jobs


def test_a_failed_timed_sync_ends_an_idle_daemon(start, start_failing, binlog):
    # The first sync is that of the empty segment.
    daemon = start_failing(["-b", binlog], "fdatasync", 2, path=binlog / FIRST_SEGMENT)
    job = daemon.connect().put(b"written")
    assert_gave_up(daemon, "sync.*Input/output error")
    assert start("-b", binlog).connect().reserve() == (job, b"written")


@pytest.mark.parametrize("call", ["fallocate", "fdatasync", "fsync", "unlink,unlinkat"])
def test_a_failure_in_the_course_of_compaction(start, start_failing, binlog_flags, call):
    daemon = start_failing([*binlog_flags, "-s", 8192], call, 15)
    client = daemon.connect()
    kept, deleted = {}, []
    for number, body in enumerate(distinct_bodies(2000, 2000)):
        if (status := ask_or_none(client, *put_command(body))) is None:
            break
        job = int(status.removeprefix("INSERTED "))
        if number % 10 == 0:
            kept[job] = body
        elif ask_or_none(client, f"delete {job}") == "DELETED":
            deleted.append(job)
    assert_gave_up(daemon, "Input/output error")
    assert kept
    assert bodies_of(start(*binlog_flags).connect(), [*kept, *deleted]) == kept
