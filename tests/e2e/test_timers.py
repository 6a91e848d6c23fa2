"""Deadlines on the real clock: each fires unprompted, and none fires early."""

import contextlib
import time
from pathlib import Path

import pytest

from harness.programs import RELEASE


@contextlib.contextmanager
def lasting_at_least(seconds):
    begin = time.monotonic()
    yield
    # The daemon may keep its times in whole milliseconds.
    assert time.monotonic() - begin > seconds - 0.002


def test_an_earlier_deadline_overtakes_a_later_one(client):
    client.put(delay=600)
    with lasting_at_least(0.25):
        job = client.put_with(b"job", "delay=0.25")
        assert client.reserve().id == job


def test_a_reserve_times_out(client):
    with lasting_at_least(1):
        client.expect("reserve-with-timeout 1", "TIMED_OUT")


def test_a_pause_ends(client):
    job = client.put()
    with lasting_at_least(1):
        client.expect("pause-tube default 1", "PAUSED")
        assert client.reserve().id == job


def test_a_worker_is_warned_a_second_before_it_loses_its_job(daemon, client):
    job = client.put(ttr=2)
    with lasting_at_least(2):
        with lasting_at_least(1):
            client.reserve()
            client.expect("reserve", "DEADLINE_SOON")
        assert daemon.connect().reserve().id == job
    client.expect(f"delete {job}", "NOT_FOUND")
    assert client.stats_job(job)["timeouts"] == 1


def test_the_jobs_of_hundreds_of_silent_workers_all_come_back(daemon, client):
    for _ in range(300):
        daemon.connect().job(f"reserve-job {client.put(ttr=1)}")
    client.wait_for("stats", "current-jobs-ready", 300)
    assert client.stats()["job-timeouts"] == 300


@pytest.mark.parametrize("step", ["+1h", "-1h"])
def test_a_step_of_the_wall_clock_moves_no_deadline(start, tmp_path, step):
    libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    assert libraries, "libfaketime is not installed"
    offset = tmp_path / "offset"
    offset.write_text("+0")
    client = start(program=RELEASE, wrapper=[
        "env", f"LD_PRELOAD={libraries[0]}", f"FAKETIME_TIMESTAMP_FILE={offset}",
        "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"]).connect()
    held, delayed = client.put(ttr=600), client.put(delay=600)
    client.reserve()

    (tmp_path / "next").write_text(step)
    (tmp_path / "next").replace(offset)
    client.expect("reserve-with-timeout 1", "TIMED_OUT")
    for job in (held, delayed):
        assert 500 < client.stats_job(job)["time-left"] < 600
