"""A bad client costs only itself: no job is lost or stranded, and the others are served."""

import random
import socket

import pytest

from harness.connection import frame
from harness.programs import RELEASE
from harness.usage import MIB, address_space, assert_idle, peak_resident


def assert_served(client):
    job = client.put(b"bystander")
    assert client.job(f"reserve-job {job}") == (job, b"bystander")
    client.expect(f"delete {job}", "DELETED")


def send_until_ignored(client, data):
    """Repeats `data` until the daemon stops reading or closes the connection."""
    client.socket.settimeout(0.5)
    with pytest.raises((socket.timeout, ConnectionError)):
        for _ in range(256 * MIB // len(data)):
            client.write(data)


def test_garbage_gets_an_error_for_each_line(daemon, client):
    garbage = random.Random(1).randbytes(200_000) + b"\r\n"
    vandal = daemon.connect()
    vandal.write(garbage)
    vandal.half_close()
    replies = vandal.read_to_end().splitlines()
    assert len(replies) == garbage.count(b"\n")
    assert set(replies) == {b"UNKNOWN_COMMAND", b"BAD_FORMAT"}
    assert_served(client)


def test_numbers_out_of_range_change_nothing(client):
    job = client.put()
    client.reserve()
    for line in [f"delete {2**64 + job}", f"release {job} {2**32} 0", f"release {job} 0 {2**32}",
                 f"bury {job} -1", f"pause-tube default {2**32}", f"kick {'9' * 100}",
                 f"reserve-with-timeout {2**64}", f"put 0 0 60 {2**64 + 1}", "put 0 0 60 -1"]:
        client.expect(line, "BAD_FORMAT")
    for line in [f"put {2**32} 0 60 1", f"put 0 {2**32} 60 1", f"put 0 0 {2**32} 1"]:
        client.expect(line, "BAD_FORMAT", b"x")
    assert client.stats_job(job)["state"] == "reserved"
    assert client.stats()["total-jobs"] == 1


def test_the_largest_numbers_do_not_wrap(start, binlog):
    largest = 2**32 - 1
    daemon = start("-b", binlog)
    job = daemon.connect().put(pri=largest, delay=largest, ttr=largest)
    stats = daemon.crash_and_restart().stats_job(job)
    assert (stats["pri"], stats["delay"], stats["ttr"]) == (largest, largest, largest)
    assert stats["time-left"] > largest - 100
    assert_idle(daemon)


@pytest.mark.parametrize("opening, error", [
    (b"use ", "BAD_FORMAT"), (b"put 0 0 60 %d\r\n" % (64 * MIB), "JOB_TOO_BIG"),
], ids=["line", "body"])
def test_endless_input_is_not_kept(start, opening, error):
    daemon = start(program=RELEASE)
    client, talker = daemon.connect(), daemon.connect()
    before = peak_resident(daemon)
    talker.write(opening + b"x" * (64 * MIB))
    assert_served(client)
    talker.expect("", error)
    assert_served(talker)
    assert peak_resident(daemon) - before < 8 * MIB


def test_a_body_without_its_crlf_makes_no_job(client):
    client.write(b"put 0 0 60 5\r\nhelloXY")
    assert client.read_status() == "EXPECTED_CRLF"
    assert client.stats()["total-jobs"] == 0
    assert_served(client)


def test_one_byte_at_a_time(daemon, client):
    dripper = daemon.connect()
    for byte in b"use slow\r\nput 0 0 60 4\r\na\r\nb\r\npeek-ready\r\n":
        dripper.write(bytes([byte]))
        # A round trip elsewhere lets the daemon read this byte by itself.
        client.expect("list-tube-used", "USING default")
    assert [dripper.read_status(), dripper.read_status()] == ["USING slow", "INSERTED 1"]
    assert dripper.read_job() == (1, b"a\r\nb")


@pytest.mark.parametrize("command", ["peek 1", "stats", "reserve"])
def test_a_client_that_never_reads_is_not_read_from(start, command):
    daemon = start(program=RELEASE)
    client, deaf = daemon.connect(), daemon.connect()
    job = deaf.put(b"x" * 60_000)
    deaf.reserve()
    deaf.expect("watch empty", "WATCHING 2")
    deaf.expect("ignore default", "WATCHING 1")
    before = peak_resident(daemon)

    send_until_ignored(deaf, frame(command) * 10_000)
    assert_served(client)
    assert_idle(daemon)
    assert peak_resident(daemon) - before < 8 * MIB
    deaf.reset()
    assert client.reserve().id == job


def test_a_client_that_reads_late_misses_nothing(daemon, client):
    body = random.Random(1).randbytes(60_000)
    job = client.put(body)
    late = daemon.connect()
    late.write(frame(f"peek {job}") * 500)
    assert_served(client)
    assert sum(late.read_job() == (job, body) for _ in range(500)) == 500


@pytest.mark.parametrize("ending", ["reset", "close"])
def test_leaving_in_mid_body_makes_no_job(daemon, client, ending):
    producer = daemon.connect()
    producer.write(b"use mine\r\nput 0 0 60 60000\r\n" + b"x" * 30_000)
    assert producer.read_status() == "USING mine"
    getattr(producer, ending)()
    client.wait_for("stats", "current-connections", 1)
    assert client.stats()["total-jobs"] == 0
    assert client.document("list-tubes") == ["default"]


@pytest.mark.parametrize("ending", ["reset", "close"])
@pytest.mark.parametrize("behind", [b"", b"list-tubes\r\n"], ids=["alone", "pipelined"])
def test_leaving_during_a_blocked_reserve_strands_no_job(daemon, client, ending, behind):
    worker = daemon.connect()
    worker.send("reserve")
    client.wait_for("stats", "current-waiting", 1)
    worker.write(behind)
    getattr(worker, ending)()
    client.wait_for("stats", "current-connections", 1)
    stats = client.stats_job(client.put())
    assert (stats["state"], stats["reserves"]) == ("ready", 0)


def test_a_reset_in_mid_delivery_strands_no_job(start):
    body = b"x" * (20 * MIB)
    daemon = start("-z", len(body))
    client, worker = daemon.connect(), daemon.connect()
    job = client.put(body)
    worker.send("reserve")
    client.wait_for(f"stats-job {job}", "state", "reserved")
    worker.reset()
    assert client.reserve().id == job


def test_memory_follows_the_bytes_received_not_those_announced(start):
    daemon = start("-z", 10 * MIB, program=RELEASE)
    client = daemon.connect()
    before = address_space(daemon)
    for _ in range(2000):
        boaster = daemon.connect()
        boaster.write(b"list-tube-used\r\nput 0 0 60 %d\r\nx" % (10 * MIB))
        boaster.read_status()
    assert_served(client)
    assert address_space(daemon) - before < 64 * MIB
    assert_idle(daemon)
