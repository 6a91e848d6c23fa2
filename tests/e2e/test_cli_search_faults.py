"""Searches and repairs with an older server, with a slow or frozen one, and when a node is lost."""

import re
import threading
import time

import pytest

from harness.command import address_of
from harness.endings import fail_for_good, finish, ids
from harness.programs import ROOT
from harness.stand_ins import Rewritten, StandIn, relay
from harness.waiting import PATIENCE

NEWER_VERB = re.compile(rb"^(?=(find|count|move|set|rerun)-jobs |(show|edit|move|set|rerun)-job |"
                        rb"peek-finished|report|force-|list-connections|close-connection)", re.M)
NEWER_OPTION = re.compile(rb" (?=(history|reset-on-kick|contains|error|where|reason)=)")
INJECTION = b"delete 1\r\n"


@pytest.fixture
def older_haricot(daemon, cleanup):
    """The daemon, behind a relay that makes the newer commands and options unknown to it."""
    def misspell(data):
        return NEWER_OPTION.sub(b" x", NEWER_VERB.sub(b"x", data))

    server = StandIn(lambda peer: relay(Rewritten(peer, misspell), daemon), cleanup)
    server.connect = daemon.connect
    return server


@pytest.fixture(params=["older_haricot", "beanstalkd"])
def older(request):
    """It has one failed job."""
    server = request.getfixturevalue(request.param)
    client = server.connect()
    client.expect(f"bury {client.job(f'reserve-job {client.put()}').id} 0", "BURIED")
    return server


def test_what_is_newer_exits_with_4_and_changes_nothing(command, older):
    for words in (["history"], ["failed", "--history"], ["failed", "--group-by", "error"],
                  ["failed", "--label"], ["jobs", "default", "--contains", "j"], ["workers"],
                  ["workers", "--close", 1], ["retry", 1, "--again"], ["release", 1, "--force"],
                  ["retry", "--all", "--history"], ["retry", "--all", "--contains", "j"],
                  ["flush", "-y", "--contains", "j"], ["flush", "-y", "--limit", 1], ["edit", 1],
                  ["delete", 1, "--force"], ["move", 1, "--to", "b"], ["set", 1, "--pri", 5],
                  ["move", "default", "--to", "b", "-y"], ["set", "default", "--pri", 5, "-y"],
                  ["report", 1], ["configure", "default", "history=1h"]):
        result = command(older).run(*words, input=INJECTION, status=4)
        assert re.search("needs (a newer )?Haricot", result.stderr) and not result.stdout, words
    job = older.connect().stats_job(1)
    assert (job["state"], job["tube"], job["pri"]) == ("buried", "default", 0)


def test_what_worked_there_still_does(command, older):
    haricot = command(older)
    for words in ["failed"], ["jobs", "default"], ["show", 1]:
        assert ids(haricot, *words) == [1]
        screen = haricot.on_terminal(*words).finish()
        assert b"default" in screen or b"failed" in screen
        assert b"LABEL" not in screen and b"haricot:" not in screen
    assert haricot.error(1, "show", 9) == "haricot: there is no job 9\n"
    assert haricot.json("retry", "--all") == [{"retried": 1}]


def test_a_dump_of_version_2(command, older_haricot, beanstalkd, client):
    dump = (ROOT / "tests/client/fixtures/dump-2.jsonl").read_bytes()
    said = command(older_haricot).error(4, "load", input=dump)
    assert "line 2: " in said and "needs a newer Haricot" in said
    assert client.stats()["total-jobs"] == 0
    beanstalkd.connect()
    assert "left out of 2 lines" in command(beanstalkd).run("load", input=dump).stderr


def test_a_scan_may_outlast_the_reply_timeout(command, daemon, client, cleanup):
    def delay(reply):
        time.sleep(0.7 if re.search(rb"\njobs:|FLUSHED", reply) else 0)
        return False

    fail_for_good(client)
    haricot = command(StandIn(lambda peer: relay(peer, daemon, cuts=delay), cleanup))
    words = "--contains", "job", "--server-timeout", 0.5
    assert ids(haricot, "failed", *words) == [1]
    assert haricot.json("flush", "--yes", *words) == [{"deleted": 1}]


def test_a_server_that_freezes_in_a_scan_is_given_up(command, daemon, client, cleanup):
    frozen, thawed = threading.Event(), threading.Event()
    cleanup.callback(thawed.set)

    def freeze(reply):
        if b"FLUSHED" in reply:
            frozen.set()
        return frozen.is_set() and thawed.wait(PATIENCE)

    fail_for_good(client)
    haricot = command(StandIn(lambda peer: relay(peer, daemon, cuts=freeze), cleanup))
    result = haricot.run("flush", "--yes", "--contains", "job", "--server-timeout", 0.5, status=3)
    assert "has stopped answering" in result.stderr and "may have been changed" in result.stderr
    assert result.stdout == b""


@pytest.fixture
def losing(command, daemon, client, cleanup):
    """Makes a `haricot` whose first node is lost instead of sending a reply with these bytes."""
    client.expect("configure-tube mail history=1h", "CONFIGURED")

    def make(fatal):
        node = StandIn(lambda peer: relay(peer, daemon, cuts=lambda reply: fatal in reply), cleanup)
        return command(f"{address_of(node)}+{address_of(daemon)}")

    return make


def test_a_search_goes_on_with_the_next_node(losing, haricot, client):
    haricot("put", "mail", "--lines", input=b"x\n" * 1100)
    assert ids(losing(b"id: 1050\n"), "jobs", "mail", "--contains", "x") == [*range(1, 1101)]
    job = finish(client, b"the end", b"no route")
    assert ids(losing(b"outcome"), "history") == [job]
    assert losing(b"groups:").json("failed", "--history", "--group-by", "error")[0]["count"] == 1
    assert losing(b"FOUND %d" % job)("show", job, "--body") == "the end"


def test_a_change_is_not_repeated_on_the_next_node(losing, client):
    finish(client)
    assert "may or may not have been put again" in losing(b"INSERTED").error(
        5, "retry", 1, "--again")
    said = losing(b"key-taken").error(3, "move", "mail", "--to", "b", "--state", "ready", "-y")
    assert "may have been changed" in said
    assert (client.stats()["cmd-rerun-job"], client.stats()["cmd-move-jobs"]) == (1, 1)


def test_a_cluster_is_searched_and_mended_after_it_loses_its_leader(command, start_cluster):
    cluster = start_cluster("--history", "1h")
    leader, followers = cluster.leader(), cluster.followers()
    haricot = command("+".join(map(address_of, [leader, *followers])))
    client = followers[0].connect()
    buried, finished = fail_for_good(client, b"ada"), finish(client, b"ada", b"gone")
    held = client.job(f"reserve-job {client.put()}").id
    leader.kill()
    assert ids(haricot, "failed", "--history", "--contains", "ada") == [buried, finished]
    haricot("edit", buried, "bob")
    [result] = haricot.json("retry", "--all", "--history", "--contains", "ada")
    assert (result["retried"], result["rerun"]) == (0, 1)
    [worker] = haricot.json("workers")
    assert worker["held"] == [held]
    haricot("workers", "--close", worker["id"])
    assert client.read_to_end() == b""
