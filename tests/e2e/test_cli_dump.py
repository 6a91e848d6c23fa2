"""`haricot dump` and `haricot load`."""

import json
import random

import pytest

from harness.programs import ROOT
from harness.stand_ins import StandIn, relay

VERSION_1 = (ROOT / "tests/client/fixtures/dump-1.jsonl").read_bytes()
VERSION_2 = (ROOT / "tests/client/fixtures/dump-2.jsonl").read_bytes()
START, END = b'{"type":"dump","version":1}\n', b'{"type":"end"}\n'
JOB = b'{"type":"job","tube":"t","body":"x"}\n'


def parse(dump):
    return [json.loads(line) for line in dump.splitlines()]


def without(lines, *keys):
    return [{key: value for key, value in line.items() if key not in keys} for line in lines]


@pytest.mark.parametrize("saved", [
    VERSION_1, VERSION_1.rstrip(), b"\xef\xbb\xbf" + VERSION_1.replace(b"\n", b" \r\n\r\n"),
    VERSION_1.replace(b'"job"', b'" Job"').replace(b":1024", b":1024.0")],
    ids=["clean", "no last line end", "from Windows", "edited"])
def test_version_1_loads_and_dumps_again(haricot, client, saved):
    assert haricot("load", input=saved) == "Loaded 4 jobs and the settings of 1 tube.\n"
    assert client.job("peek 3").body == b"\0\xff\r\n"
    assert client.job("peek-error 4").body == b"\xff\x1b[2J"
    client.job("reserve-job 3")

    dumped = parse(haricot("dump"))
    moving = "id", "pause_ms", "delay_ms"
    assert without(dumped, *moving) == without(parse(VERSION_1), *moving)
    assert 500_000 < dumped[1]["pause_ms"] <= 600_000
    assert 3_500_000 < dumped[3]["delay_ms"] <= 3_600_000


def test_a_dump_says_version_2_only_if_it_needs_to(haricot):
    assert haricot("load", input=VERSION_2) == "Loaded 1 job and the settings of 2 tubes.\n"
    assert without(parse(haricot("dump")), "id") == without(parse(VERSION_2), "id")
    haricot("configure", "emails", "history=default", "reset-on-kick=default")
    assert parse(haricot("dump", "emails"))[0]["version"] == 1
    assert parse(haricot("dump"))[0]["version"] == 2


def test_any_bytes_survive_and_a_dump_changes_nothing(command, either, start):
    rng = random.Random(1)
    bodies = [b"", b"\xed\xa0\x80", "\u2028\U0001f600\x7f\0".encode(), rng.randbytes(65535),
              *(rng.randbytes(size) for size in range(300))]
    source, target = either.connect(), start()
    for body in bodies:
        source.put(body)
    before = without([source.stats_job(1)], "age")
    command(target)("load", input=command(either).run("dump").stdout)
    assert without([source.stats_job(1)], "age") == before
    copy = target.connect()
    assert [copy.reserve().body for _ in bodies] == bodies


def test_burial_order_is_kept_and_tubes_can_be_chosen(haricot, client):
    client.put_with(b"elsewhere", "tube=other")
    for job in reversed([client.put(b"second"), client.put(b"first")]):
        client.job(f"reserve-job {job}")
        client.expect(f"bury {job} 0", "BURIED")
    assert [job["body"] for job in parse(haricot("dump", "default"))[1:-1]] == ["first", "second"]


@pytest.fixture
def interrupted(command, daemon, client, cleanup):
    """A `haricot` whose server is sent `lines` when a reply first lists a job in `state`."""
    def make(state, *lines):
        pending = list(lines)

        def meddle(reply):
            while pending and f"state: {state}".encode() in reply:
                client.request(pending.pop(0))
            return False

        return command(StandIn(lambda peer: relay(peer, daemon, cuts=meddle), cleanup))

    return make


@pytest.mark.parametrize("words", [["dump"], ["failed"], ["jobs", "t"]])
def test_a_job_that_is_buried_again_meanwhile_comes_once(haricot, client, interrupted, words):
    more_than_a_page = range(1, 1011)
    buried = JOB.replace(b"}", b',"state":"buried"}')
    haricot("load", input=START + buried * len(more_than_a_page) + END)
    lines = interrupted("buried", "kick-job 1", "reserve-job 1", "bury 1 0").json(*words)
    assert client.stats_job(1)["reserves"] == 1
    assert [line["id"] for line in lines if "id" in line] == [*more_than_a_page]


