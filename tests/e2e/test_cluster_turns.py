"""Patterns, turns, rates, lanes and order in a cluster."""

from harness.bulk import delete_all
from harness.finished import churn
from harness.turns import (Tenants, configure, fill, held_back, hold_all, put_lanes, waiting,
                           watching, work_off)


def test_all_that_is_set_through_a_follower_outlasts_a_failover(start_cluster):
    cluster = start_cluster("--history", "1h")
    follower = cluster.followers()[0]
    tenants = Tenants(follower.connect())
    cluster.leader().kill()
    cluster.leader()
    tenants.check(follower)
    tenants.check_history(follower.connect())


def test_it_outlasts_trimming_and_a_restart_of_every_node(start_cluster):
    cluster = start_cluster("--history", "1h")
    client = cluster.leader().connect()
    tenants = Tenants(client)
    last = max(cluster.etcd.read(f"{cluster.prefix}log/"))
    churn(client, lambda: last not in cluster.etcd.read(last), size=60_000)
    for node in cluster.nodes:
        node.end()
    for node in cluster.nodes:
        node.start()
    tenants.check(cluster.leader())
    tenants.check_history(cluster.leader().connect())


def test_a_backup_of_one_server_is_restored_to_a_cluster(daemon, client, cluster, command):
    tenants = Tenants(client)
    command(daemon)("backup", "file")
    command(cluster.followers()[0])("restore", "file")
    cluster.leader().connect().expect("step-down", "STEPPED_DOWN")
    tenants.check(cluster.leader())


def test_limits_are_for_all_nodes_together_and_hold_through_a_failover(cluster):
    first, second = cluster.followers()
    client = first.connect()
    configure(client, "o* ordered=true", "m lane-max-reserved=1", "r rate=1/h burst=2")
    for tube in "om":
        put_lanes(client, "aa", tube=tube)
    fill(client, r=9)
    assert sum(len(work_off(watching(node, "r"))) for node in cluster.nodes) == 2
    holder = watching(first, "o", "m")
    assert hold_all(holder) == [1, 3]
    workers = [waiting(second, tube) for tube in "om"]

    cluster.leader().kill()
    cluster.leader()
    assert [held_back(client, tube) for tube in "om"] == ["ordered", "lane_max_reserved"]
    assert sum(len(work_off(watching(node, "r"))) for node in (first, second)) <= 2
    delete_all(holder, [1, 3])
    assert [worker.read_job().id for worker in workers] == [2, 4]


def test_a_job_of_a_lost_node_runs_again_before_the_next_of_its_lane(cluster):
    leader, follower = cluster.leader(), cluster.followers()[0]
    client = follower.connect()
    configure(client, "t ordered=true")
    late, = put_lanes(client, "a", "delay=0.001", tube="t")
    client.wait_for(f"stats-job {late}", "state", "ready")
    put_lanes(client, "a", "pri=0", tube="t")
    assert hold_all(watching(leader, "t")) == [late]
    worker = waiting(follower, "t")
    leader.kill()
    assert worker.read_job().id == late
