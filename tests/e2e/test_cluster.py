"""Several nodes serve one queue, under each node's own guards and limits."""

import os
import signal

from harness.connection import frame
from harness.waiting import wait_until


def test_every_node_serves_the_same_queue(cluster):
    clients = [node.connect() for node in cluster.nodes]
    leader = cluster.leader().name
    for node, client in zip(cluster.nodes, clients):
        stats = client.stats()
        assert (stats["cluster-node"], stats["cluster-leader"]) == (node.name, leader)

    first, second, third = clients
    third.send("reserve")
    first.wait_for("stats", "current-waiting", 1)
    assert first.put(b"wakes") == 1
    assert third.read_job() == (1, b"wakes")
    second.expect("delete 1", "NOT_FOUND")
    third.expect("delete 1", "DELETED")

    assert [client.put(b"%d" % pri, pri) for client, pri in zip(clients, (3, 1, 2))] == [2, 3, 4]
    assert [client.reserve().body for client in clients] == [b"1", b"2", b"3"]
    second.write(b"".join(frame("put 0 0 60 1", b"x") for _ in range(1000)))
    assert [second.read_status() for _ in range(1000)] == [f"INSERTED {n}" for n in range(5, 1005)]


def test_a_job_may_be_larger_than_a_request_to_etcd(start_cluster):
    cluster = start_cluster("-z", "5M", size=2)
    body = os.urandom(5 << 20)
    follower, = cluster.followers()
    job = follower.connect().put(body)
    # The one has followed the log as it grew, and the other reads it afresh.
    cluster.leader().kill()
    assert follower.connect().job(f"peek {job}").body == body
    follower.crash_and_restart()
    assert follower.connect().reserve() == (job, body)


def test_a_full_cluster_refuses_puts_and_can_be_drained(start_cluster):
    cluster = start_cluster("--cluster-max-bytes", "1M", size=2)
    client = cluster.followers()[0].connect()
    body = b"x" * 60_000
    replies = [client.ask("put 0 0 60 60000", body) for _ in range(20)]
    taken = replies.index("OUT_OF_MEMORY")
    assert 10 <= taken <= (1 << 20) // len(body) and set(replies[taken:]) == {"OUT_OF_MEMORY"}
    for _ in range(taken):
        client.expect(f"delete {client.reserve().id}", "DELETED")
    assert client.put(body) == taken + 1


def test_allow_and_the_limits_are_those_of_the_clients_node(start_cluster):
    cluster = start_cluster(size=0)
    strict = cluster.add("--allow", "127.0.0.2", "-z", 10)
    wait_until(lambda: strict.connect(source="127.0.0.2").document("stats-cluster")["leader"],
               "the first node to lead")
    # Its link to the leader comes from 127.0.0.1, which --allow does not have.
    lenient = cluster.add()
    assert lenient.connect().put(b"x" * 11) == 1
    assert not strict.connect().is_served()
    client = strict.connect(source="127.0.0.2")
    client.expect("put 0 0 60 11", "JOB_TOO_BIG", b"x" * 11)
    assert client.reserve().id == 1


def test_the_tube_line_that_came_last_wins(start_cluster):
    cluster = start_cluster(size=0)
    first = cluster.add("--tube", "mail max-attempts=3 max-reserved=2")
    client = first.connect()
    wait_until(lambda: "mail" in client.document("list-tubes"), "the first node's line")
    cluster.add("--tube", "mail max-attempts=7")
    client.wait_for("stats-tube mail", "max-attempts", 7)
    assert client.stats_tube("mail")["max-reserved"] == 2
    first.signal(signal.SIGHUP)
    client.wait_for("stats-tube mail", "max-attempts", 3)


def test_sigusr1_to_one_node_drains_the_cluster(start_cluster):
    cluster = start_cluster(size=2)
    client = cluster.leader().connect()
    cluster.followers()[0].signal(signal.SIGUSR1)
    client.wait_for("stats", "draining", True)
    client.expect("put 0 0 60 1", "DRAINING", b"x")
