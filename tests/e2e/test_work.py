"""`haricot work`: what a child gets, and what becomes of its job."""

import re
import subprocess

import pytest

from harness.php import EXAMPLES
from harness.programs import COMMAND_RELEASE
from harness.usage import MIB, assert_idle, peak_resident

ONCE = ["work", "default", "--stop-when-empty"]


def shell(script):
    return ["--", "sh", "-c", script]


def test_the_readme_trial(command, daemon):
    haricot = command(daemon)
    work = ["work", "emails", "--max-attempts", 1, "--stop-when-empty", "--", EXAMPLES / "send.sh"]
    haricot("put", "emails", "--lines", input=b"ada@example.com\nbob\n")
    assert "sent to ada@example.com" in haricot(*work)
    assert haricot.rows("failed")[1][-1] == "exit status 1: no domain for bob; set DOMAIN"
    haricot("retry", "--all")
    assert "sent to bob@example.com" in command(daemon, DOMAIN="example.com")(*work)
    assert haricot("status") == "No jobs and no workers.\n"


def test_body_environment_and_arguments(command, either, tmp_path):
    client, body = either.connect(), bytes(range(256))
    client.put(b"not this tube's")
    client.expect("use mail", "USING mail")
    client.put(body)
    output = command(either)("work", "mail", "idle", "--stop-when-empty", *shell(
        'cat >body; echo "$HARICOT_JOB_ID $HARICOT_TUBE $HARICOT_ATTEMPT $0"; ls /proc/self/fd'),
        "$(id) --json")
    assert re.fullmatch(r"2 mail 1 \$\(id\) --json\n0\n1\n2\n3\n"
                        r"mail job 2, attempt 1: done after [\d.]+s\n", output)
    assert (tmp_path / "body").read_bytes() == body
    assert (client.ask("peek 2"), client.stats_job(1)["reserves"]) == ("NOT_FOUND", 0)


@pytest.mark.parametrize("script, error", [
    ("exit 3", b"exit status 3"),
    ("echo why >&2; kill -KILL $$", b"killed by SIGKILL: why"),
    ("echo out; printf 'one\\ntwo\\r\\n\\n' >&2; exit 1", b"exit status 1: two\n\none\ntwo"),
])
def test_a_failure_keeps_its_status_and_stderr(haricot, client, script, error):
    client.put()
    assert re.search("attempt 1: failed after .*, retry in 2s: ",
                     haricot("work", "default", "--max-jobs", 1, *shell(script)))
    assert client.job("peek-error 1").body == error


def test_three_attempts_by_default_and_again_after_a_retry(command, either):
    haricot, client = command(either), either.connect()
    client.put(pri=7)
    for _ in range(2):
        lines = haricot.json(*ONCE, "--backoff", "none", *shell("echo noise; false"))
        assert [(line["attempt"], line["outcome"]) for line in lines] == [
            (1, "retrying"), (2, "retrying"), (3, "failed")]
        assert (client.stats_job(1)["state"], client.stats_job(1)["pri"]) == ("buried", 7)
        haricot("retry", 1)


@pytest.mark.parametrize("backoff, waits", [("exponential:1m:200", [60, 120, 200]),
                                            ("linear:100", [100, 200, 300]),
                                            ("steps:70,90", [70, 90, 90])])
def test_backoff(command, either, backoff, waits):
    client = either.connect()
    client.put()
    for wait in waits:
        command(either)(*ONCE, "--max-attempts", 0, "--backoff", backoff, "--", "false")
        assert client.stats_job(1)["delay"] == wait
        client.expect("kick-job 1", "KICKED")


def test_jitter(command, either):
    haricot = command(either)
    haricot("put", "default", "--lines", input=b"x\n" * 8)
    lines = haricot.json(*ONCE, "--backoff", "linear:1000", "--jitter", 20, "--", "false")
    waits = {line["retry_in"] for line in lines}
    assert len(waits) > 1 and 800 <= min(waits) and max(waits) <= 1200


