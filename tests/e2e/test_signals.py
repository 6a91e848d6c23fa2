"""Stopping and draining by signal."""

import signal

import pytest

from harness.connection import frame

stop_signals = pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT],
                                       ids=lambda number: number.name)


@stop_signals
def test_a_stop_sends_the_replies_that_are_owed(start, binlog, stop):
    daemon = start("-b", binlog, "-f", 0)
    client = daemon.connect()
    client.write(frame("put 0 0 60 3", b"job") * 500)
    assert client.read_status() == "INSERTED 1"
    daemon.signal(stop)
    acknowledged = 1 + client.read_to_end().count(b"INSERTED")
    client.close()
    assert daemon.wait_for_exit() == 0

    daemon.start()
    assert daemon.connect().stats()["current-jobs-ready"] == acknowledged


def test_a_stop_finishes_a_reply_that_is_half_sent(start):
    body = b"x" * 20_000_000
    daemon = start("-z", len(body))
    client = daemon.connect()
    job = client.put(body)
    client.send(f"peek {job}")
    daemon.connect().wait_for("stats", "cmd-peek", 1)
    daemon.signal(signal.SIGTERM)
    assert len(client.read_job().body) == len(body)
    client.close()
    assert daemon.wait_for_exit() == 0


def test_no_client_can_hold_up_a_stop(daemon, client):
    job = client.put(b"x" * 60_000, delay=600)
    daemon.connect().send("reserve")
    daemon.connect().write(b"put 0 0 60 100\r\nhalf")
    never_reads = daemon.connect()
    never_reads.write(frame(f"peek {job}") * 1000)
    client.wait_for("stats", "current-waiting", 1)
    daemon.signal(signal.SIGTERM)
    assert daemon.wait_for_exit() == 0


@stop_signals
def test_a_stop_is_no_failed_attempt(start, binlog, stop):
    daemon = start("-b", binlog, "--tube", "default max-attempts=1")
    worker = daemon.connect()
    job = worker.put()
    worker.reserve()
    daemon.signal(stop)
    assert daemon.wait_for_exit() == 0

    daemon.start()
    stats = daemon.connect().stats_job(job)
    assert (stats["state"], stats["failure"]) == ("ready", "none")
    assert (stats["attempts"], stats["reserves"]) == (0, 1)


def test_sigusr1_refuses_puts_and_lets_workers_finish(daemon, client):
    job = client.put(b"last")
    daemon.signal(signal.SIGUSR1)
    client.wait_for("stats", "draining", True)
    daemon.wait_for_log("(?i)drain")
    client.expect("put 0 0 60 4", "DRAINING", b"late")
    assert client.reserve() == (job, b"last")
    client.expect(f"delete {job}", "DELETED")
    client.expect("drain off", "ACCEPTING")
    assert client.put() == job + 1
