"""`haricot move`, `set`, `workers`, `--force`, and bulk changes with a filter."""

import pytest

from harness.endings import fail_for_good, hold, ids


def places(client, *jobs):
    return [(job["tube"], job["state"], job["pri"]) for job in map(client.stats_job, jobs)]


def test_move_and_set_by_id(haricot, client):
    ready, failed, held = client.put_with(b"", "tube=mail"), fail_for_good(client), hold(client)
    result = haricot.run("move", ready, held, 9, failed, "--to", "parked", status=1)
    assert result.stdout == b"Job 1 is in parked.\nJob 2 is in parked.\n"
    assert "`haricot release 3 --force`" in result.stderr and "no job 9" in result.stderr
    assert haricot("set", ready, "--pri", 5) == "Job 1 has priority 5.\n"
    assert "job 3 is reserved" in haricot.error(1, "set", held, "--pri", 5)
    assert places(client, 1, 2, 3) == [
        ("parked", "ready", 5), ("parked", "buried", 1024), ("mail", "reserved", 1024)]


def test_move_and_set_take_failed_jobs_unless_told_otherwise(haricot, client):
    for body in b"ada", b"bob":
        fail_for_good(client, body)
        client.put_with(body, "tube=mail")
    assert haricot("set", "mail", "--pri", 5, "-y") == "Set 2 failed jobs to priority 5.\n"
    assert haricot.json("set", "mail", "--pri", 5, "-y", "--state", "all", "--limit", 1)[0][
        "updated"] == 1
    assert haricot("move", "mail", "--to", "b", "-y", "--older-than", "1h").startswith("Moved 0")
    assert haricot("move", "mail", "--to", "b", "-y", "--state", "all", "--contains", "bob") == (
        "Moved 2 jobs to b.\n")
    assert places(client, 1, 2, 3, 4) == [
        ("mail", "buried", 5), ("mail", "ready", 5), ("b", "buried", 5), ("b", "ready", 1024)]


def test_a_tube_that_is_named_by_a_number_needs_a_state(haricot, client):
    fail_for_good(client, options="tube=7")
    assert "no job 7" in haricot.error(1, "move", 7, "--to", "b", "-y")
    assert haricot.json("move", 7, "--to", "b", "-y", "--state", "failed")[0]["moved"] == 1


BULK = {"move": (["move", "mail", "--to", "b"], "Move %s from mail to b?"),
        "set": (["set", "mail", "--pri", 5], "Set %s in mail to priority 5?"),
        "flush": (["flush"], "Delete %s from all tubes?")}


def untouched(haricot):
    return [job["id"] for job in haricot.json("failed", "mail") if job["pri"] == 1024]


@pytest.mark.parametrize("name", BULK)
def test_it_counts_asks_and_spares_what_failed_meanwhile(haricot, client, name):
    words, question = BULK[name]
    words = [*words, "--contains", "ada"]
    for body in b"ada", b"bob", b"ada":
        fail_for_good(client, body)
    said = haricot.error(2, *words, input=b"y\n")
    assert "add --yes to " + (question % "2 failed jobs").lower()[:-1] in said

    declined = haricot.on_terminal(*words, "--limit", 1)
    declined.wait_for((question % "1 of 2 failed jobs").encode())
    declined.type(b"n\n")
    assert b"nothing was" in declined.finish(status=1) and untouched(haricot) == [1, 2, 3]

    agreed = haricot.on_terminal(*words)
    agreed.wait_for((question % "2 failed jobs").encode())
    fail_for_good(client, b"ada")
    agreed.type(b"y\n")
    assert b" 2 failed jobs" in agreed.finish().splitlines()[-1]
    assert untouched(haricot) == [2, 4]


def test_flush_with_only_a_limit(haricot, client):
    for _ in range(3):
        fail_for_good(client)
    assert haricot.json("flush", "--yes", "--limit", 2) == [{"deleted": 2}]
    assert ids(haricot, "failed") == [3]


def test_a_job_whose_key_is_taken_stays(haricot, client):
    for key in range(102):
        for tube in "mail", "b":
            client.put_with(b"", f"tube={tube} key=k{key}")
    free = client.put_with(b"", "tube=mail key=free")
    assert "job 1 stays where it is: job 2 has its key in b" in haricot.error(
        1, "move", 1, "--to", "b")
    words = "move", "mail", "--to", "b", "--state", "ready", "--yes"
    result = haricot.run(*words, status=1)
    assert result.stdout == b"Moved 1 ready job to b.\n" and client.stats_job(free)["tube"] == "b"
    assert "job 1 stays in mail: its key 'k0' is taken in b" in result.stderr
    assert "2 more jobs" in result.stderr
    [again] = haricot.json(*words, status=1)
    assert (again["moved"], again["key_taken"], len(again["conflicts"])) == (0, 102, 100)


def test_a_move_into_a_full_tube_says_how_far_it_came(haricot, client):
    jobs = [fail_for_good(client) for _ in range(3)]
    haricot("configure", "b", "max-jobs=1")
    result = haricot.run("move", "mail", "--to", "b", "--yes", "--json", status=1)
    assert b'"moved":1,"stopped":"max-jobs"' in result.stdout
    assert "stopped after 1 job, because a tube is at its max-jobs" in result.stderr
    assert "refused" in haricot.error(1, "move", jobs[-1], "--to", "b")


def test_force_takes_a_job_from_its_worker(haricot, client):
    released, deleted = hold(client), hold(client)
    assert "or add --force" in haricot.error(1, "delete", deleted)
    assert haricot("delete", deleted, "--force") == "Job 2 is deleted.\n"
    assert haricot("release", released, "--force") == "Job 1 is ready.\n"
    assert "job 1 is ready, so no worker holds it" in haricot.error(1, "release", 1, "--force")
    assert client.stats_job(released)["attempts"] == 0
    client.expect(f"touch {deleted}", "NOT_FOUND")


def test_workers(haricot, daemon):
    assert haricot("workers", "--all") == "No other connections.\n"
    client = daemon.connect()
    client.put()
    assert haricot("workers") == "No workers.\n"
    busy, waiting = daemon.connect(), daemon.connect()
    held = [hold(busy) for _ in range(22)]
    waiting.expect("watch 007", "WATCHING 2")
    waiting.expect("ignore default", "WATCHING 1")
    waiting.send("reserve")
    client.wait_for("stats", "current-waiting", 1)

    heading, first, second = haricot.rows("workers")
    assert heading == ["ID", "ADDRESS", "STATE", "IDLE", "JOBS", "TUBES"]
    assert first[1:3] == ["%s:%d" % busy.socket.getsockname(), "working"]
    assert first[4].endswith(",+2") and (second[2], *second[4:]) == ("waiting", "-", "007")
    assert [row[2] for row in haricot.rows("workers", "--all")[1:]] == [
        "producer", "working", "waiting"]
    first, second = haricot.json("workers")
    assert (first["holding"], len(first["held"]), second["watched"]) == (22, 20, ["007"])
    assert set(first["held"]) < set(held) and second["worker"] is True

    assert "which held 22 jobs" in haricot("workers", "--close", first["id"])
    assert busy.read_to_end() == b""
    assert client.stats_tube("mail")["current-jobs-ready"] == 22
    assert "there is no connection" in haricot.error(1, "workers", "--close", first["id"])


def test_workers_span_pages(haricot, daemon):
    for _ in range(1003):
        assert daemon.connect().is_served()
    assert len(set(ids(haricot, "workers", "--all"))) == 1003
