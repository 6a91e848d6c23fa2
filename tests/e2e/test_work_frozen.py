"""`haricot work`, frozen for longer than a job's TTR."""

import signal
from pathlib import Path

import pytest

from harness.programs import RELEASE
from harness.stand_ins import StandIn, relay
from harness.waiting import wait_until

UNTIL_TOLD = "echo started $$; until [ -e go ]; do sleep 0.02; done"


@pytest.fixture(params=["haricotd", "beanstalkd"])
def server(request, start, monkeypatch, tmp_path):
    """A server whose clock `end_ttr` moves. Waiting would not do for beanstalkd, which overlooks
    the end of a TTR for good if it wakes in that very microsecond."""
    (tmp_path / "offset").write_text("+0")
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1")
        patch.setenv("FAKETIME_TIMESTAMP_FILE", str(tmp_path / "offset"))
        patch.setenv("FAKETIME_NO_CACHE", "1")
        if request.param == "haricotd":
            return start(program=RELEASE)
        return request.getfixturevalue("beanstalkd")


@pytest.fixture
def client(server):
    return server.connect()


@pytest.fixture
def end_ttr(client, tmp_path):
    def move_clock(state="ready"):
        client.wait_for("stats-job 1", "state", "reserved")
        (tmp_path / "next").write_text("+1h")
        (tmp_path / "next").rename(tmp_path / "offset")
        client.wait_for("stats-job 1", "state", state)

    return move_clock


def wait_for_state(pid, state):
    stat = Path(f"/proc/{pid}/stat")
    wait_until(lambda: stat.read_text().rpartition(") ")[2][0] == state, f"process state {state}")


def freeze(worker):
    worker.signal(signal.SIGSTOP)
    wait_for_state(worker.pid, "T")


def thaw(worker):
    worker.signal(signal.SIGCONT)
    assert worker.wait_for_exit() == 0


def finish_while_frozen(haricot, folder):
    """Returns a frozen worker whose child has succeeded."""
    worker = haricot.start("work", "default", "--max-jobs", 1, "--", "sh", "-c", UNTIL_TOLD)
    child = worker.wait_for_log(r"started (\d+)\n")[1]
    freeze(worker)
    (folder / "go").touch()
    wait_for_state(child, "Z")
    return worker


@pytest.mark.parametrize("verdict, buried", [("bury 1 0", 1), ("delete 1", 0)])
def test_a_job_that_was_lost_before_its_start_is_not_run(command, server, client, end_ttr, verdict,
                                                         buried):
    worker = command(server).start("work", "default", "--max-jobs", 1, "--", "cat")
    client.wait_for("stats", "current-waiting", 1)
    freeze(worker)
    client.put(b"stale")
    end_ttr()
    client.reserve()
    client.ask(verdict)
    client.put(b"fresh")
    thaw(worker)
    assert "job 1 was not started" in worker.log
    assert "fresh" in worker.log and "stale" not in worker.log
    assert client.stats()["current-jobs-buried"] == buried


@pytest.mark.parametrize("verdict, state", [("bury 1 0", "buried"), ("release 1 0 600", "delayed")])
def test_another_workers_verdict_stands(command, server, client, end_ttr, tmp_path, verdict, state):
    client.put()
    worker = finish_while_frozen(command(server), tmp_path)
    end_ttr()
    client.reserve()
    client.ask(verdict)
    thaw(worker)
    assert "ended unreported" in worker.log
    assert client.stats_job(1)["state"] == state


def test_a_finished_job_that_nobody_took_is_deleted(command, server, client, end_ttr, tmp_path):
    client.put()
    worker = finish_while_frozen(command(server), tmp_path)
    end_ttr()
    thaw(worker)
    client.expect("peek 1", "NOT_FOUND")


@pytest.mark.parametrize("server", ["haricotd"], indirect=True)
def test_a_job_that_its_timeout_buried_stays(command, server, client, end_ttr, tmp_path):
    client.put_with(b"", "max-attempts=1")
    worker = finish_while_frozen(command(server), tmp_path)
    end_ttr("buried")
    thaw(worker)
    assert client.stats_job(1)["state"] == "buried"


def test_a_touch_that_is_answered_too_late_is_not_believed(command, daemon, cleanup):
    other = daemon.connect()

    def hold_back(reply):
        if reply.startswith(b"TOUCHED") and other.stats()["total-jobs"] == 1:
            other.expect(f"bury {other.reserve().id} 0", "BURIED")
            other.put(b"fresh")
        return False

    other.put(b"stale", ttr=1)
    front = StandIn(lambda peer: relay(peer, daemon, cuts=hold_back), cleanup)
    output = command(front)("work", "default", "--stop-when-empty", "--", "cat")
    assert "fresh" in output and "stale" not in output
