"""HTTP while the disk stalls, and while the daemon stops."""

import re
import signal
import socket
from pathlib import Path

import pytest

from harness.bulk import expect_all, job_count
from harness.programs import RELEASE
from harness.stalls import Stall
from harness.usage import MIB
from harness.waiting import wait_until
from harness.web import read_response

SLOTS = 128


def request(line):
    return f"{line} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


PUT = request("POST /api/v1/tubes/t/jobs")


@pytest.fixture
def stalled(start_web, binlog, cleanup):
    """No change is acknowledged until `Stall.end`."""
    # The first sync is that of the empty segment.
    stall = Stall(binlog / "haricot.00000001", "fdatasync", 2)
    web = start_web("-b", binlog, "-f0", program=RELEASE, wrapper=stall.wrapper)
    cleanup.callback(stall.end, web.daemon.pid)
    return web


def fill_slots(web):
    peers = [web.dial(PUT) for _ in range(SLOTS)]
    web.daemon.connect().wait_for("stats", "total-jobs", SLOTS)
    return peers


def test_health_checks_are_answered_while_all_slots_wait_for_the_disk(stalled):
    waiting = fill_slots(stalled)
    checks = [stalled.dial(request(f"GET {path}")) for path in ["/healthz", "/readyz"] * 20]
    assert {read_response(check).status for check in checks} == {200}
    assert read_response(stalled.dial(PUT)).refusal == (503, "too_many_connections")
    Stall.end(stalled.daemon.pid)
    assert {read_response(peer).status for peer in waiting} == {201}


def test_abandoned_changes_give_up_their_slots(stalled):
    for peer in fill_slots(stalled):
        peer.close()
    assert stalled.get("/healthz").status == 200
    assert read_response(stalled.dial(request("GET /metrics"))).status == 200


def test_a_client_that_only_shuts_down_its_sending_side_is_answered(stalled):
    peer = stalled.dial(PUT + request("GET /healthz"))
    peer.shutdown(socket.SHUT_WR)
    stalled.daemon.connect().wait_for("stats", "total-jobs", 1)
    Stall.end(stalled.daemon.pid)
    assert re.findall(rb"HTTP/1.1 (\d+)", peer.makefile("rb").read()) == [b"201", b"200"]


def test_a_health_check_that_is_pushed_out_of_its_slot_is_still_answered(web, cleanup):
    for _ in range(SLOTS - 1):
        slow = cleanup.enter_context(web.dial(
            PUT[:-2] + b"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n"))
        assert slow.recv(100).startswith(b"HTTP/1.1 100")
    check, other = web.dial(), web.dial(request("GET /metrics"))
    assert read_response(other).status == 200
    check.sendall(request("GET /healthz"))
    assert read_response(check).status == 200


def test_a_stop_sends_the_answer_that_waits_for_a_sync(stalled):
    peer, partial = stalled.dial(PUT), stalled.dial(b"GET /")
    stalled.daemon.connect().wait_for("stats", "total-jobs", 1)
    assert stalled.get("/healthz").status == 200
    stalled.daemon.signal(signal.SIGTERM)
    assert read_response(partial).refusal == (503, "stopping")
    Stall.end(stalled.daemon.pid)
    response = read_response(peer)
    assert (response.status, response.headers["Connection"]) == (201, "close")
    assert stalled.daemon.wait_for_exit() == 0


def test_a_stop_finishes_a_response_that_is_half_sent(start_web):
    body = bytes(16 * MIB)
    web = start_web("-z", len(body))
    web.post("tubes/t/jobs", body)
    peer = web.dial(request("GET /api/v1/jobs/1/body"))
    assert peer.recv(1, socket.MSG_PEEK) == b"H"
    web.daemon.signal(signal.SIGTERM)
    web.daemon.wait_for_log("stopping")
    assert read_response(peer).body == body
    assert web.daemon.wait_for_exit() == 0


def stop_during(web, line):
    """The request and the signal reach the daemon in the same turn. Returns the response."""
    peer = web.dial(request("GET /healthz"))
    assert read_response(peer).status == 200
    web.daemon.signal(signal.SIGSTOP)
    stat = Path(f"/proc/{web.daemon.pid}/stat")
    wait_until(lambda: stat.read_text().rpartition(")")[2].split()[0] == "T", "it to freeze")
    peer.sendall(request(line))
    web.daemon.signal(signal.SIGTERM)
    web.daemon.signal(signal.SIGCONT)
    response = read_response(peer)
    assert web.daemon.wait_for_exit() == 0
    return response


def test_a_stop_finishes_a_page_of_many_turns(web):
    expect_all(web.daemon.connect(), [("put 0 0 60 1", b"x")] * 1000, "INSERTED")
    response = stop_during(web, "GET /api/v1/tubes/default/jobs?state=ready&limit=1000")
    assert (len(response.json["jobs"]), response.headers["Connection"]) == (1000, "close")


def test_a_stop_cuts_a_sweep_short_and_says_how_far_it_got(start_web, binlog):
    web = start_web("-b", binlog)
    expect_all(web.daemon.connect(), [("put 0 0 60 1", b"x")] * 5000, "INSERTED")
    response = stop_during(web, "POST /api/v1/tubes/default/flush?state=ready")
    assert response.refusal == (503, "stopping")
    flushed = int(re.search(r"after (\d+) jobs", response.json["error"]["message"])[1])
    web.daemon.start()
    assert 0 < job_count(web.daemon.connect()) == 5000 - flushed < 5000
