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


def test_cluster_shows_the_nodes_and_moves_the_lead(command, cluster):
    leader, haricot = cluster.leader(), command(joined(*cluster.nodes))
    records = haricot.json("cluster")
    assert [each["type"] for each in records] == ["cluster", "node", "node", "node", "etcd"]
    assert records[0]["leader"] == leader.name
    assert records[-1]["health"] == "healthy" and records[-1]["quota_bytes"] == 2 << 30
    assert [row[:2] for row in haricot.rows("cluster")[2:6]] == [["NODE", "ROLE"], *(
        [node.name, "leader" if node is leader else "follower"] for node in cluster.nodes)]
    assert "are one cluster; write" in command(*cluster.nodes).error(2, "status")

    said = haricot("cluster", "step-down")
    assert said == f"{leader.name} has stepped down, and {cluster.leader().name} leads.\n"
    assert cluster.leader() is not leader


def test_a_node_without_a_leader(command, start_cluster, own_etcd, daemon, stopped):
    node = start_cluster("--cluster-timeout", "200ms", size=0, etcd=own_etcd()).add()
    haricot = command(node)
    result = haricot.run("cluster", status=3)
    assert b"no leader" in result.stdout and b"unhealthy" in result.stdout
    assert "q1 has no leader" in result.stderr
    for words in ["status"], ["cluster", "step-down"]:
        assert "has no leader" in haricot.error(3, *words)
    said = command(joined(stopped, node)).error(3, "status", "--server-timeout", 2)
    assert f"{address_of(node)} has no leader" in said and "See `haricot cluster`" in said
    assert command(joined(node, daemon))("put", "a", "x") == "1\n"


def test_a_producer_and_a_worker_outlive_their_node(command, cluster):
    leader = cluster.leader()
    haricot = command(joined(leader, *cluster.followers()))
    worker = haricot.start("work", "a", "--max-jobs", 2, "--", "cat")
    producer = haricot.start("put", "a", "--lines")
    producer.feed(b"before\n")
    worker.wait_for_log("job 1, attempt 1: done")
    producer.wait_for_log("1\n")
    leader.kill()
    producer.feed(b"after\n")
    assert (producer.wait_for_exit(), producer.log) == (0, "1\n2\n")
    assert worker.wait_for_exit() == 0
    assert "after\na job 2, attempt 1: done" in worker.log
