"""Nodes and members of etcd are stopped, killed and frozen."""

import subprocess

from harness.php import SCRIPTS, php_command
from harness.waiting import PATIENCE, wait_until


def test_pheanstalk_notices_nothing_when_the_leaders_machine_dies(own_etcd, start_cluster, spawn):
    cluster = start_cluster(etcd=own_etcd(size=3).start())
    producer, worker = (
        spawn(php_command(SCRIPTS / "steady.php", node, role), stdin=subprocess.PIPE,
              stdout=subprocess.PIPE, text=True)
        for node, role in zip(cluster.followers(), ("put", "work")))
    leader, member = cluster.leader(), cluster.etcd.leader()
    bodies = [f"job-{number}" for number in range(500)] + ["last"]
    producer.stdin.write("".join(f"{body}\n" for body in bodies[:-10]))
    producer.stdin.flush()
    worked = [worker.stdout.readline() for _ in range(20)]

    leader.kill()
    member.kill()
    put = producer.communicate("".join(f"{body}\n" for body in bodies[-10:]), 3 * PATIENCE)[0]
    assert worker.wait(3 * PATIENCE) == 0 and producer.returncode == 0
    assert [line.split()[1] for line in put.splitlines()] == bodies
    assert "".join(worked) + worker.stdout.read() == put
    assert cluster.leader().connect().stats()["current-jobs-ready"] == 0


def test_step_down_and_sigterm_move_the_lead_and_clients_keep_what_they_have(cluster):
    first = cluster.leader()
    holders = {node: node.connect() for node in cluster.nodes}
    held = {node: holder.put() and holder.reserve().id for node, holder in holders.items()}
    waiter = first.connect()
    waiter.expect("watch later", "WATCHING 2")
    waiter.expect("ignore default", "WATCHING 1")
    waiter.send("reserve")

    holders[first].expect("step-down", "STEPPED_DOWN")
    second = cluster.leader()
    assert second is not first
    holders.pop(second).expect(f"delete {held[second]}", "DELETED")
    second.stop()
    assert "stepped down" in second.log
    assert cluster.leader() is not second

    for node, holder in holders.items():
        holder.expect(f"delete {held[node]}", "DELETED")
    assert holders[first].put_with(b"at last", "tube=later") == waiter.read_job().id


def test_the_jobs_of_a_lost_nodes_clients_become_ready_uncounted(start_cluster):
    cluster = start_cluster(size=2)
    client = cluster.leader().connect()
    client.expect("configure-tube default max-attempts=1", "CONFIGURED")
    job = client.put()
    follower, = cluster.followers()
    follower.connect().reserve()
    follower.kill()
    client.wait_for(f"stats-job {job}", "state", "ready")
    assert client.reserve().id == job


def test_a_frozen_leader_is_replaced_and_comes_back_as_a_follower(start_cluster):
    cluster = start_cluster(size=2)
    leader, (follower,) = cluster.leader(), cluster.followers()
    client = follower.connect()
    job = client.put()
    client.reserve()
    leader.freeze()
    client.expect(f"delete {job}", "DELETED")
    leader.thaw()
    assert cluster.leader() is follower
    assert leader.connect().put() == job + 1


def test_without_a_majority_nothing_is_answered_and_after_any_outage_all_comes_back(
        own_etcd, start_cluster):
    cluster = start_cluster("--cluster-timeout", "2s", etcd=own_etcd(size=3).start())
    client = cluster.nodes[0].connect()
    client.expect("configure-tube default max-reserved=7", "CONFIGURED")
    jobs = [(client.put(body), body) for body in (b"first", b"second", b"third")]

    for member in cluster.etcd.members[1:]:
        member.kill()
    clients = [node.connect() for node in cluster.nodes]
    for each, line in zip(clients, ("reserve", "peek 2", "delete 999")):
        each.send(line)
    assert [each.read_to_end() for each in clients] == [b""] * 3
    wait_until(lambda: not any(node.view()["leader"] for node in cluster.nodes), "no leader")
    cluster.etcd.members[1].start()
    cluster.leader()
    client = cluster.nodes[1].connect()
    client.wait_for("stats", "current-jobs-ready", 3)
    client.expect(f"delete {jobs.pop()[0]}", "DELETED")

    for node in cluster.nodes:
        node.kill()
    cluster.etcd.kill()
    for each in cluster.nodes + cluster.etcd.members:
        each.start()
    client = cluster.leader().connect()
    assert [client.reserve() for _ in jobs] == jobs
    assert client.stats_tube("default")["max-reserved"] == 7
    assert client.put() == 4
