"""What the manual warns of does happen, and what it advises helps."""

import shutil
import signal
import subprocess

import pytest

from harness.connection import Connection
from harness.programs import BEANSTALKD
from harness.waiting import wait_until


def test_a_limit_ends_a_job_that_always_outlasts_its_ttr(daemon, client):
    client.expect("configure-tube default max-attempts=2", "CONFIGURED")
    client.put_with(b"slow", "ttr=0.05")
    for worker in daemon.connect(), daemon.connect():
        assert worker.reserve().id == 1
    client.wait_for("stats-job 1", "state", "buried")


def test_a_backoff_leaves_time_for_a_late_delete(daemon, client):
    client.expect("configure-tube default backoff=steps:600", "CONFIGURED")
    client.put_with(b"slow", "ttr=0.05")
    client.reserve()
    daemon.connect().send("reserve")
    client.wait_for("stats-job 1", "state", "delayed")
    client.expect("delete 1", "DELETED")


def test_a_buried_job_keeps_its_key(haricot, client):
    haricot("put", "default", "old", "--key", "k")
    client.expect(f"bury {client.reserve().id} 0", "BURIED")
    assert haricot("put", "default", "new", "--key", "k") == "1\n"
    assert (client.stats_job(1)["state"], client.job("peek 1").body) == ("buried", b"old")
    haricot("delete", 1)
    assert haricot("put", "default", "new", "--key", "k") == "2\n"


def test_a_reload_or_a_restart_undoes_only_what_the_file_sets(start, binlog, tmp_path):
    config = tmp_path / "haricot.toml"
    config.write_text('tube = ["emails max-attempts=5"]')
    daemon = start("--config", config, "-b", binlog)
    client = daemon.connect()
    client.expect("configure-tube emails max-attempts=9 max-reserved=2", "CONFIGURED")
    daemon.signal(signal.SIGHUP)
    client.wait_for("stats-tube emails", "max-attempts", 5)
    client.expect("configure-tube emails max-attempts=9", "CONFIGURED")
    stats = daemon.crash_and_restart().stats_tube("emails")
    assert (stats["max-attempts"], stats["max-reserved"]) == (5, 2)


@pytest.mark.parametrize("flags, jobs", [
    ([], 1), (["-z", "100000"], 1), (["-z", "100002"], 3)])
def test_the_way_back_to_beanstalkd_needs_z(start, spawn, cleanup, binlog, tmp_path, flags, jobs):
    def run_beanstalkd(folder, *flags):
        path = tmp_path / f"{folder.name}.sock"
        process = spawn([BEANSTALKD, "-l", f"unix:{path}", "-b", folder, *flags],
                        stderr=subprocess.DEVNULL)

        def connect():
            try:
                return Connection(str(path))
            except (FileNotFoundError, ConnectionRefusedError):
                return None

        client = wait_until(connect, "beanstalkd to listen")
        cleanup.callback(client.close)
        return process, client

    process, client = run_beanstalkd(binlog, "-z", "100000")
    for size in 1, 100_000, 1:
        client.put(bytes(size))
    process.kill()
    process.wait()
    start("-b", binlog).stop()
    _, client = run_beanstalkd(shutil.copytree(binlog / "beanstalkd-import", tmp_path / "old"),
                               *flags)
    assert client.stats()["current-jobs-ready"] == jobs
