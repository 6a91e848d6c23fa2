"""Client libraries and terminal programs from Debian, unchanged."""

import signal
import subprocess

import pytest

from harness.php import SCRIPTS, php_command, php_report
from harness.waiting import PATIENCE, wait_until


def run_until_killed(name, daemon, *arguments):
    result = subprocess.run(php_command(SCRIPTS / name, daemon, *arguments), timeout=PATIENCE)
    assert result.returncode == -signal.SIGKILL


def test_pheanstalk(daemon):
    seen = php_report("pheanstalk.php", daemon)
    job, tube, server = seen.pop("job"), seen.pop("tube"), seen.pop("server")
    assert seen == {
        "tubes": ["default", "mail"], "used": "mail", "watched": ["mail"],
        "ready": "urgent\r\n\0é", "delayed": "later", "buried": 2, "kicked": 1,
        "while paused": None, "order": [3, 2, 1], "errors": ["not found", "too big"],
    }
    assert [job[key] for key in ("tube", "state", "pri", "reserves")] == [
        "mail", "buried", "7", "2"]
    assert (tube["name"], tube["total-jobs"]) == ("mail", "3")
    assert server["pid"] == str(daemon.pid)


def test_a_pheanstalk_worker_gets_every_job_put_before_a_crash(start, binlog):
    daemon = start("-b", binlog)
    bodies = php_report("bulk.php", daemon, "put", 10_000)
    client = daemon.crash_and_restart()
    assert client.stats()["current-jobs-ready"] == 10_000
    assert php_report("bulk.php", daemon, "work") == bodies
    assert client.stats()["cmd-delete"] == 10_000


def test_laravel_counts_its_tries(daemon, client):
    assert php_report("laravel.php", daemon, 3, "sound", "flaky", "broken", "later") == {
        "size": 3,
        "attempts": {"sound": [1], "flaky": [1, 2], "broken": [1, 2, 3]},
        "exceptions": ["flaky", "broken", "broken", "broken"],
        "failed": ["broken"],
    }
    stats = client.stats_tube("laravel")
    assert (stats["cmd-delete"], stats["current-jobs-delayed"]) == (3, 1)


@pytest.mark.parametrize("tries, runs, buried", [
    ("default", [1], False), (2, [1, 2], False), (3, [1, 2], True), (0, [1, 2], True)])
def test_the_lower_limit_ends_a_laravel_job_that_throws(daemon, client, tries, runs, buried):
    client.expect("configure-tube laravel max-attempts=2", "CONFIGURED")
    seen = php_report("laravel.php", daemon, tries, "broken")
    assert (seen["attempts"]["broken"], seen["failed"]) == (runs, [] if buried else ["broken"])
    stats = client.stats_tube("laravel")
    assert (stats["current-jobs-buried"], stats["cmd-delete"]) == (buried, not buried)


@pytest.mark.parametrize("limit, state", [(1, "buried"), (5, "ready")])
def test_a_laravel_job_that_kills_its_worker_runs_once_by_default(daemon, client, limit, state):
    client.expect(f"configure-tube laravel max-attempts={limit}", "CONFIGURED")
    run_until_killed("laravel.php", daemon, "default", "deadly")
    client.wait_for("stats-job 1", "state", state)
    client.ask("kick-job 1")
    seen = php_report("laravel.php", daemon, "default")
    assert not seen["attempts"] and "attempted too many times" in seen["failed"][0]
    client.expect("peek 1", "NOT_FOUND")


def test_symfony_messenger_deletes_what_it_rejects_despite_the_tubes_rule(daemon, client):
    client.expect("configure-tube symfony max-attempts=5", "CONFIGURED")
    assert php_report("symfony.php", daemon, "first", "broken", "second") == {
        "count": 3, "handled": ["first", "broken", "second", "stop"]}
    stats = client.stats()
    assert (stats["total-jobs"], stats["cmd-delete"], stats["current-jobs-ready"]) == (4, 4, 0)


def test_the_tubes_rule_buries_a_message_that_kills_symfonys_worker(daemon, client):
    client.expect("configure-tube symfony max-attempts=2", "CONFIGURED")
    run_until_killed("symfony.php", daemon, "deadly")
    client.wait_for("stats-job 1", "state", "ready")
    run_until_killed("symfony.php", daemon)
    client.wait_for("stats-job 1", "state", "buried")


@pytest.mark.parametrize("flags, outcome, misrouted", [
    ([], "put", 1), (["--tube", "default max-jobs=0"], "ServerOutOfMemoryException", 0)])
def test_pheanstalk_4_forgets_its_tube_while_the_server_is_down(start, spawn, flags, outcome,
                                                                misrouted):
    daemon = start(*flags)
    producer = spawn(php_command(SCRIPTS / "producer.php", daemon), stdin=subprocess.PIPE,
                     stdout=subprocess.PIPE, text=True)

    def put():
        print("job", file=producer.stdin, flush=True)
        return producer.stdout.readline().strip()

    assert put() == "put"
    daemon.stop()
    assert put() == "ConnectionException"
    client = start("-p", daemon.port, *flags).connect()
    assert put() == outcome
    assert client.stats_tube("default")["total-jobs"] == client.stats()["total-jobs"] == misrouted


def test_telnet(daemon, spawn, tmp_path):
    screen = tmp_path / "screen"
    with screen.open("wb") as output:
        telnet = spawn(["telnet", *map(str, daemon.address)], stdin=subprocess.PIPE, bufsize=0,
                       stdout=output, stderr=output)
    for typed, shown in [("put 0 0 60 5\nhello", "INSERTED 1\n"),
                         ("reserve", "RESERVED 1 5\nhello\n"),
                         ("delete 1", "DELETED\n"),
                         ("quit", "Connection closed")]:
        telnet.stdin.write(f"{typed}\n".encode())
        wait_until(lambda: shown in screen.read_text(), f"telnet to show {shown!r}")


def test_nc(daemon):
    result = subprocess.run(["nc", "-N", *map(str, daemon.address)], capture_output=True,
                            input=b"put 0 0 60 5\nhello\nreserve\ndelete 1\n", timeout=PATIENCE)
    assert result.stdout == b"INSERTED 1\r\nRESERVED 1 5\r\nhello\r\nDELETED\r\n"
