"""The command with a cluster's nodes. Where it can, a relay to a lone server stands in for a node,
which lets a test lose it at an exact moment."""

import json
import signal
import subprocess

import pytest

from harness.command import address_of
from harness.php import EXAMPLES
from harness.stand_ins import StandIn, linger, relay, tls_front


def joined(*nodes):
    return "+".join(map(address_of, nodes))


@pytest.fixture
def node(daemon, cleanup):
    """Makes a node that is lost when it is about to send a reply with these bytes in it."""
    return lambda fatal: StandIn(
        lambda peer: relay(peer, daemon, cuts=lambda reply: fatal in reply), cleanup)


@pytest.fixture
def stopped(start):
    server = start()
    server.stop()
    return server


def test_nodes_that_refuse_hang_up_or_are_frozen_are_passed_over(command, daemon, stopped, cleanup):
    closing, frozen = StandIn(lambda peer: None, cleanup), StandIn(linger, cleanup)
    assert command(joined(stopped, closing, frozen, daemon))("put", "a", "x") == "1\n"
    said = command(joined(stopped, closing, frozen)).error(3, "status", "--server-timeout", 0.5)
    assert f"cannot connect to {address_of(stopped)}" in said
    assert f"{address_of(frozen)} did not reply" in said


def test_tls_nodes(command, daemon, stopped, certificates, cleanup):
    expired, good = (f"tls:{address_of(StandIn(tls_front(daemon, identity), cleanup))}"
                     for identity in (certificates.expired, certificates.server))
    haricot = command(joined(f"tls:{address_of(stopped)}", expired, good),
                      HARICOT_TLS_CA=certificates.ca)
    assert haricot("put", "a", "x") == "1\n"
    assert "write tls: before each" in command(joined(good, daemon)).error(2, "status")


def test_a_put_is_repeated_only_with_a_key(command, node, daemon, client):
    haricot = command(joined(node(b"INSERTED"), daemon))
    assert "may or may not" in haricot.error(5, "put", "a", "x")
    assert haricot("put", "a", "x", "--key", "k") == "2\n"
    assert (client.stats()["total-jobs"], client.stats()["cmd-put-with"]) == (2, 3)


def test_a_load_names_the_lines_in_doubt_and_goes_on(command, node, daemon, client):
    lines = [{"type": "dump", "version": 1},
             *({"type": "job", "tube": "a", "body": "", "key": key} for key in (None, "k", None)),
             {"type": "tube", "tube": "a", "jitter": 1},
             {"type": "job", "tube": "b", "body": ""}, {"type": "end"}]
    result = command(joined(node(b"INSERTED"), daemon)).run(
        "load", input="\n".join(map(json.dumps, lines)).encode(), status=5)
    assert "replies were lost: lines 2, 4." in result.stderr
    assert b"Loaded 1 job and the settings of 1 tube; 1 had a key" in result.stdout
    assert client.stats()["total-jobs"] == 4


def test_a_dump_goes_on_where_it_was(command, haricot, node, daemon):
    bodies = [f"{n}-{'x' * 1000}" for n in range(300)]
    haricot("put", "a", "--lines", input="\n".join(bodies).encode())
    for fatal in b"jobs:", b"FOUND 200 ":
        dump = command(joined(node(fatal), daemon)).json("dump")
        assert [line.get("body") for line in dump] == [None, *bodies, None]


def test_a_waiting_worker_leaves_a_frozen_node(command, start, cleanup):
    first, second = start(), start()
    worker = command(joined(first, second)).start("work", "a", "--max-jobs", 1, "--", "cat")
    first.connect().wait_for("stats", "current-waiting", 1)
    first.signal(signal.SIGSTOP)
    cleanup.callback(first.signal, signal.SIGCONT)
    command(second)("put", "a", "x")
    assert worker.wait_for_exit() == 0
    assert f"{address_of(first)} has stopped answering" in worker.log
    assert "attempt 1: done" in worker.log


def test_php_hashes_a_cluster_as_its_first_node():
    def homes(*servers):
        tubes = [f"tube-{n}" for n in range(20)]
        names = subprocess.run(["php", EXAMPLES / "server_for_tube.php", ",".join(servers), *tubes],
                               capture_output=True, text=True, check=True).stdout.split()
        return [servers.index(name) for name in names]

    assert homes("a:1+x:1", "b:1+y:1+z:1") == homes("a:1", "b:1")
    assert homes("a:1", "unix:/q+1") != homes("a:1", "unix:/q")


@pytest.mark.parametrize("action", [[], ["step-down"]])
def test_a_server_that_is_in_no_cluster(command, haricot, beanstalkd, action):
    assert "is in no cluster" in haricot.error(1, "cluster", *action)
    beanstalkd.connect()
    assert "is beanstalkd" in command(beanstalkd).error(4, "cluster", *action)
