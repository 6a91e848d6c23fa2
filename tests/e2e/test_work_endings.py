"""`haricot work` under timeouts, signals and restarts."""

import signal
from pathlib import Path

import pytest

from harness.waiting import wait_until

UNTIL_TOLD = "echo started; until [ -e go ]; do sleep 0.02; done"
WITH_GRANDCHILD = "sleep 60 & echo started $$ $!"


def work(haricot, script, *options):
    return haricot.start("work", "default", *options, "--", "sh", "-c", script)


def family(worker):
    return worker.wait_for_log(r"started (\d+) (\d+)\n").groups()


def wait_for_death(pids):
    def is_dead(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
        except (FileNotFoundError, ProcessLookupError):
            return True

    wait_until(lambda: all(map(is_dead, pids)), "the child and its own child to end")


@pytest.mark.parametrize("trap, kill_after, error", [
    ("'echo tidied >&2; exit 0'", 60, b"timed out after 2s: tidied"),
    ("''", 0.1, b"timed out after 2s")])
def test_a_timeout_ends_the_group_gently_at_first(haricot, client, trap, kill_after, error):
    client.put()
    worker = work(haricot, f"trap {trap} TERM; {WITH_GRANDCHILD}; wait", "--timeout", 2,
                  "--kill-after", kill_after, "--max-jobs", 1)
    assert worker.wait_for_exit() == 0
    wait_for_death(family(worker))
    assert client.job("peek-error 1").body == error


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_running_job_and_takes_no_other(haricot, client, tmp_path, number):
    client.put()
    worker = work(haricot, UNTIL_TOLD, "--concurrency", 2)
    worker.wait_for_log("started")
    client.wait_for("stats", "current-waiting", 1)
    worker.signal(number)
    client.wait_for("stats", "current-waiting", 0)
    client.put()
    (tmp_path / "go").touch()
    assert worker.wait_for_exit() == 0
    assert (client.ask("peek 1"), client.stats_job(2)["reserves"]) == ("NOT_FOUND", 0)


def test_a_second_signal_gives_the_job_back(command, either):
    client = either.connect()
    client.put()
    worker = work(command(either), f"trap 'exit 0' TERM; {WITH_GRANDCHILD}; wait")
    pids = family(worker)
    worker.signal(signal.SIGTERM)
    worker.wait_for_log("stopping after 1 running job")
    worker.signal(signal.SIGINT)
    assert worker.wait_for_exit() == 0
    wait_for_death(pids)
    job = client.stats_job(1)
    assert (job["state"], job.get("attempts", 0), "given back" in worker.log) == ("ready", 0, True)


def test_pause_and_resume(haricot, client):
    worker = work(haricot, "true")
    client.wait_for("stats", "current-waiting", 1)
    worker.signal(signal.SIGUSR2)
    worker.wait_for_log("paused")
    client.put()
    client.wait_for("stats-job 1", "state", "ready")
    assert client.stats()["current-waiting"] == 0 and "job 1" not in worker.log
    worker.signal(signal.SIGCONT)
    worker.wait_for_log("job 1, attempt 1: done")
    worker.signal(signal.SIGTERM)
    assert worker.wait_for_exit() == 0


def test_what_a_child_leaves_running_is_ended(haricot, client):
    client.put()
    worker = work(haricot, WITH_GRANDCHILD)
    worker.wait_for_log("done")
    wait_for_death(family(worker))


def test_no_child_outlives_a_killed_worker(haricot, client):
    client.put()
    worker = work(haricot, f"trap '' TERM HUP; {WITH_GRANDCHILD}; wait")
    pids = family(worker)
    worker.signal(signal.SIGKILL)
    wait_for_death(pids)
    client.wait_for("stats-job 1", "state", "ready")


def test_it_waits_for_its_server_and_reconnects(start, command, tmp_path):
    address = f"unix:{tmp_path}/q.sock"
    haricot = command(address)
    assert "cannot connect" in haricot.error(3, "work", "a", "--stop-when-empty", "--", "true")
    worker = work(haricot, "cat")
    worker.wait_for_log("cannot connect.*trying again")
    daemon = start("-l", address)
    daemon.connect().put(b"first")
    worker.wait_for_log("first\n.*done")
    daemon.crash_and_restart().put(b"second")
    worker.wait_for_log("(?s)first\n.*connected to .*\nsecond\n.*done")


def test_a_job_lost_in_a_restart_is_not_mistaken_for_its_ids_next_owner(start, command, tmp_path):
    daemon = start("-l", f"unix:{tmp_path}/q.sock")
    daemon.connect().put()
    worker = work(command(daemon), UNTIL_TOLD, "--max-jobs", 1)
    worker.wait_for_log("started")
    client = daemon.crash_and_restart()
    assert client.put(b"another") == 1
    (tmp_path / "go").touch()
    assert worker.wait_for_exit() == 0
    assert "ended unreported" in worker.log
    assert client.job("peek 1").body == b"another"
