"""After kill -9, all that was acknowledged about classic jobs is back, in every binlog mode."""

import random
import time

from harness.connection import frame

LASTING_KEYS = ["id", "tube", "state", "pri", "delay", "ttr", "reserves", "timeouts", "releases",
                "buries", "kicks"]


def describe(client, job):
    stats = client.stats_job(job)
    return {key: stats[key] for key in LASTING_KEYS} | {"body": client.job(f"peek {job}").body}


def test_jobs_keep_their_state_body_and_counters(durable):
    client = durable.connect()
    client.expect("use mail", "USING mail")
    bodies = [b"", bytes(range(256)), b"\r\n", random.Random(1).randbytes(65535), b"small"]
    jobs = [client.put(body, pri=2**32 - 1 - n, ttr=100 + n) for n, body in enumerate(bodies)]
    jobs.append(client.put(delay=600))
    released, postponed, buried, kicked = jobs[:4]
    for job in jobs[:4]:
        client.job(f"reserve-job {job}")
    client.expect(f"release {released} 7 0", "RELEASED")
    client.expect(f"release {postponed} 8 500", "RELEASED")
    client.expect(f"bury {buried} 9", "BURIED")
    client.expect(f"bury {kicked} 10", "BURIED")
    client.expect(f"kick-job {kicked}", "KICKED")
    deleted = client.put()
    client.expect(f"delete {deleted}", "DELETED")
    before = [describe(client, job) for job in jobs]

    for _ in range(2):
        client = durable.crash_and_restart()
        assert [describe(client, job) for job in jobs] == before
        client.expect(f"peek {deleted}", "NOT_FOUND")
        stats = client.stats_tube("mail")
        assert [stats[f"current-jobs-{state}"]
                for state in ("urgent", "ready", "delayed", "buried")] == [2, 3, 2, 1]


def test_a_held_job_comes_back_ready_with_its_deliveries_and_timeouts_counted(durable):
    client = durable.connect()
    late, held = client.put_with(b"job", "ttr=0.05"), client.put()
    client.job(f"reserve-job {late}")
    client.wait_for(f"stats-job {late}", "timeouts", 1)
    client.job(f"reserve-job {held}")

    client = durable.crash_and_restart()
    assert [(stats["state"], stats["reserves"], stats["timeouts"])
            for stats in map(client.stats_job, (late, held))] == [("ready", 1, 1), ("ready", 1, 0)]


def test_ready_and_buried_jobs_keep_their_order(durable):
    client = durable.connect()
    for pri in (0, 10, 10, 0, 0, 0):
        client.put(pri=pri)
    client.reserve()
    client.expect("release 1 20 0", "RELEASED")
    for job in (6, 4):
        client.job(f"reserve-job {job}")
        client.expect(f"bury {job} 0", "BURIED")

    client = durable.crash_and_restart()
    client.job("reserve-job 5")
    client.expect("bury 5 0", "BURIED")

    client = durable.crash_and_restart()
    assert [client.reserve().id for _ in range(3)] == [2, 3, 1]
    for job in (6, 4, 5):
        assert client.job("peek-buried").id == job
        client.expect("kick 1", "KICKED 1")


def test_delays_pauses_and_ages_run_on_while_the_daemon_is_down(durable):
    client = durable.connect()
    soon, later = client.put(delay=1), client.put(delay=600)
    for tube, seconds in (("default", 1), ("empty", 600)):
        client.expect(f"use {tube}", f"USING {tube}")
        client.expect(f"pause-tube {tube} {seconds}", "PAUSED")
    durable.kill()
    time.sleep(1.1)
    durable.start()

    client = durable.connect()
    assert client.job("reserve-with-timeout 0").id == soon
    job, tube = client.stats_job(later), client.stats_tube("empty")
    assert 500 < job["time-left"] <= 598 and 1 <= job["age"] < 100
    assert 500 < tube["pause-time-left"] <= 598 and tube["pause"] == 600


def test_a_pause_and_its_lifting_both_last(durable):
    client = durable.connect()
    job = client.put()
    client.expect("pause-tube default 600", "PAUSED")
    client = durable.crash_and_restart()
    client.expect("reserve-with-timeout 0", "TIMED_OUT")
    client.expect("pause-tube default 0", "PAUSED")
    assert durable.crash_and_restart().job("reserve-with-timeout 0").id == job


def test_no_id_is_used_twice(durable):
    client = durable.connect()
    for _ in range(3):
        client.expect(f"delete {client.put()}", "DELETED")
    durable.crash_and_restart()
    assert durable.crash_and_restart().put() > 3


def test_a_kill_in_mid_stream_loses_no_acknowledged_put(start, binlog_flags):
    daemon = start(*binlog_flags, "-s", 100_000)
    client = daemon.connect()
    acknowledged = {}
    for stream in range(3):
        bodies = [b"%d.%d " % (stream, n) * 40 for n in range(400)]
        client.write(b"".join(frame(f"put 0 0 60 {len(body)}", body) for body in bodies))
        for body in bodies[:150 + 50 * stream]:
            job = int(client.read_status().removeprefix("INSERTED "))
            assert job not in acknowledged
            acknowledged[job] = body
        client = daemon.crash_and_restart()

    assert dict(client.job(f"peek {job}") for job in acknowledged) == acknowledged
    assert client.stats()["binlog-current-index"] > 1


def test_a_smaller_size_limit_applies_to_new_puts_only(start, binlog):
    daemon = start("-b", binlog, "-s", 100_000, "-z", 500_000)
    client = daemon.connect()
    bodies = [b"small", b"x" * 500_000, b"small too"]
    for body in bodies:
        client.put(body)
    client.expect("delete 1", "DELETED")

    daemon.flags += ("-z", 10)
    client = daemon.crash_and_restart()
    assert [client.reserve(), client.reserve()] == [(2, bodies[1]), (3, bodies[2])]
    client.expect("peek 1", "NOT_FOUND")
    client.expect("put 0 0 60 11", "JOB_TOO_BIG", b"x" * 11)
