"""Promises that show only in system calls: syncs, socket options and whole status lines."""

import re

import pytest

from harness.programs import RELEASE
from harness.syscalls import Trace
from harness.waiting import wait_until

WRITES = ["write", "writev", "pwrite64", "pwritev", "sendto", "sendmsg"]
SYNCS = ["fsync", "fdatasync"]


@pytest.fixture
def trace(tmp_path):
    return Trace(tmp_path / "trace", [*WRITES, *SYNCS, "setsockopt"])


@pytest.fixture
def start_traced(start, trace):
    return lambda *flags: start(*flags, program=RELEASE, wrapper=trace.wrapper)


def story_of(body, trace):
    """What happened to the first segment and to the client, from the writing of `body` on."""
    story = []
    for call in trace.calls():
        if "haricot.00000001" in call and body in call:
            story = ["written"]
        elif re.match(r"f(data)?sync\(.*haricot\.00000001", call):
            story.append("synced")
        elif reply := re.search(r"INSERTED|EXISTS", call):
            story.append(reply[0])
    return story


def test_always_sync_acknowledges_after_the_sync(start_traced, trace, binlog):
    start_traced("-b", binlog, "-f0").connect().put(b"needle")
    wait_until(lambda: "INSERTED" in story_of("needle", trace), "the trace")
    assert story_of("needle", trace)[:3] == ["written", "synced", "INSERTED"]


def test_exists_waits_for_the_sync_of_the_first_job(start_traced, trace, binlog):
    daemon = start_traced("-b", binlog, "-f0")
    producers = [daemon.connect(), daemon.connect()]
    for producer in producers:
        producer.send("put-with 6 key=k", b"needle")
    assert {producer.read_status() for producer in producers} == {"INSERTED 1", "EXISTS 1"}
    wait_until(lambda: "EXISTS" in story_of("needle", trace), "the trace")
    assert story_of("needle", trace)[:2] == ["written", "synced"]


def test_one_sync_covers_many_puts(start_traced, trace, binlog):
    daemon = start_traced("-b", binlog, "-f0")
    producers = [daemon.connect() for _ in range(20)]
    for producer in producers:
        producer.write(b"put 0 0 60 3\r\njob\r\n" * 20)
    for producer in producers * 20:
        assert producer.read_status().startswith("INSERTED")
    assert 0 < story_of("never written", trace).count("synced") <= len(producers)


def test_timed_sync_follows_a_put_after_which_nothing_comes(start_traced, trace, binlog):
    client = start_traced("-b", binlog).connect()
    for body in (b"hay", b"hay", b"needle"):
        client.put(body)
    wait_until(lambda: {"written", "synced"} <= set(story_of("needle", trace)), "a sync")
    assert story_of("needle", trace)[0] == "written"


def test_never_sync_writes_before_it_acknowledges_and_syncs_at_a_stop(start_traced, trace, binlog):
    daemon = start_traced("-b", binlog, "-F")
    daemon.connect().put(b"needle")
    wait_until(lambda: "INSERTED" in story_of("needle", trace), "the trace")
    assert story_of("needle", trace) == ["written", "INSERTED"]
    daemon.stop()
    wait_until(lambda: "synced" in story_of("needle", trace), "a sync")


def test_sockets_have_keepalive_and_no_nagle_delay(start_traced, trace):
    start_traced().connect().put()
    calls = "\n".join(trace.calls())
    assert "SO_KEEPALIVE, [1]" in calls
    assert "TCP_NODELAY, [1]" in calls


def test_a_status_line_goes_out_in_one_piece(start_traced, trace):
    client = start_traced().connect()
    client.put(b"x" * 60_000)
    client.reserve()
    client.expect("delete 1", "DELETED")
    calls = "\n".join(trace.calls())
    assert r"INSERTED 1\r\n" in calls
    assert r"RESERVED 1 60000\r\n" in calls
