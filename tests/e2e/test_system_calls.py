"""Promises that show only in system calls: syncs, socket options and whole status lines."""

import re
import socket
import ssl

import pytest

from harness.ports import Ports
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


def quick_acks(trace):
    return sum("TCP_QUICKACK" in call for call in trace.calls())


@pytest.mark.parametrize("kind", ["queue", "tls", "http", "https"])
def test_only_part_of_a_request_is_acknowledged_by_a_call(start, certificates, trace, kind):
    ports = Ports(start, certificates, kind, program=RELEASE, wrapper=trace.wrapper)
    head = b"POST /api/v1/tubes/t/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5\r\n\r\n" \
        if ports.is_http else b"put 0 0 60 3\r\n"
    client = ports.connect()

    def put(*pieces):
        for piece in pieces[:-1]:
            before = quick_acks(trace)
            client.write(piece)
            wait_until(lambda: quick_acks(trace) == before + 1, "the ACK")
        client.write(pieces[-1])
        assert client.socket.recv(4096).startswith((b"INSERTED", b"HTTP/1.1 201"))

    put(head + b"job\r\n")
    at_first = quick_acks(trace)
    for _ in range(5):
        put(head + b"job\r\n")
    put(head[:5], head[5:], b"job", b"\r\n")
    assert quick_acks(trace) == at_first + 3


def test_part_of_a_tls_record_is_acknowledged_at_once(start, certificates, trace, cleanup):
    ports = Ports(start, certificates, "tls", program=RELEASE, wrapper=trace.wrapper)
    peer = cleanup.enter_context(ports.dial())
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    received, to_send = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = ports.tls.wrap_bio(received, to_send, server_hostname="localhost")

    def finish(step):
        while True:
            try:
                return step()
            except ssl.SSLWantReadError:
                peer.sendall(to_send.read())
                received.write(peer.recv(65536))

    finish(tls.do_handshake)
    tls.write(b"use a\r\n")
    assert finish(tls.read) == b"USING a\r\n"
    before = quick_acks(trace)
    tls.write(b"use b\r\n")
    peer.sendall(to_send.read(5))
    wait_until(lambda: quick_acks(trace) == before + 1, "the ACK")
    assert finish(tls.read) == b"USING b\r\n"


def test_keepalive_costs_a_request_no_call_and_an_idle_connection_none(start, tmp_path):
    trace = Trace(tmp_path / "trace", ["getsockopt"])
    daemon = start("--keepalive", 1, program=RELEASE, wrapper=trace.wrapper)
    idle, busy = daemon.connect(), daemon.connect()
    assert idle.is_served()

    def checks():
        return re.findall(r"getsockopt\((\d+).*TCP_INFO", "\n".join(trace.calls()))

    idle_socket = wait_until(checks, "a check")[0]
    requests = 0
    while len(checks()) < 6:
        assert busy.is_served()
        requests += 1
    assert checks().count(idle_socket) <= 2 and requests > 6
