"""The command with finished jobs: `history`, `show`, `retry --again`, `--history` and `report`."""

import re

import pytest

from harness.endings import fail_for_good, finish, hold, ids, laravel_body


@pytest.fixture
def daemon(start):
    return start("--history", "1h", "-z", 2 << 20)


def test_history_lists_newest_first(haricot, client):
    assert haricot.run("history").stderr == "" and haricot("history") == "No finished jobs.\n"
    finish(client, b"first")
    finish(client, b"second", b"no route\ntrace", "tube=other")
    client.expect(f"delete {client.put(b'third')}", "DELETED")
    heading, *rows = haricot.rows("history")
    assert heading == ["ID", "TUBE", "OUTCOME", "ATTEMPTS", "FINISHED AT", "RERUN AS", "ERROR"]
    assert [(*row[:3], row[-1]) for row in rows] == [
        ("3", "default", "deleted", "-"), ("2", "other", "failed", "no route"),
        ("1", "mail", "done", "-")]
    assert ids(haricot, "history", "--limit", 2) == [3, 2]
    assert ids(haricot, "history", "--outcome", " Failed") == [2]
    assert ids(haricot, "history", "--error", "trace") == [2]
    assert ids(haricot, "history", "--contains", "ir") == [3, 1]
    result = haricot.run("history", "mail", "--label")
    assert b"  first  " in result.stdout and b"second" not in result.stdout and result.stderr == ""
    assert haricot("history", "mail", "--contains", "x") == "No finished jobs in mail match.\n"


def test_history_spans_pages(haricot):
    haricot("put", "mail", "--lines", input=b"x\n" * 1200)
    haricot("flush", "--state", "ready", "--yes")
    assert sorted(ids(haricot, "history", "--outcome", "flushed")) == [*range(1, 1201)]
    assert len(set(ids(haricot, "history", "--limit", 1001))) == 1001


def test_show_gives_a_finished_job_with_its_attempts(haricot, client):
    body = laravel_body("App\\Jobs\\Mail", 7)
    job = hold(client, body)
    client.fail(job, b"first try\ntrace")
    client.job(f"reserve-job {job}")
    assert [each["ending"] for each in haricot.json("show", job)[0]["last_attempts"]] == [
        "failed", "running"]
    client.expect(f"delete {job}", "DELETED")

    assert re.search(r"Label +App\\Jobs\\Mail\nState +finished\nOutcome +done\n.*Last attempts\n"
                     r".* 1 .*127\.0\.0\.1:\d+ +failed +first try\n +2 .* done +-\n\nBody",
                     haricot("show", job), re.S)
    assert haricot.run("show", job, "--body").stdout == body
    [shown] = haricot.json("show", job)
    assert (shown["outcome"], shown["body"]) == ("done", body.decode())
    assert [(each["number"], each["error"]) for each in shown["last_attempts"]] == [
        (1, "first try\ntrace"), (2, "")]


def test_a_body_that_was_not_kept(haricot, client):
    job = finish(client, b"x" * ((1 << 20) + 1), b"too much")
    assert "The body was not kept" in haricot("show", job)
    assert haricot.json("show", job)[0]["body"] is None
    assert "its body was not kept" in haricot.error(1, "show", job, "--body")
    assert "without its body" in haricot.error(1, "retry", job, "--again")
    assert haricot.json("retry", "--all", "--history", status=1)[0]["no_body"] == 1


def test_retry_again_puts_a_finished_job_under_a_new_id(haricot, client):
    job = finish(client, b"once more", options="tube=mail pri=7")
    assert "`haricot retry 1 --again` puts it again" in haricot.error(1, "retry", job)
    assert haricot("retry", job, "--again") == "Job 1 is put again as job 2.\n"
    assert client.job("peek 2").body == b"once more" and client.stats_job(2)["pri"] == 7
    assert haricot.rows("history")[1][5] == "2"
    assert haricot.json("retry", job, "--again")[0]["rerun_as"] == 3
    said = haricot.error(1, "retry", "--again", 2, 9)
    assert "job 2 is ready, and only finished" in said and "no job 9" in said


def test_retry_again_says_why_nothing_was_put(haricot, client):
    job = finish(client, error=b"no", options="tube=mail key=k")
    twin = client.put_with(b"", "tube=mail key=k")
    assert "job 2 has its key" in haricot.error(1, "retry", job, "--again")
    [result] = haricot.json("retry", "--all", "--history", status=1)
    assert [(each["id"], each["key"]) for each in result["conflicts"]] == [(job, "k")]
    client.expect(f"delete {twin}", "DELETED")
    haricot("drain", "on")
    assert "is draining" in haricot.error(1, "retry", job, "--again")
    assert "it is draining" in haricot.error(1, "retry", "--all", "--history")


