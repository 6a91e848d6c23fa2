"""Whatever the traffic, disk use stays within twice the live data plus a few segments."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bulk import (assert_holds, bury_all, delete_all, distinct_bodies, expect_all,
                          list_jobs, put_all)
from harness.connection import frame
from harness.log_folder import disk_use
from harness.programs import RELEASE
from harness.usage import assert_idle
from harness.waiting import wait_until

SEGMENT = 32 * 1024
A_FEW = 8
# What the log stores of a job besides its body, roughly.
JOB_OVERHEAD = 128
LONG_DELAY = 100_000


def allowance(*job_sets):
    live = sum(len(body) + JOB_OVERHEAD for jobs in job_sets for body in jobs.values())
    return 2 * live + A_FEW * SEGMENT


def bytes_written(client):
    return (client.stats()["binlog-current-index"] - 1) * SEGMENT


def churn(client, folder, step, limit, times=4):
    """Repeats `step` until the log has been written over several times."""
    goal = bytes_written(client) + times * limit
    while bytes_written(client) < goal:
        step()
        assert disk_use(folder) <= limit


def pass_through(client):
    delete_all(client, put_all(client, distinct_bodies(20, 2000)))


@pytest.fixture
def compacting(start, binlog_flags):
    return start(*binlog_flags, "-s", SEGMENT)


def test_old_buried_and_delayed_jobs_do_not_pin_the_log(compacting, binlog):
    client = compacting.connect()
    client.expect("use old", "USING old")
    buried = put_all(client, distinct_bodies(150, 1000, b"buried"))
    burial_order = [*buried][1::2] + [*buried][-2::-2]
    bury_all(client, burial_order)
    delayed = put_all(client, distinct_bodies(150, 1000, b"delayed"), delay=LONG_DELAY)
    client.expect("use busy", "USING busy")

    passing = dict(enumerate(distinct_bodies(20, 2000)))
    churn(client, binlog, lambda: pass_through(client), allowance(buried, delayed, passing))
    assert client.stats()["binlog-records-migrated"] >= 300

    client = compacting.crash_and_restart()
    assert_holds(client, buried | delayed)
    assert [(job["id"], job["buries"]) for job in list_jobs(client, "old", "buried")] == [
        (job, 1) for job in burial_order]
    waits = [job["time-left"] for job in list_jobs(client, "old", "delayed")]
    assert len(waits) == len(delayed)
    assert all(LONG_DELAY - 600 < wait < LONG_DELAY for wait in waits)


def test_settings_pauses_keys_errors_and_held_jobs_outlive_their_segment(compacting, binlog):
    client, worker = compacting.connect(), compacting.connect()
    client.expect("configure-tube mail max-attempts=7", "CONFIGURED")
    failed = client.put_with(b"failed", "tube=mail key=invoice max-attempts=1")
    held = client.put_with(b"held", "tube=mail ttr=600")
    worker.job(f"reserve-job {failed}")
    assert worker.fail(failed, b"no route") == "BURIED"
    worker.job(f"reserve-job {held}")
    client.expect(f"pause-tube mail {LONG_DELAY}", "PAUSED")

    churn(client, binlog, lambda: pass_through(client), (A_FEW + 2) * SEGMENT)
    assert client.stats_job(held)["state"] == "reserved"

    client = compacting.crash_and_restart()
    tube, job = client.stats_tube("mail"), client.stats_job(held)
    assert (tube["max-attempts"], tube["pause"]) == (7, LONG_DELAY)
    assert (job["state"], job["reserves"], job["attempts"]) == ("ready", 1, 0)
    assert client.job(f"peek-error {failed}").body == b"no route"
    client.expect("put-with 1 tube=mail key=invoice", f"EXISTS {failed}", b"x")


def test_one_job_that_changes_state_for_ever(compacting, binlog):
    client = compacting.connect()
    jobs = put_all(client, [b"restless"])
    cycles = 0

    def cycle():
        nonlocal cycles
        lines = ["reserve", "release 1 5 600", "kick 1", "reserve", "bury 1 9", "kick 1"]
        expect_all(client, lines * 200, "RESERVED", "RELEASED", "KICKED", "RESERVED", "BURIED",
                   "KICKED")
        cycles += 200

    churn(client, binlog, cycle, allowance(jobs))
    client = compacting.crash_and_restart()
    assert_holds(client, jobs)
    stats = client.stats_job(1)
    assert [stats[key] for key in ("reserves", "releases", "buries", "kicks")] == [
        2 * cycles, cycles, cycles, 2 * cycles]


def test_a_thousand_jobs_released_with_a_delay_again_and_again(compacting, binlog):
    client = compacting.connect()
    jobs = put_all(client, distinct_bodies(1000, 20))
    rounds = 0

    def release_each():
        nonlocal rounds
        lines = (line for job in jobs for line in (f"reserve-job {job}", f"release {job} 0 600"))
        expect_all(client, lines, "RESERVED", "RELEASED")
        rounds += 1

    churn(client, binlog, release_each, allowance(jobs))
    client = compacting.crash_and_restart()
    assert_holds(client, jobs)
    assert [job["releases"] for job in list_jobs(client, "default", "delayed")] == [rounds] * 1000


def test_many_clients_at_full_load_do_not_outrun_compaction(compacting, binlog):
    client = compacting.connect()
    jobs = put_all(client, distinct_bodies(200, 4000))
    workers = {job: compacting.connect() for job in [*jobs][:8]}

    def all_at_once():
        # A new error text makes each failure a large record.
        for job, worker in workers.items():
            for error in distinct_bodies(10, 4000):
                worker.write(frame(f"reserve-job {job}")
                             + frame(f"fail {job} {len(error)} backoff=none", error))
        for job, worker in [*workers.items()] * 10:
            assert (worker.read_job().id, worker.read_status()) == (job, "RETRYING 0")
            if job == 1:
                assert disk_use(binlog) <= allowance(jobs)

    churn(client, binlog, all_at_once, allowance(jobs))
    assert_holds(compacting.crash_and_restart(), jobs)


def test_workers_that_never_pause_do_not_outrun_the_removal_of_segments(start, binlog_flags,
                                                                        binlog):
    daemon = start(*binlog_flags, "-s", SEGMENT, program=RELEASE)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(1000, 20))
    done = threading.Event()

    def work(worker, share):
        commands = b"".join(b"reserve-job %d\r\nrelease %d 0 600\r\n" % (job, job) for job in share)
        while not done.is_set():
            worker.write(commands * 4 + frame("list-tube-used"))
            # Parsing the replies would give the disk time to catch up.
            tail = b""
            while not tail.endswith(b"USING default\r\n"):
                assert (received := worker.socket.recv(1 << 20))
                tail = tail[-20:] + received

    def watch():
        time.sleep(0.01)
        assert not any(run.done() for run in runs)

    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(work, daemon.connect(), [*jobs][n::4]) for n in range(4)]
        try:
            churn(client, binlog, watch, allowance(jobs), times=16)
        finally:
            done.set()
    assert_holds(daemon.crash_and_restart(), jobs)


@pytest.mark.parametrize("work", [0, 30], ids=["idle", "busy"])
def test_a_crash_loop_does_not_grow_the_log(start, binlog, work):
    daemon = start("-b", binlog, "-s", SEGMENT)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(50, 1000))
    for _ in range(2 * A_FEW):
        passing = put_all(client, distinct_bodies(work, 1000))
        delete_all(client, passing)
        client = daemon.crash_and_restart()
        assert disk_use(binlog) <= allowance(jobs, passing)
    assert_holds(client, jobs)


@pytest.mark.parametrize("crash", [False, True], ids=["running", "restarted"])
def test_an_idle_server_shrinks_its_log_after_a_mass_delete(compacting, binlog, crash):
    client = compacting.connect()
    jobs = put_all(client, distinct_bodies(1500, 2000))
    # Every segment keeps a job, so none can simply be dropped.
    kept = {job: jobs[job] for job in [*jobs][::15]}
    assert disk_use(binlog) > 4 * allowance(kept)
    delete_all(client, sorted(jobs.keys() - kept.keys(), reverse=True))
    if crash:
        compacting.crash_and_restart()

    wait_until(lambda: disk_use(binlog) <= allowance(kept), "the log to shrink")
    assert_holds(compacting.crash_and_restart(), kept)


def test_compaction_comes_to_rest(start, binlog):
    daemon = start("-b", binlog, "-s", SEGMENT)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(100, 2000))
    for _ in range(20):
        pass_through(client)
    wait_until(lambda: disk_use(binlog) <= allowance(jobs), "the log to shrink")
    assert_idle(daemon)
    moved = client.stats()["binlog-records-migrated"]
    assert_idle(daemon)
    assert client.stats()["binlog-records-migrated"] == moved > 0


def test_no_id_comes_back_after_every_record_of_it_has_gone(start, binlog):
    daemon = start("-b", binlog, "-s", SEGMENT)
    client = daemon.connect()
    client.put(b"stays")
    gone = client.put(b"goes")
    client.expect(f"delete {gone}", "DELETED")
    while client.stats()["binlog-oldest-index"] < 3:
        expect_all(client, ["reserve", "release 1 0 0"] * 500, "RESERVED", "RELEASED")
    daemon.crash_and_restart()
    assert daemon.crash_and_restart().put() > gone