def test_the_tubes_rule_wins(haricot, client):
    client.expect("configure-tube default max-attempts=2 backoff=none", "CONFIGURED")
    client.put()
    lines = haricot.json(*ONCE, "--max-attempts", 9, "--", "false")
    assert [line["outcome"] for line in lines] == ["retrying", "failed"]


def test_it_touches_a_job_past_its_ttr(haricot, client):
    client.put(ttr=3)
    assert [line["outcome"] for line in haricot.json(*ONCE, "--", "sleep", 3.5)] == ["done"]
    assert client.stats()["job-timeouts"] == 0


def test_concurrency_and_max_jobs(haricot, client, tmp_path):
    for _ in range(6):
        client.put()
    worker = haricot.start("work", "default", "--concurrency", 3, "--max-jobs", 5, *shell(
        "echo started; until [ -e go ]; do sleep 0.02; done"))
    worker.wait_for_log("(started\n){3}")
    assert client.stats()["current-jobs-reserved"] == 3
    (tmp_path / "go").touch()
    assert worker.wait_for_exit() == 0
    assert (worker.log.count("done"), client.stats_job(6)["reserves"]) == (5, 0)


def test_stop_when_empty_sees_a_job_that_its_last_child_left(haricot, client):
    client.put()
    lines = haricot.json(*ONCE, "--concurrency", 2, "--backoff", "none", "--max-attempts", 20,
                         "--", "false")
    assert [line["attempt"] for line in lines] == [*range(1, 21)]


def test_it_blocks_in_reserve_and_names_an_unused_tube(haricot, client):
    client.expect("use emails", "USING emails")
    worker = haricot.start("work", "emials", "emails", "--", "true")
    client.wait_for("stats", "current-waiting", 1)
    assert_idle(worker)
    assert (client.stats()["cmd-reserve"], client.stats()["cmd-reserve-with-timeout"]) == (1, 1)
    assert re.findall(r"waiting on tube (\w+), which nobody uses", worker.log) == ["emials"]
    client.put()
    worker.wait_for_log("emails job 1, attempt 1: done")


def test_a_child_that_ignores_its_input_and_floods_its_output(start, command):
    daemon = start("-z", 4 * MIB)
    client = daemon.connect()
    client.put(bytes(4 * MIB))
    worker = command(daemon, program=COMMAND_RELEASE).start(
        "work", "default", "--max-attempts", 1,
        *shell("head -c 200M /dev/zero; yes noise | head -c 6M >&2; echo end >&2; false"),
        stdout=subprocess.DEVNULL)
    client.wait_for("stats-job 1", "state", "buried")
    assert peak_resident(worker) < 50 * MIB
    error = client.job("peek-error 1").body
    assert error.startswith(b"exit status 1: end\n\nnoise\n") and len(error) < 4200


def test_a_childs_output_is_escaped_for_a_terminal(command, daemon, client):
    client.put(b"\x1b[2J")
    screen = command(daemon, NO_COLOR=1).on_terminal(
        *ONCE, "--max-attempts", 1, *shell("cat; cat /dev/stdin >&2; false")).finish()
    assert b"\x1b" not in screen and screen.count(rb"\x1b[2J") == 3


@pytest.mark.parametrize("program, mode, advice", [
    ("./none", 0o755, "No such file"), ("./a.sh", 0o644, "chmod +x"),
    ("./a.sh", 0o755, "CRLF"), ("a.sh", 0o755, "write ./a.sh"), ("echo hi", 0o755, "sh -c")])
def test_a_command_that_cannot_start(haricot, client, tmp_path, program, mode, advice):
    (tmp_path / "a.sh").write_bytes(b"#!/bin/sh\r\n")
    (tmp_path / "a.sh").chmod(mode)
    client.put()
    said = haricot.error(1, "work", "default", "--", program)
    assert advice in said and "Gave back default job 1" in said
    assert (client.stats_job(1)["state"], client.stats_job(1)["attempts"]) == ("ready", 0)
