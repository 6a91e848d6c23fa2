"""A tube's retry rule works for pheanstalk workers that know nothing of it."""

import time

import pytest

from harness.php import SCRIPTS, php_command
from harness.waiting import wait_until

WAITS = [1, 2]
RULE = "work max-attempts=3 backoff=steps:1,2"


class Workers:
    """Enough workers for one to be left when three have died or hung."""

    def __init__(self, daemon, spawn, output_path):
        self._output_path = output_path
        with open(output_path, "a") as output:
            for _ in range(4):
                spawn(php_command(SCRIPTS / "flaky_worker.php", daemon, "work"), stdout=output)

    def deliveries(self, job):
        """The times at which a worker got this job."""
        lines = map(str.split, self._output_path.read_text().splitlines())
        return [float(when) for delivered, when in lines if int(delivered) == job]


def producer_of(daemon):
    client = daemon.connect()
    client.expect("use work", "USING work")
    return client


def wait_for_failure(client, job, attempt):
    """The job's stats once that attempt has failed."""
    def failed():
        stats = client.stats_job(job)
        return (stats["attempts"], stats["state"] != "reserved") >= (attempt, True) and stats

    return wait_until(failed, f"attempt {attempt} to fail")


@pytest.mark.parametrize("behaviour, cause", [
    (b"die", "disconnect"), (b"hang", "timeout"), (b"release", "released"),
])
def test_a_bad_job_is_tried_three_times_while_the_others_flow(start, spawn, tmp_path, behaviour,
                                                              cause):
    daemon = start("--tube", RULE)
    workers = Workers(daemon, spawn, tmp_path / "deliveries")
    client = producer_of(daemon)
    bad = client.put(behaviour, ttr=1 if behaviour == b"hang" else 600)

    good = []
    for attempt, wait in enumerate(WAITS, 1):
        stats = wait_for_failure(client, bad, attempt)
        assert (stats["state"], stats["failure"]) == ("delayed", cause)
        assert stats["time-left-ms"] <= wait * 1000
        good.append(client.put(b"succeed"))
    stats = wait_for_failure(client, bad, 3)
    assert (stats["state"], stats["failure"], stats["reserves"]) == ("buried", cause, 3)

    first, second, third = workers.deliveries(bad)
    assert second - first > WAITS[0] - 0.002 and third - second > WAITS[1] - 0.002
    for job in good:
        [delivered] = workers.deliveries(job)
        assert delivered < third
    tube = client.stats_tube("work")
    assert (tube["cmd-delete"], tube["total-failures"], tube["total-exhausted"]) == (2, 3, 1)


def buried_jobs(client):
    page = client.document("list-jobs work buried")
    assert page["next"] == ""
    return [(job["id"], job["failure"], job["attempts"], job["reserves"])
            for job in page["jobs"] or []]


def test_after_a_restart_a_buried_job_is_listed_and_can_be_kicked(start, spawn, binlog, tmp_path):
    daemon = start("-b", binlog, "--tube", RULE)
    Workers(daemon, spawn, tmp_path / "before")
    client = producer_of(daemon)
    job = client.put(b"die")
    wait_for_failure(client, job, 3)

    daemon.flags = ["-b", binlog]
    client = daemon.crash_and_restart()
    assert buried_jobs(client) == [(job, "disconnect", 3, 3)]
    client.expect("kick-tube work buried", "KICKED 1")
    assert client.stats_job(job)["attempts"] == 0

    workers = Workers(daemon, spawn, tmp_path / "after")
    wait_for_failure(client, job, 3)
    assert len(workers.deliveries(job)) == 3
    assert buried_jobs(client) == [(job, "disconnect", 3, 6)]


def test_after_a_restart_a_flush_removes_only_the_old_burials(start, spawn, binlog, tmp_path):
    daemon = start("-b", binlog, "--tube", "work max-attempts=1")
    Workers(daemon, spawn, tmp_path / "deliveries")
    client = producer_of(daemon)
    # The job that was put first is buried last: age counts from the burial.
    recent, old = client.put(b"die", delay=600), client.put(b"die")
    wait_for_failure(client, old, 1)
    time.sleep(1)
    between_burials = time.monotonic()
    client.expect(f"kick-job {recent}", "KICKED")
    wait_for_failure(client, recent, 1)

    client = daemon.crash_and_restart()
    assert [job[0] for job in buried_jobs(client)] == [old, recent]
    age = time.monotonic() - between_burials + 0.9
    client.expect(f"flush-tube work buried older-than={age:.3f}", "FLUSHED 1")
    assert buried_jobs(client) == [(recent, "disconnect", 1, 1)]
