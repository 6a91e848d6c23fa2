"""A client that is gone is dropped, however it went. One that is only slow is not."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
import termios
import time
from pathlib import Path

import pytest

from harness.connection import Connection, frame
from harness.daemon import refused_start
from harness.ports import Ports
from harness.programs import SANITIZED
from harness.usage import MIB, assert_idle
from harness.waiting import PATIENCE, wait_until
from harness.web import read_response

SO_ATTACH_FILTER = 26
RETURN_CONSTANT = 0x06
QUICK = ("--keepalive", 1)
BIG = bytes(12 * MIB)
GET_BODY = b"GET /api/v1/jobs/1/body HTTP/1.0\r\n\r\n"
FILLER = frame("list-tube-used")


def vanish(client):
    """Its kernel drops all that comes, and so answers nothing, as if the machine were off."""
    client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    keep_nothing = ctypes.create_string_buffer(struct.pack("HBBI", RETURN_CONSTANT, 0, 0, 0))
    client.socket.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER,
                             struct.pack("HP", 1, ctypes.addressof(keep_nothing)))


def open_sockets(daemon):
    return len(os.listdir(f"/proc/{daemon.pid}/fd"))


def unsent(client):
    return struct.unpack("i", fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)))[0]


@pytest.fixture
def ports(start, certificates):
    return lambda kind, *flags: Ports(start, certificates, kind, *flags)


# Machines that vanish

def test_vanished_workers_are_dropped_and_their_jobs_come_back(ports):
    served = ports("tls", *QUICK)
    client = served.daemon.connect()
    workers = [served.daemon.connect(), served.connect(), served.daemon.connect(), served.connect()]
    for count, worker in enumerate(workers, 1):
        worker.send("reserve")
        client.wait_for("stats", "current-waiting", count)
        vanish(worker)
    # Two have a job on its way to them, which stops the kernel's probes. Two are quiet.
    client.put()
    client.put()
    assert client.stats()["current-jobs-reserved"] == 2
    client.wait_for("stats", "current-connections", 1)
    client.wait_for("stats", "current-jobs-ready", 2)


def test_an_inherited_socket_is_probed_too(spawn, cleanup):
    listening = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    client, quiet, dealt = [Connection(listening.getsockname()) for _ in range(3)]
    spawn(["sh", "-c", 'exec 3<&0 </dev/null; LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"', "sh",
           SANITIZED, "--keepalive", "1s"], stdin=listening, stderr=sys.stderr)
    dealt.send("reserve")
    client.wait_for("stats", "current-waiting", 1)
    assert quiet.is_served()
    vanish(quiet)
    vanish(dealt)
    client.put()
    client.wait_for("stats", "current-connections", 1)


def test_vanished_http_clients_are_dropped(ports):
    served = ports("https", *QUICK, "-z", len(BIG))
    served.daemon.connect().put(BIG)
    before = open_sockets(served.daemon)
    quiet, downloading = served.connect(), served.connect()
    downloading.write(GET_BODY)
    assert downloading.socket.recv(1) == b"H"
    vanish(quiet)
    vanish(downloading)
    wait_until(lambda: open_sockets(served.daemon) == before, "both to be dropped")


def test_live_clients_stay_however_long_they_wait_or_leave_replies_unread(start_web):
    web = start_web(*QUICK, "-z", len(BIG))
    waiter, reader = web.daemon.connect(), web.daemon.connect()
    job = reader.put(BIG, delay=600)
    waiter.send("reserve")
    reader.send(f"peek {job}")
    download = web.dial(GET_BODY)
    # By then the probes of a closed window are further apart than the silence that is allowed.
    time.sleep(6)
    assert reader.read_job().body == read_response(download).body == BIG
    assert reader.put() == waiter.read_job().id


def probe_timer(client):
    """In how many seconds the daemon's end of the connection will be probed."""
    ends = "0100007F:%04X 0100007F:%04X " % (client.socket.getpeername()[1],
                                             client.socket.getsockname()[1])
    [line] = [line for line in Path("/proc/net/tcp").read_text().splitlines() if ends in line][:1]
    kind, ticks = line.split()[5].split(":")
    return kind == "02" and int(ticks, 16) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("flags, seconds", [
    ([], 30), (["--keepalive", "90"], 90), (["--keepalive", "9h"], 9 * 3600),
    (["--keepalive", "0"], int(Path("/proc/sys/net/ipv4/tcp_keepalive_time").read_text())),
])
def test_when_the_first_probe_is_due(start, flags, seconds):
    client = start(*flags).connect()
    assert seconds - 20 < wait_until(lambda: probe_timer(client), "the timer") <= seconds


