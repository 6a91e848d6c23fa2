"""`haricot put`, and the arguments that all commands share."""

import re

import pytest

from harness.command import address_of
from harness.programs import COMMAND_RELEASE
from harness.usage import MIB, peak_resident

EVERY_BYTE = bytes(range(256)) + b"\r\n\n"


def bodies(client):
    return [client.job(f"peek {n + 1}").body for n in range(client.stats()["total-jobs"])]


def test_the_body_is_the_argument_or_stdin_byte_for_byte(command, either):
    haricot, client = command(either), either.connect()
    assert haricot("put", "mail", " a b ", "--pri", "010", "--delay", "1h", "--ttr", "5M") == "1\n"
    assert haricot("put", "mail", input=EVERY_BYTE) == "2\n"
    assert haricot("put", "mail", "", input=b"unread") == "3\n"
    assert haricot("put", "mail", "--", "--json") == "4\n"
    assert bodies(client) == [b" a b ", EVERY_BYTE, b"", b"--json"]
    job = client.stats_job(1)
    assert (job["tube"], job["pri"], job["delay"], job["ttr"]) == ("mail", 10, 3600, 300)


def test_key_and_rule(haricot, client):
    words = ["put", "mail", "x", "--key", "k", "--max-attempts", 4, "--jitter", 5,
             "--backoff", "Steps:500ms, 1m"]
    assert [haricot.json(*words)[0]["existed"] for _ in range(2)] == [False, True]
    assert client.stats_job(1)["rule"] == "max-attempts=4 backoff=steps:0.5,60 jitter=5"
    assert client.stats()["total-jobs"] == 1


@pytest.mark.parametrize("text", [b"a\n b \nc\n", b"a\r\n b \r\nc\r\n", b"a\n b \nc",
                                  b"\xef\xbb\xbfa\r\n\r\n b \n \t\n\nc\r\n\r\n"])
def test_lines_as_people_save_them(haricot, client, text):
    assert haricot("put", "mail", "--lines", input=text) == "1\n2\n3\n"
    assert bodies(client) == [b"a", b" b ", b"c"]


@pytest.mark.parametrize("text, cause", [("a\nb\n".encode("utf-16"), "UTF-16"),
                                         (b"a\rb\r", "CR alone")])
def test_lines_that_would_be_misread_are_refused(haricot, client, text, cause):
    assert cause in haricot.error(2, "put", "mail", "--lines", input=text)
    assert bodies(client) == []


def test_many_lines_keep_their_order(command, either):
    text = "".join(f"{n}\n" for n in range(1, 5001))
    assert command(either)("put", "mail", "--lines", input=text.encode()) == text
    assert either.connect().job("peek 4321").body == b"4321"


def test_lines_go_as_they_come_also_across_a_restart(start, command, tmp_path):
    daemon = start("-l", f"unix:{tmp_path}/q.sock")
    producer = command(daemon).start("put", "mail", "--lines")
    producer.feed(b"before\n")
    producer.wait_for_log("1\n")
    client = daemon.crash_and_restart()
    producer.feed(b"after\n")
    assert producer.wait_for_exit() == 0
    assert bodies(client) == [b"after"]


def test_memory_does_not_follow_the_input(daemon, command):
    producer = command(daemon, program=COMMAND_RELEASE).start("put", "mail", "--lines")
    producer.feed((b"x" * 9999 + b"\n") * 6000)
    producer.wait_for_log("\n6000\n")
    assert peak_resident(producer) < 30 * MIB


def test_a_line_that_is_too_long_stops_it_there(haricot, client):
    text = b"a\n\n" + b"x" * 65535 + b"\r\n" + b"x" * 65536 + b"\nb\n"
    result = haricot.run("put", "mail", "--lines", input=text, status=1)
    assert result.stdout == b"1\n2\n"
    assert re.search("stopped at line 4: .* 65535 bytes. Before it, 2 jobs went in", result.stderr)
    assert client.stats()["total-jobs"] == 2


def test_refusals_say_why_and_how_far(haricot, client):
    assert "65535 bytes" in haricot.error(1, "put", "mail", input=b"x" * 65536)
    client.expect("configure-tube mail max-jobs=2", "CONFIGURED")
    said = haricot.error(1, "put", "mail", "--lines", input=b"a\nb\nc\nd\n")
    assert re.search("line 3: .*max-jobs.* Before it, 2 jobs went in.\n", said)
    client.expect("drain on", "DRAINING")
    assert "drain off" in haricot.error(1, "put", "other", "x")


def test_output_that_cannot_be_written_is_an_error(haricot):
    with open("/dev/full", "wb") as full:
        producer = haricot.start("put", "mail", "--lines", stdout=full)
    producer.feed(b"a\n")
    assert producer.wait_for_exit() == 1
    assert "No space left on device. Before it, 1 job went in" in producer.log


@pytest.mark.parametrize("words, advice", [
    (["put"], "TUBE is required; see `haricot put --help`"),
    (["put", "a b\x1b", "x"], r"'a b\x1b' is no tube name"),
    (["put", "a", "x", "--delay", "soon"], "--delay: 'soon' is not a time such as"),
    (["put", "a", "x", "--pri", "4294967296"], "from 0 to 4294967295"),
    (["put", "a", "x", "--key", "a b"], "no space"),
    (["put", "a", "x", "--backoff", "fast"], "exponential:BASE"),
    (["put", "a", "--lines", "--key", "k"], "no BODY or --key"),
    (["put", "a", "two", "words"], "not expected: words"),
    (["work", "a", "./send.sh"], "name a program after --"),
    (["put", "a", "++"], "write -- before"),
    (["retry"], "retry --all [TUBE]"),
    (["flush", "--state", "reserved"], "ready, delayed, failed or all"),
    (["configure", "a", "attempts=3"], "expected max-attempts, backoff"),
    (["status", "--server", "a:b"], "HOST:PORT"),
    (["stauts"], "see `haricot --help`"),
    ([], "Examples:"),
])
def test_bad_arguments_are_named_before_any_connection(command, tmp_path, words, advice):
    assert advice in command(f"unix:{tmp_path}/none").error(2, *words)


def test_every_command_has_help_with_examples(command, tmp_path):
    haricot = command(f"unix:{tmp_path}/none")
    names = re.findall(r"^  (\w+) {2,}", haricot("--help").split("Subcommands:")[1], re.MULTILINE)
    assert len(names) == 30
    assert haricot("help", "put") == haricot("put", "--help")
    for name in names:
        assert re.search(rf"Examples:\n  haricot {name}\b", haricot(name, "--help"))


def test_the_flag_wins_over_the_variable(command, daemon, tmp_path):
    haricot = command(f"unix:{tmp_path}/none")
    assert f"cannot connect to unix:{tmp_path}/none" in haricot.error(3, "put", "a", "x")
    assert haricot("-s", address_of(daemon), "put", "a", "x") == "1\n"
    assert haricot("PUT", "a", "x", "--server", f"LocalHost:{daemon.port}") == "2\n"