def test_failed_and_retry_all_cover_the_history_when_asked(haricot, client):
    buried, deleted = fail_for_good(client), finish(client, error=b"gone\ntrace")
    finish(client)
    plain = haricot.run("failed")
    assert b"gone" not in plain.stdout and "also has 1 failed job; add --history" in plain.stderr
    assert [(row[0], row[2], row[-1]) for row in haricot.rows("failed", "--history")] == [
        ("ID", "STATE", "ERROR"), ("1", "failed", "no route"), ("2", "finished", "gone")]
    assert [job["error"] for job in haricot.json("failed", "--history")] == [
        "no route", "gone\ntrace"]
    assert ids(haricot, "failed", "--history", "--limit", 1) == [buried]
    assert ids(haricot, "failed", "--history", "--error", "gone") == [deleted]

    assert haricot("retry", "--all", "--history") == (
        "Made 1 failed job ready, and put 1 finished job again.\n")
    assert haricot("failed", "--history") == "No failed jobs.\n"
    assert haricot.json("retry", "--all", "--history")[0]["rerun"] == 0
    assert ids(haricot, "jobs", "mail") == [1, 4]


def test_a_limit_covers_buried_and_finished_jobs_together(haricot, client):
    for _ in range(2):
        fail_for_good(client)
        finish(client, error=b"gone")
    [result] = haricot.json("retry", "--all", "--history", "--limit", 3)
    assert (result["retried"], result["rerun"]) == (2, 1)


def test_an_empty_answer_says_that_history_is_off(command, start):
    daemon = start()
    haricot = command(daemon)
    finish(daemon.connect())
    for words in ["history"], ["failed", "--history"], ["retry", "--all", "--history"]:
        assert "`haricotd --history 24h`" in haricot.run(*words).stderr
    for words in ["show", 1], ["retry", 1, "--again"]:
        assert "history is off" in haricot.error(1, *words)
    assert haricot.run("failed").stderr == ""
    assert b"history is off" in haricot.on_terminal("failed").finish()

    haricot("configure", "mail", "history=1h")
    assert haricot.run("history", "mail").stderr == ""
    assert "`haricot configure other history=24h`" in haricot.run("history", "other").stderr
    assert "unless their tube sets it" in haricot.run("history").stderr


def test_configure_shows_the_new_settings_only_while_they_are_set(haricot):
    assert haricot("configure", "mail", "history=1.5m", "--reset-on-kick", "True").endswith(
        " max-reserved=default history=90 reset-on-kick=true\n")
    [shown] = haricot.json("configure", "mail", "history=0", "reset-on-kick=default")
    assert (shown["history"], shown["reset_on_kick"]) == (0, None)
    assert "history is off for mail" in haricot.run("history", "mail").stderr
    assert "expected true or false" in haricot.error(2, "configure", "mail", "reset-on-kick=2")


def test_report(haricot, client):
    failed, retried = hold(client), hold(client)
    assert haricot("report", failed, "--", "-1 rows") == "Reported a failure of job 1.\n"
    haricot("report", retried, "--retried", "--tube", "mail", input=b"x" * 20_000)
    assert client.stats_job(failed)["state"] == "reserved"
    for job in failed, retried:
        client.expect(f"delete {job}", "DELETED")
    assert [(job["outcome"], job["error"]) for job in haricot.json("show", 1) +
            haricot.json("show", 2)] == [("failed", "-1 rows"), ("retried", "x" * 16384)]
    assert "takes no report" in haricot.error(1, "report", client.put(), "never ran")


def test_a_report_on_an_earlier_attempt_is_refused(haricot, client):
    job = hold(client)
    client.expect(f"release {job} 0 0", "RELEASED")
    client.job(f"reserve-job {job}")
    assert "takes no report" in haricot.error(1, "report", job, "late", "--ran", "1h")


def test_status_tells_a_person_of_failures_in_the_history(haricot, client):
    def screen(*words):
        return haricot.on_terminal("status", *words).finish().decode()

    finish(client)
    fail_for_good(client, options="tube=other")
    assert "history" not in screen()
    finish(client, error=b"no route")
    finish(client, error=b"no route")
    assert "has 2 failed jobs; see `haricot failed --history`" in screen()
    assert "see `haricot failed mail --history`" in screen("mail")
    assert "history" not in screen("other") + screen("--json")
    assert haricot.run("status").stderr == ""


def test_a_traceback_is_listed_by_its_exception(haricot, client):
    error = b'Traceback (most recent call last):\n  File "a.py", line 3\nKeyError: 7\n'
    job = fail_for_good(client, error=error)
    assert haricot.rows("failed")[1][-1] == "KeyError: 7"
    assert re.search(r"failed +KeyError: 7\n", haricot("show", job))
