"""Client libraries and terminal programs from Debian, unchanged."""

import subprocess

from harness.php import php_report
from harness.waiting import PATIENCE, wait_until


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
    assert php_report("laravel.php", daemon) == {
        "size": 3,
        "attempts": {"sound": [1], "flaky": [1, 2], "broken": [1, 2, 3]},
        "exceptions": ["flaky", "broken", "broken", "broken"],
        "failed": ["broken"],
    }
    stats = client.stats_tube("laravel")
    assert (stats["cmd-delete"], stats["current-jobs-delayed"]) == (3, 1)


def test_a_lower_limit_of_the_tube_buries_a_job_before_laravel_gives_up(daemon, client):
    client.expect("configure-tube laravel max-attempts=2", "CONFIGURED")
    seen = php_report("laravel.php", daemon)
    assert (seen["attempts"]["broken"], seen["failed"]) == ([1, 2], [])
    assert client.stats_tube("laravel")["current-jobs-buried"] == 1


def test_symfony_messenger(daemon, client):
    assert php_report("symfony.php", daemon) == {
        "count": 3, "handled": ["first", "broken", "second", "stop"]}
    stats = client.stats()
    assert (stats["total-jobs"], stats["cmd-delete"], stats["current-jobs-ready"]) == (4, 4, 0)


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
