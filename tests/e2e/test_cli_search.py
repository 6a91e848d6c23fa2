"""Filters, labels and groups in `haricot jobs` and `failed`."""

import pytest

from harness.endings import fail_for_good, finish, hold, ids, laravel_body

NASTY = b"\x1b]0;title\x07\xc2\x9b2J\xe2\x80\xae"


@pytest.fixture
def four(client):
    """Failed jobs 1 to 4."""
    for name, customer, error in [
            ("App\\Jobs\\Mail", 7, b"Timed out after 30 s"),
            ("App\\Jobs\\Mail", "Zoë 100%", b"Timed out after 31 s\nin a/b.php"),
            ("App\\Jobs\\Bill", 7, b"Card declined"),
            ("App\\Jobs\\Mail", 77, b"Timed out after 5 s")]:
        fail_for_good(client, laravel_body(name, customer), error)


@pytest.mark.parametrize("listing", [["failed"], ["jobs", "mail"]], ids=lambda words: words[0])
def test_filters(haricot, four, listing):
    for words, expected in [
            (["--contains", "App\\Jobs\\Mail"], [1, 2, 4]), (["--contains", "Zoë 100%"], [2]),
            (["--error", "a/b.php"], [2]), (["--error", "timed"], []),
            (["--where", "/data/customer=7"], [1, 3]),
            (["--where", "/data/customer=7", "--where", "/displayName=App\\Jobs\\Bill"], [3]),
            (["--error", "Timed", "--limit", 2], [1, 2]), (["--contains", "x\r\nkick 9"], [])]:
        assert ids(haricot, *listing, *words) == expected, words


def test_a_limit_holds_over_states_and_tubes(command, either):
    haricot, client = command(either), either.connect()
    for tube in "a", "a", "b", "b":
        client.expect(f"use {tube}", f"USING {tube}")
        job = client.job(f"reserve-job {client.put()}").id
        client.expect(f"bury {job} 0", "BURIED")
    client.put()
    assert [row[0] for row in haricot.rows("failed", "--limit", 3)[1:]] == ["1", "2", "3"]
    assert len(ids(haricot, "jobs", "b", "--limit", 2)) == 2
    assert haricot.json("retry", "--all", "--limit", 3) == [{"retried": 3}]
    assert ids(haricot, "failed") == [4]


def test_labels_leave_piped_columns_as_they_are(command, daemon, client):
    haricot = command(daemon, NO_COLOR=1)
    for body in laravel_body("App\\Jobs\\Zoë", 1), b"42", b"default":
        fail_for_good(client, body)
    jobs = ["ID", "STATE", "PRI", "AGE", "LEFT", "ATTEMPTS", "BYTES", "KEY"]
    failed = ["ID", "TUBE", "ATTEMPTS", "CAUSE", "FAILED AT", "ERROR"]
    assert haricot.rows("jobs", "mail", "--contains", "4")[0] == jobs
    assert haricot.rows("failed", "--contains", "4")[0] == failed
    assert [row[-1] for row in haricot.rows("jobs", "mail", "--label")] == [
        "LABEL", "App\\Jobs\\Zoë", "42", "default"]
    assert [job["label"] for job in haricot.json("failed")] == ["App\\Jobs\\Zoë", "42", "default"]
    lines = haricot.on_terminal("failed").finish().decode().splitlines()
    assert "App\\Jobs\\Zoë  no route" in lines[1]
    assert {line.index("no route") for line in lines[1:]} == {lines[0].index("ERROR")}


def test_an_error_of_an_earlier_attempt_is_marked(haricot, client):
    job = hold(client)
    client.fail(job, b"no route")
    client.job(f"reserve-job {job}")
    client.expect(f"bury {job} 0", "BURIED")
    assert b"(earlier attempt) no route" in haricot.on_terminal("failed").finish()
    assert haricot.rows("failed")[1][-1] == "no route"
    assert "The error is from an earlier attempt" in haricot("show", job)


