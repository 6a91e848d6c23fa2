"""rate and burst. A slow machine may deliver fewer, so only the upper bound is asserted."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bulk import pipeline
from harness.finished import finish_all, take
from harness.handover import hand_over
from harness.turns import (configure, fill, held_back, hold_all, next_job, put_lanes, turns,
                           waiting, watching, work_off)
from harness.usage import assert_idle


def test_a_rate_is_shown_in_one_form(client):
    for typed, shown in {"10/s": "10/s", "100/5m": "100/5m", "1/90": "1/90s", "100/60s": "100/m",
                         "3/0.25": "3/250ms", "1000000000/ms": "1000000000/ms",
                         "1/365d": "1/365d"}.items():
        configure(client, f"default rate={typed}")
        assert client.stats_tube("default")["rate"] == shown


@pytest.mark.parametrize("options, count", [
    ("rate=1/h", 1), ("rate=100/365d", 1), ("rate=1/h burst=3", 3), ("burst=3", 5),
    ("rate=1/365d burst=4294967295", 5), ("rate=1000000000/ms burst=4294967295", 5)])
def test_the_first_burst_comes_at_once(client, options, count):
    configure(client, f"default {options}")
    fill(client, default=5)
    assert len(work_off(client)) == count
    assert held_back(client) == ("rate" if count < 5 else None)


@pytest.mark.parametrize("burst", [1, 5])
def test_all_workers_together_keep_to_it_and_get_every_job(daemon, client, burst):
    def work(worker):
        times = []
        for _ in range(10):
            job = worker.reserve()
            times.append(time.monotonic())
            assert worker.stats_job(job.id)["attempts"] == 1
            worker.expect(f"delete {job.id}", "DELETED")
        return times

    began = time.monotonic()
    configure(client, f"api rate=50/s burst={burst}")
    fill(client, api=40)
    with ThreadPoolExecutor(4) as pool:
        times = sum(pool.map(work, [watching(daemon, "api") for _ in range(4)]), [])
    for count, moment in enumerate(sorted(times), 1):
        assert count <= burst + (moment - began) * 50


def test_an_idle_tube_saves_up_no_more_than_its_burst(client):
    configure(client, "default rate=20/s burst=3")
    fill(client, default=30)
    client.reserve()
    time.sleep(0.5)
    began = time.monotonic()
    replies = pipeline(client, ["reserve-with-timeout 0"] * 20)
    count = sum(reply.status != "TIMED_OUT" for reply in replies)
    assert 3 <= count <= 3 + (time.monotonic() - began) * 20


def test_a_worker_gets_other_tubes_jobs_even_of_a_lower_priority(daemon, client):
    configure(client, "A rate=1/h")
    for _ in range(2):
        client.put_with(b"A", "tube=A pri=0")
    fill(client, B=3)
    worker = watching(daemon, "A", "B")
    assert (turns(worker, 4), next_job(worker)) == ("ABBB", None)
    job = client.stats_job(2)
    assert (job["state"], job["reserves"], job["attempts"]) == ("ready", 0, 0)


def test_each_tube_of_a_pattern_has_its_own_and_all_its_lanes_share_it(daemon, client):
    configure(client, "* rate=1/h burst=2")
    for tube in "AB":
        put_lanes(client, "abc", tube=tube)
    assert hold_all(watching(daemon, "A", "B")) == [1, 2, 4, 5]


def test_a_second_delivery_of_a_job_counts_too(client):
    configure(client, "default rate=1/h burst=3")
    job = client.put()
    client.expect(f"release {client.reserve().id} 0 0", "RELEASED")
    client.expect(f"return {client.reserve().id}", "RETURNED")
    client.expect(f"force-release {client.reserve().id}", "RELEASED")
    assert (next_job(client), client.job("peek-ready").id) == (None, job)


def test_reserve_job_is_neither_held_nor_counted(client):
    configure(client, "default rate=1/h")
    fill(client, default=4)
    finish_all(client, [4])
    assert (hold_all(client), take(client, 3)) == ([1], 3)


def test_it_holds_when_the_tube_vanishes_between_jobs(client):
    configure(client, "api-* rate=1/h burst=2")
    delivered = []
    for _ in range(3):
        job = client.put_with(b"job", "tube=api-1")
        client.expect("watch api-1", "WATCHING 2")
        delivered.append(next_job(client))
        client.expect(f"delete {job}", "DELETED")
        client.expect("ignore api-1", "WATCHING 1")
        client.expect("stats-tube api-1", "NOT_FOUND")
    assert delivered == [1, 2, None]


def test_setting_it_again_gives_no_new_burst(client):
    configure(client, "* rate=1/h burst=2")
    fill(client, default=9)
    assert len(hold_all(client)) == 2
    for line in "* rate=1/h burst=2", "default weight=3", "default rate=2/h", "def* burst=2":
        configure(client, line)
        assert next_job(client) is None, line


@pytest.mark.parametrize("change", ["api rate=100/s", "api rate=none", "* rate=100/s",
                                    "* rate=default"])
def test_a_faster_rate_reaches_a_worker_that_already_waits(daemon, client, change):
    configure(client, "* rate=1/365d")
    fill(client, api=2)
    assert hold_all(watching(daemon, "api")) == [1]
    worker = waiting(daemon, "api")
    configure(client, change)
    assert worker.read_job().id == 2


def test_a_slower_rate_applies_at_once(client):
    configure(client, "default rate=1000/s burst=1000")
    fill(client, default=9)
    client.reserve()
    configure(client, "default rate=1/h burst=2")
    assert len(hold_all(client)) <= 2


@pytest.mark.parametrize("stop, go", [
    ("pause-tube api 600", "pause-tube api 0"), ("pause-all 600", "pause-all 0"),
    ("configure-tube api max-reserved=0", "configure-tube api max-reserved=9")])
def test_the_rate_does_not_end_another_hold(daemon, client, stop, go):
    configure(client, "api rate=20/s")
    fill(client, api=3)
    worker = watching(daemon, "api")
    worker.reserve()
    client.ask(stop)
    assert held_back(client, "api") is None
    worker.expect("reserve-with-timeout 1", "TIMED_OUT")
    worker.send("reserve")
    client.ask(go)
    assert (worker.read_job().id, worker.reserve().id) == (2, 3)


def test_a_worker_that_the_rate_holds_times_out_and_the_server_rests(daemon, client):
    configure(client, "api rate=1/h")
    fill(client, api=2)
    worker = watching(daemon, "api")
    assert work_off(worker) == [1]
    worker.send("reserve-with-timeout 1")
    assert_idle(daemon)
    assert worker.read_status() == "TIMED_OUT"


@pytest.mark.parametrize("interrupt", [hand_over, lambda daemon: daemon.crash_and_restart()],
                         ids=["handover", "crash"])
def test_a_new_process_allows_at_most_one_more_burst(start, binlog, interrupt):
    daemon = start("-b", binlog, "--tube", "default rate=1/h burst=2")
    fill(daemon.connect(), default=9)
    assert len(work_off(daemon.connect())) == 2
    interrupt(daemon)
    assert len(work_off(daemon.connect())) <= 2
