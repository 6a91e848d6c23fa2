"""The commands that look at jobs and tubes, and those that change them."""

import base64
import re
import time

import pytest

from harness.waiting import wait_until

NASTY = b"\x1b]0;title\x07\xc2\x9b2J\r\xe2\x80\xae"


def bury(client, body=b"bad"):
    job = client.put(body)
    client.job(f"reserve-job {job}")
    client.expect(f"bury {job} 0", "BURIED")
    return job


def fill(client):
    """Jobs 1 to 4 of the tube `mail` are ready, delayed, reserved and buried."""
    client.expect("use mail", "USING mail")
    client.put(b"ready")
    client.put(b"delayed", delay=3600)
    client.job(f"reserve-job {client.put(b'reserved')}")
    bury(client)
    return client


def states(haricot):
    return {job["id"]: job["state"] for job in haricot.json("jobs", "mail")}


def test_status(command, either):
    haricot = command(either)
    assert haricot("status") == "No jobs and no workers.\n"
    fill(either.connect()).expect("watch mail", "WATCHING 2")
    assert haricot("pause", "mail", "2h") == "Paused mail for 2h.\n"
    heading, row = haricot.rows("status")
    assert heading == "TUBE READY DELAYED RESERVED FAILED WORKERS WAIT PAUSE".split()
    assert row[:6] == ["mail", "1", "1", "1", "1", "1"] and row[7] in ("2h", "1h59m")
    assert len({len(line) for line in haricot("status").splitlines()}) == 1
    assert haricot("resume", "mail") == "Resumed mail.\n"
    assert [(row["failed"], row["pause"]) for row in haricot.json("status", "mail")] == [(1, 0)]
    assert "there is no tube typo" in haricot.error(1, "pause", "typo", 5)


def test_status_watch_follows_changes_and_outlasts_the_server(haricot, daemon, client):
    watcher = haricot.start("status", "--watch")
    watcher.wait_for_log("No jobs")
    client.put()
    watcher.wait_for_log(r"default +1 +0")
    daemon.stop()
    watcher.wait_for_log("cannot connect")


def test_jobs_show_and_failed(command, either):
    haricot = command(either)
    fill(either.connect()).put(b"second")
    assert states(haricot) == {1: "ready", 2: "delayed", 3: "reserved", 4: "buried", 5: "ready"}
    assert [row[:2] for row in haricot.rows("jobs", "mail", "--state", "Failed")] == [
        ["ID", "STATE"], ["4", "failed"]]
    assert [row[:3] for row in haricot.rows("failed")[1:]] == [["4", "mail", "1"]]
    assert haricot("failed", "other") == "No failed jobs in other.\n"
    assert re.search(r"State +delayed\n.*Body \(7 bytes\)\ndelayed\n$", haricot("show", 2), re.S)
    assert "there is no job 9" in haricot.error(1, "show", 9)


def test_a_listing_spans_pages(haricot):
    haricot("put", "mail", "--lines", input=b"x\n" * 1200)
    assert [row[0] for row in haricot.rows("jobs", "mail")] == ["ID", *map(str, range(1, 1201))]


def test_failed_gives_attempts_cause_time_and_the_first_line(command, daemon, client):
    client.put_with(b"x", "max-attempts=1")
    client.fail(client.reserve().id, b"\nno route\r\nsecond line")
    when = time.strftime("%F %T", time.gmtime(client.stats_job(1)["failed-at"]))
    haricot = command(daemon, TZ="UTC")
    assert haricot.rows("failed")[1] == ["1", "default", "1/1", "failed", when, "no route"]
    assert haricot.json("failed")[0]["error"] == "\nno route\r\nsecond line"


def test_no_control_character_reaches_a_terminal(command, daemon, client):
    client.put_with(NASTY + b"\xff" + NASTY, f"state=buried error-bytes={len(NASTY)}")
    haricot = command(daemon, NO_COLOR=1)
    for words in (["show", 1], ["show", 1, "--body"], ["failed"], ["failed", "--json"], ["dump"]):
        screen = haricot.on_terminal(*words).finish().decode().replace("\r\n", "")
        assert screen.isprintable() and "title" in screen, words
    assert haricot.run("show", 1, "--body").stdout == NASTY + b"\xff"
    [job] = haricot.json("show", 1)
    assert (base64.b64decode(job["body_base64"]), job["error"]) == (NASTY + b"\xff", NASTY.decode())


def test_colour_and_progress_only_on_a_terminal(haricot, client):
    bury(client)
    assert "\x1b" not in haricot("status")
    assert b"\x1b[31m1\x1b[0m" in haricot.on_terminal("status").finish()
    terminal = haricot.on_terminal("put", "mail", "--lines")
    terminal.wait_for(b"Ctrl-D")
    time.sleep(0.5)
    terminal.type(b"a\n")
    terminal.wait_for(b"\r1 jobs put")


