"""A connection that has sent many commands is waited for in a cheaper way, which misses nothing."""

import signal

import pytest

from harness.connection import frame
from harness.programs import RELEASE
from harness.syscalls import Trace
from harness.waiting import wait_until

USING = b"USING default\r\n"


def busy_connection(daemon):
    connection = daemon.connect()
    for _ in range(20):
        assert connection.is_served()
    return connection


@pytest.fixture(params=["tcp", "unix"])
def listening(request, start, tmp_path):
    return start(*(["-l", f"unix:{tmp_path}/h.sock"] if request.param == "unix" else []))


@pytest.fixture
def at_once(listening):
    """Does some steps while the daemon is stopped, so that all they send is one event to it."""
    def do(*steps):
        listening.signal(signal.SIGSTOP)
        try:
            with open(f"/proc/{listening.pid}/stat") as stat:
                wait_until(lambda: stat.seek(0) or ") T " in stat.read(), "the stop")
            for step in steps:
                step()
        finally:
            listening.signal(signal.SIGCONT)
    return do


def test_a_command_costs_one_read_and_no_epoll_ctl(start, tmp_path):
    trace = Trace(tmp_path / "trace", ["epoll_ctl", "recvfrom", "sendto"])
    client = busy_connection(start(program=RELEASE, wrapper=trace.wrapper))

    def mark(name):
        client.expect(f"use {name}", f"USING {name}")
        return wait_until(lambda: [place for place, call in enumerate(trace.calls())
                                   if f"USING {name}" in call], "the trace")[0]

    first = mark("first")
    for _ in range(50):
        client.put()
    last = mark("last")
    calls = [call.partition("(")[0] for call in trace.calls()[first:last]]
    assert calls == ["sendto", "recvfrom"] * 51


def test_a_half_close_that_comes_with_the_last_command_is_noticed(listening, at_once):
    client = busy_connection(listening)
    at_once(lambda: client.write(frame("list-tube-used") + frame("reserve")), client.half_close)
    assert client.read_to_end() == USING + b"TIMED_OUT\r\n"


@pytest.mark.parametrize("last", [b"", b"put 0 0 60 5\r\nab", b"reserve\r\n"],
                         ids=["nothing", "half a put", "reserve"])
@pytest.mark.parametrize("ending", ["close", "reset"])
def test_a_worker_that_leaves_with_its_last_input_gives_its_job_back(
        listening, at_once, last, ending):
    client, worker = listening.connect(), busy_connection(listening)
    job = client.put()
    worker.reserve()
    at_once(lambda: worker.write(last), getattr(worker, ending))
    client.wait_for("stats", "current-connections", 1)
    assert client.stats_job(job)["state"] == "ready"


def test_input_that_comes_during_a_reserve_is_run_after_it(listening):
    client, worker = listening.connect(), busy_connection(listening)
    worker.send("reserve")
    client.wait_for("stats", "current-waiting", 1)
    worker.send("list-tube-used")
    job = client.put()
    assert (worker.read_job().id, worker.read_status()) == (job, "USING default")