def test_a_job_that_is_kicked_meanwhile_is_not_missed(client, interrupted):
    client.put_with(b"", "state=buried")
    client.put()
    jobs = parse(interrupted("ready", "kick-job 1")("dump"))[1:-1]
    assert sorted((job["id"], job["state"]) for job in jobs) == [(1, "ready"), (2, "ready")]


def test_beanstalkd_is_searched_below_and_above_its_first_jobs(command, beanstalkd):
    client, haricot = beanstalkd.connect(), command(beanstalkd)
    client.job(f"reserve-job {client.put(b'held')}")
    client.put(b"last in line", pri=9999)
    haricot("put", "gone", "--lines", input=b"x\n" * 600)
    client.put(b"first in line")
    client.put(b"late", pri=5, delay=600)
    haricot("flush", "gone", "--state", "ready", "--yes")
    assert [(job["id"], job["state"], job["body"]) for job in parse(haricot("dump"))[1:-1]] == [
        (1, "reserved", "held"), (2, "ready", "last in line"), (603, "ready", "first in line"),
        (604, "delayed", "late")]


def test_the_way_back_to_beanstalkd(command, beanstalkd):
    client = beanstalkd.connect()
    assert "left out of 4 lines" in command(beanstalkd).run("load", input=VERSION_1).stderr
    assert [(job["tube"], job["state"], job["pri"], job["ttr"])
            for job in map(client.stats_job, range(1, 5))] == [
        ("emails", "ready", 7, 2), ("emails", "delayed", 1024, 60), ("images", "ready", 0, 60),
        ("emails", "buried", 9, 60)]
    assert client.stats_tube("emails")["pause"] == 600


@pytest.mark.parametrize("line, cause", [
    (JOB[:20], "is not a JSON object"),
    (b"[1]", "is not a JSON object"),
    (b'"text"', "is not a JSON object"),
    (b'{"type":"end"} {"type":"end"}', "is not a JSON object"),
    (b'{"type":"job","tube":"t","body":"a","body":"b"}', "unknown or repeated"),
    (b'{"type":"job","tube":"t"}', "it has no 'body'"),
    (b'{"type":"job","tube":"t","body":{"a":1}}', "write a JSON body as a string"),
    (b'{"type":"job","tube":"t","body_base64":"A=B="}', "not padded base64"),
    (b'{"type":"job","tube":"t","body":"","body_base64":""}', "unknown or repeated"),
    (b'{"type":"job","tube":"t","body":"","priority":1}', "'priority' is unknown"),
    (b'{"type":"job","tube":"t","body":"","pri":-1}', "'pri' must be a whole number"),
    (b'{"type":"job","tube":"t","body":"","pri":4294967296}', "limit of 4294967295"),
    (b'{"type":"job","tube":"t\\r\\nkick 1","body":""}', r"'t\r\nkick 1' is no tube name"),
    (b'{"type":"job","tube":"t","body":"","state":"done"}', "'done' is not ready"),
    (b'{"type":"tube","tube":"t","backoff":"soon"}', "exponential:BASE"),
    (b'{"type":"dump","version":3,"more":1}', "only dumps of version 1 and 2"),
    (b'{"type":"tube","tube":"t","history":60}', 'need a dump that starts with "version":2'),
    (b'{"type":"tube","tube":"t","reset_on_kick":1}', "must be true or false"),
])
def test_a_bad_line_is_named_with_what_came_before(haricot, client, line, cause):
    said = haricot.error(2, "load", input=START + JOB + b"\n" + JOB + line + b"\n" + JOB + END)
    assert "stopped at line 5: " in said and cause in said and "Before it, 2 jobs went in" in said
    assert client.stats()["total-jobs"] == 2


def test_what_is_no_whole_dump(haricot, client):
    assert "the input is empty" in haricot.error(2, "load")
    assert "line 1: a dump starts with" in haricot.error(2, "load", input=JOB)
    assert "cut short" in haricot.error(2, "load", input=START + JOB)
    assert "cut short" in haricot.error(2, "load", input=START + START + END)
    assert haricot.json("load", input=(START + JOB + END) * 2)[0]["loaded"] == 2
    assert client.stats()["total-jobs"] == 3


def test_a_refusal_names_the_later_lines_that_went_in(haricot, client):
    client.expect("configure-tube full max-jobs=0", "CONFIGURED")
    full = JOB.replace(b'"t"', b'"full"')
    said = haricot.error(1, "load", input=START + JOB + full + JOB + JOB + full + JOB + END)
    assert "line 3: " in said and "1 job went in. So did lines 4-5, 7," in said