def test_delete_and_retry_by_id(command, either):
    haricot = command(either)
    fill(either.connect())
    result = haricot.run("retry", 4, 1, 2, status=1)
    assert result.stdout == b"Job 4 is ready.\nJob 2 is ready.\n"
    assert "job 1 is ready, and only failed and delayed" in result.stderr
    said = haricot.error(1, "delete", 3, 9, 1)
    assert "job 3 is reserved, so only its worker" in said and "no job 9" in said
    assert states(haricot) == {2: "ready", 3: "reserved", 4: "ready"}


def test_retry_all_leaves_delayed_jobs_and_other_tubes(command, either):
    haricot, client = command(either), fill(either.connect())
    client.expect("use other", "USING other")
    bury(client)
    assert [haricot.json("retry", "mail", "--all") for _ in range(2)] == [
        [{"retried": 1}], [{"retried": 0}]]
    assert haricot("retry", "--all") == "Made 1 failed job ready.\n"
    assert states(haricot) == {1: "ready", 2: "delayed", 3: "reserved", 4: "ready"}
    assert client.stats_job(4).get("attempts", 0) == 0


@pytest.mark.parametrize("words", [["retry", "--all"], ["flush", "--yes"], ["jobs"], ["failed"],
                                   ["status"], ["configure"]], ids=lambda words: words[0])
def test_a_tube_that_is_not_there_gets_a_warning_and_no_error(haricot, client, words):
    client.expect("use mail", "USING mail")
    assert "there is no tube mial" in haricot.run(*words, "mial").stderr
    assert haricot.run(*words, "mail").stderr == ""


def test_a_dump_may_call_a_buried_job_failed(haricot, client):
    haricot("load", input=b'{"type":"dump","version":1}\n'
            b'{"type":"job","tube":"t","state":"failed","body":""}\n{"type":"end"}')
    assert client.stats_job(1)["state"] == "buried"


def test_flush(command, either):
    haricot = command(either)
    fill(either.connect())
    assert "add --yes to delete 1 failed job" in haricot.error(2, "flush", input=b"y\n")
    assert haricot("flush", "--yes") == "Deleted 1 failed job.\n"
    assert haricot("flush", "-y", "--state", "ready", "--older-than", "48h").startswith("Deleted 0")
    assert haricot.json("flush", "mail", "--state", "all", "--yes") == [{"deleted": 2}]
    assert states(haricot) == {3: "reserved"}


def test_flush_older_than(command, either):
    client = fill(either.connect())
    wait_until(lambda: client.stats_job(1)["age"] >= 1, "the job to age")
    terminal = command(either).on_terminal("flush", "--state", "ready", "--older-than", 1)
    terminal.wait_for(b"Delete 1 ready job from all tubes?")
    terminal.type(b"y\n")
    assert b"Deleted 1 ready job." in terminal.finish()


@pytest.mark.parametrize("answer, left", [(b" Yes\n", [2]), (b"n\n", [1, 2]), (b"\n", [1, 2]),
                                          (b"\x04", [1, 2])])
def test_flush_asks_and_spares_what_failed_meanwhile(haricot, client, answer, left):
    bury(client)
    terminal = haricot.on_terminal("flush", "default")
    terminal.wait_for(b"Delete 1 failed job from default? [y/N] ")
    bury(client)
    terminal.type(answer)
    terminal.finish(status=len(left) - 1)
    assert [job["id"] for job in haricot.json("failed")] == left


def test_configure(haricot, client):
    assert haricot("configure", "mail", "Max-Attempts=5", "backoff=steps:10s, 1m",
                   "--max-jobs", 9) == (
        "mail: max-attempts=5 backoff=steps:10,60 jitter=default max-jobs=9 max-reserved=default\n")
    haricot("configure", "mail", "max-jobs=default")
    [shown] = haricot.json("configure", "mail")
    assert (shown["max_attempts"], shown["max_jobs"]) == (5, None)
    assert client.stats_tube("mail")["backoff"] == "steps:10,60"


def test_drain(haricot, client):
    haricot("drain", "ON")
    assert client.stats()["draining"] is True
    assert "is draining" in haricot.run("status").stderr
    haricot("drain", "off")
    assert client.stats()["draining"] is False


def test_stats(command, either):
    haricot = command(either)
    haricot("put", "007", "x")
    assert ["total-jobs", "1"] in haricot.rows("stats")
    [server], [tube] = haricot.json("stats"), haricot.json("stats", "007")
    assert (server["total_jobs"], server["draining"], tube["name"]) == (1, False, "007")
    assert isinstance(server["rusage_utime"], float)


def test_the_rest_says_that_it_needs_haricot(command, beanstalkd):
    client = fill(beanstalkd.connect())
    for words in (["configure", "mail"], ["drain", "on"], ["put", "mail", "delete 1", "--key", "k"],
                  ["put", "mail", "--lines", "--jitter", 1], ["flush", "-y", "--older-than", 1]):
        assert "needs Haricot" in command(beanstalkd).error(4, *words, input=b"delete 1\n")
    assert (client.stats()["total-jobs"], client.stats()["cmd-delete"]) == (4, 0)