def test_a_group_can_be_listed_and_retried_by_its_reason(haricot, four):
    heading, timeouts, cards = haricot.rows("failed", "--group-by", "error")
    assert heading == ["COUNT", "FIRST", "LAST", "LATEST", "REASON"]
    assert (timeouts[0], timeouts[-1]) == ("3", "Timed out after # s")
    assert (cards[0], *cards[-2:]) == ("1", "3", "Card declined")
    assert ids(haricot, "failed", "--reason", timeouts[-1]) == [1, 2, 4]
    assert haricot("retry", "--all", "--reason", timeouts[-1]) == "Made 3 failed jobs ready.\n"
    assert ids(haricot, "failed") == [3]


def test_other_groupings(haricot, four):
    def groups(*words):
        return {each["key"]: each["count"] for each in haricot.json("failed", "--group-by", *words)}

    assert groups("Label") == {"App\\Jobs\\Mail": 3, "App\\Jobs\\Bill": 1}
    assert groups("cause") == {"failed": 4} and groups("tube", "--error", "Card") == {"mail": 1}
    assert groups("/data/customer") == {"7": 2, "77": 1, "Zoë 100%": 1}
    assert groups("/data/customer", "--limit", 1) == {"7": 2}
    said = haricot.run("failed", "--group-by", "/data/customer", "--limit", 1).stderr
    assert "2 failed jobs in smaller groups" in said
    assert haricot("failed", "default", "--group-by", "error") == "No failed jobs in default.\n"


def test_a_body_too_large_for_where_is_owned_up_to(command, start):
    daemon = start("-z", 2 << 20)
    fail_for_good(daemon.connect(), b'{"a":"%s","id":7}' % (b"x" * (1 << 20)))
    for words in [], ["--group-by", "error"]:
        said = command(daemon).run("failed", "--where", "/id=7", *words).stderr
        assert "1 large job may have been missed" in said


def test_no_control_character_reaches_a_terminal(command, start):
    daemon = start("--history", "1h")
    haricot, client = command(daemon, NO_COLOR=1), daemon.connect()
    fail_for_good(client, NASTY, NASTY)
    finish(client, NASTY + b"\xff", NASTY)
    for words in (["jobs", "mail"], ["failed", "--history"], ["history"], ["history", "--json"],
                  ["show", 2], ["show", 2, "--body"], ["show", 2, "--json"],
                  ["failed", "--group-by", "label"], ["failed", "--group-by", "error", "--json"]):
        screen = haricot.on_terminal(*words).finish().decode().replace("\r\n", "")
        assert screen.isprintable() and "title" in screen, words


@pytest.mark.parametrize("words, cause", [
    (["flush", "--yes", "--contains", ""], "--contains: '' is not a text of 1 to 256 bytes"),
    (["failed", "--error", "x" * 257], "1 to 256 bytes"),
    (["failed", "--where", "customer.id=7"], "such as /customer/id=7"),
    (["failed", "--where", "/id"], "POINTER=VALUE"),
    (["failed", *["--where", "/a=1"] * 9], "at most 8"),
    (["failed", "--contains", " " * 256, "--error", " " * 256], "the filter is too long"),
    (["failed", "--contains", "a", "--contains", "b"], "--contains"),
    (["failed", "--limit", 0], "--limit: '0' is not a whole number from 1"),
    (["failed", "--group-by", "customer"], "JSON Pointer such as"),
    (["history", "--outcome", "buried"], "flushed, retried, expired or discarded"),
    (["retry", 1, "--contains", "x"], "need --all"),
    (["retry", "--all", "--again"], "--again takes ids"),
    (["release", 1], "add --force"),
    (["move", "mail"], "--to is required"),
    (["move", "mail", "--to", "mail"], "the tube that the jobs are in"),
    (["move", "mail", 1, "--to", "b"], "one tube, or only ids"),
    (["move", "mail", "--to", "a b"], "is no tube name"),
    (["set", 1, 2, "--pri", 1, "--state", "ready"], "one tube, or only ids"),
    (["set", "mail", "--pri", 1, "--state", "reserved"], "ready, delayed, failed or all"),
], ids=lambda value: value if isinstance(value, str) else value[0])
def test_bad_arguments_are_named_and_change_nothing(haricot, client, words, cause):
    job = fail_for_good(client)
    assert cause in haricot.error(2, *words)
    assert client.stats_job(job)["state"] == "buried"