@pytest.mark.parametrize("value", ["500ms", "1.5", "32401", "-1", "never"])
def test_a_keepalive_that_the_kernel_cannot_take_is_refused(value):
    assert "whole seconds from 0 to 9h" in refused_start(f"--keepalive={value}")


# Waiters that close with more behind their reserve than the daemon reads

def waiting_worker(served, client):
    worker = served.connect()
    worker.send("reserve")
    client.wait_for("stats", "current-waiting", 1)
    return worker


def overflow(worker):
    """Sends more than the daemon keeps but no more than its kernel takes. Returns the count."""
    for _ in range(6):
        worker.write(FILLER * 1000)
        wait_until(lambda: unsent(worker) == 0, "the kernel to take it")
    return 6000


def flood(worker):
    """Sends until even the daemon's kernel takes no more, so that a close cannot get through."""
    worker.socket.settimeout(0.3)
    with pytest.raises(socket.timeout):
        for _ in range(1000):
            worker.write(frame("reserve") * 10_000)
    worker.socket.settimeout(PATIENCE)


@pytest.mark.parametrize("ending", ["close", "reset"])
@pytest.mark.parametrize("kind", ["queue", "tls"])
def test_a_close_behind_unread_input_is_noticed(ports, kind, ending):
    served = ports(kind)
    client = served.daemon.connect()
    worker = waiting_worker(served, client)
    overflow(worker)
    getattr(worker, ending)()
    client.wait_for("stats", "current-connections", 1)
    assert client.stats_job(client.put())["reserves"] == 0


@pytest.mark.parametrize("family", ["tcp", "unix"])
def test_a_half_close_behind_unread_input_still_gets_every_reply(start, tmp_path, family):
    daemon = start(*(["-l", f"unix:{tmp_path}/h.sock"] if family == "unix" else []))
    worker = daemon.connect()
    worker.send("reserve")
    daemon.connect().wait_for("stats", "current-waiting", 1)
    worker.write(FILLER * 100 + frame("reserve") + FILLER * 6000 + frame("put 0 0 60 1", b"x"))
    worker.half_close()
    using = b"USING default\r\n"
    assert worker.read_to_end() == (b"TIMED_OUT\r\n" + using * 100 + b"TIMED_OUT\r\n" +
                                    using * 6000 + b"INSERTED 1\r\n")


@pytest.mark.parametrize("kind", ["queue", "tls"])
def test_a_close_that_cannot_get_through_costs_no_job_an_attempt(ports, kind):
    served = ports(kind, "--tube", "default max-attempts=1")
    client, worker = served.daemon.connect(), served.connect()
    attempted = client.put()
    worker.reserve()
    worker.send("reserve")
    client.wait_for("stats", "current-waiting", 1)
    flood(worker)
    worker.close()
    assert_idle(served.daemon)
    assert client.stats()["current-waiting"] == 1

    client.write(frame("put 0 0 60 1", b"x") * 3)
    jobs = [int(client.read_status().split()[1]) for _ in range(3)]
    client.wait_for("stats", "current-connections", 1)
    client.wait_for("stats", "current-jobs-reserved", 0)
    assert [(job["state"], job["attempts"]) for job in map(client.stats_job, jobs)] == \
        [("ready", 0)] * 3
    assert client.stats_job(attempted)["state"] == "buried"


@pytest.mark.parametrize("kind", ["queue", "tls"])
def test_a_live_waiter_with_unread_input_gets_its_job_and_answers_for_it(ports, kind):
    served = ports(kind, "--tube", "default max-attempts=1")
    client = served.daemon.connect()
    worker = waiting_worker(served, client)
    count = overflow(worker)
    job = client.put()
    assert worker.read_job().id == job
    assert {worker.read_status() for _ in range(count)} == {"USING default"}
    assert worker.is_served()
    worker.reset()
    client.wait_for(f"stats-job {job}", "state", "buried")
