"""Where Haricot differs from beanstalkd on purpose. Signals have a file of their own."""

import pytest


def test_lines_may_end_in_a_bare_lf(client):
    client.write(b"put 0 0 60 2\nhi\nput 0 0 60 2\nho\r\npeek 1\npeek 2\n")
    client.half_close()
    assert client.read_to_end() == (
        b"INSERTED 1\r\nINSERTED 2\r\nFOUND 1 2\r\nhi\r\nFOUND 2 2\r\nho\r\n")


def test_a_body_needs_its_crlf_after_a_line_that_had_one(client):
    client.write(b"put 0 0 60 2\r\nhi\n\n")
    assert client.read_status() == "EXPECTED_CRLF"


def test_letter_case_of_verbs_and_spare_spaces_do_not_matter(client):
    assert client.document("STATS")["cmd-stats"] == 1
    client.expect("use  Mixed ", "USING Mixed")
    client.expect("Put 0 0 9 1", "INSERTED 1", b"x")
    client.expect("stats-tube mixed", "NOT_FOUND")


def test_the_body_of_a_malformed_put_is_not_run(client):
    job = client.put(b"safe")
    client.expect("put -1 0 60 8", "BAD_FORMAT")
    client.send(f"delete {job}")
    assert client.job(f"peek {job}") == (job, b"safe")


def test_the_body_of_an_oversized_put_is_refused_at_once_and_not_run(start):
    client = start("-z", 4).connect()
    job = client.put(b"safe")
    client.expect("put 0 0 60 8", "JOB_TOO_BIG")
    client.send(f"delete {job}")
    assert client.job(f"peek {job}") == (job, b"safe")


@pytest.mark.parametrize("line, reply", [
    ("put", "BAD_FORMAT"),
    ("delete", "BAD_FORMAT"),
    ("kick -1", "BAD_FORMAT"),
    ("reserve-with-timeout abc", "BAD_FORMAT"),
    ("quitter", "UNKNOWN_COMMAND"),
    ("pause-tubedefault 1", "UNKNOWN_COMMAND"),
])
def test_a_sloppy_line_is_refused_and_the_next_one_runs(client, line, reply):
    client.expect(line, reply)
    assert client.stats_tube("default")["pause"] == 0


def test_an_overlong_line_gets_one_error_and_the_next_one_runs(client):
    client.expect("kick " + "1".zfill(217), "KICKED 0")
    for length in [*range(218, 226), *range(438, 448), *range(1014, 1024), 100_000]:
        client.write(b"kick " + b"1".zfill(length) + b"\r\nlist-tube-used\r\n")
        assert [client.read_status(), client.read_status()] == ["BAD_FORMAT", "USING default"]


@pytest.mark.parametrize("path", ["/", "/" + "a" * 2000], ids=["short", "overlong"])
def test_an_http_request_is_closed_before_its_body_runs(daemon, client, path):
    job = client.put(b"safe")
    browser = daemon.connect()
    browser.write(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\n"
                  f"delete {job}\r\n".encode())
    assert b"DELETED" not in browser.read_to_end()
    daemon.wait_for_log("HTTP")
    assert client.job(f"peek {job}") == (job, b"safe")


def test_the_pause_of_an_empty_tube_outlasts_its_user(daemon, client):
    operator = daemon.connect()
    operator.expect("use quiet", "USING quiet")
    operator.expect("pause-tube quiet 600", "PAUSED")
    operator.close()
    client.wait_for("stats", "current-connections", 1)
    client.expect("use quiet", "USING quiet")
    client.expect("watch quiet", "WATCHING 2")
    client.put()
    client.expect("reserve-with-timeout 0", "TIMED_OUT")
