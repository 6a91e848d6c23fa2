"""The history, searches and repairs in a cluster."""

import pytest

from harness.bulk import bodies_of, delete_all, distinct_bodies, put_all
from harness.finished import (all_jobs, churn, count_jobs, fail_all, find_ids, finish_all,
                              finish_one_of_each, read_document, repair_one_of_each, report, take)
from harness.handover import hand_over
from harness.waiting import wait_until


@pytest.fixture
def cluster(start_cluster):
    return start_cluster("--history", "1h")


def restart_all(cluster):
    for node in cluster.nodes:
        node.end()
    for node in cluster.nodes:
        node.start()
    return cluster.leader().connect()


def trim_all(cluster, client):
    """Returns when every entry that etcd has now is gone."""
    last = max(cluster.etcd.read(f"{cluster.prefix}log/"))
    churn(client, lambda: last not in cluster.etcd.read(last), size=60_000)


def address_of(client):
    return "%s:%d" % client.socket.getsockname()


def listed(client, other):
    [entry] = [entry for entry in client.document("list-connections")["connections"]
               if entry["address"] == address_of(other)]
    return entry


def test_all_that_is_done_through_a_follower_outlasts_a_failover_and_a_restart(cluster):
    client = cluster.followers()[0].connect()
    jobs = finish_one_of_each(client)
    repair_one_of_each(client)
    assert client.document("rerun-jobs past error=Before")["count"] == 1
    client.expect("kick-tube * buried contains=short", "KICKED 1")
    before = all_jobs(client)
    assert client.document(f"show-job {jobs['done']}")["worker"] == address_of(client)
    assert all_jobs(cluster.leader().connect()) == before

    cluster.leader().kill()
    assert all_jobs(client) == before
    client = restart_all(cluster)
    assert all_jobs(client) == before
    [group] = client.document("count-jobs * failures group-by=error")["groups"]
    assert (group["key"], group["id"]) == ("After", jobs["reported-after"])


def test_it_outlasts_trimming_under_one_leader_and_the_next(cluster):
    client = cluster.nodes[0].connect()
    finish_one_of_each(client, size=5000)
    repair_one_of_each(client, size=5000)
    before = all_jobs(client)
    trim_all(cluster, client)
    hand_over(cluster.leader())
    assert all_jobs(client) == before
    trim_all(cluster, client)
    assert all_jobs(restart_all(cluster)) == before


def test_an_attempt_and_its_reports_go_on_through_a_change_of_leader(cluster):
    client, worker = (node.connect() for node in cluster.followers())
    held, deleted = take(worker, client.put()), take(worker, client.put())
    report(client, held, b"before")
    delete_all(worker, [deleted])
    client.expect("step-down", "STEPPED_DOWN")
    delete_all(worker, [held])
    report(client, deleted, b"after")
    for job, error in ((held, "before"), (deleted, "after")):
        [attempt] = client.document(f"show-job {job}")["last-attempts"]
        assert (attempt["ending"], attempt["error"], attempt["worker"]) == (
            "failed", error, address_of(worker))


def test_a_rerun_puts_each_job_once_though_the_leader_dies_meanwhile(cluster):
    client, watcher = (node.connect() for node in cluster.followers())
    leader = cluster.leader()
    jobs = put_all(client, distinct_bodies(3000, 2000))
    fail_all(client, jobs)
    client.send("rerun-jobs default")
    wait_until(lambda: watcher.stats()["current-jobs-ready"], "the rerun to begin")
    leader.kill()
    assert read_document(client)["count"] == len(jobs)
    fresh = range(len(jobs) + 1, 2 * len(jobs) + 2)
    assert [*bodies_of(client, fresh).values()] == [*jobs.values()]
    assert count_jobs(client, "* failures") == 0


def test_a_hung_worker_on_a_follower_is_listed_relieved_and_closed(cluster):
    operator, worker = (node.connect() for node in cluster.followers())
    operator.expect("configure-tube default max-attempts=1", "CONFIGURED")
    worker.expect("watch mail", "WATCHING 2")
    released, deleted, left = (take(worker, operator.put()) for _ in range(3))
    entry = listed(operator, worker)
    assert (entry["worker"], entry["watched"], entry["holding"]) == (True, "default mail", 3)
    assert listed(operator, operator)["self"] and "self" not in entry

    operator.expect(f"force-release {released}", "RELEASED")
    operator.expect(f"force-delete {deleted}", "DELETED")
    worker.expect(f"touch {released}", "NOT_FOUND")
    operator.expect("step-down", "STEPPED_DOWN")
    cluster.leader()
    worker.expect(f"touch {left}", "TOUCHED")
    assert listed(operator, worker)["held"] == str(left)

    operator.expect(f"close-connection {entry['id']}", "CLOSED")
    assert worker.read_to_end() == b""
    operator.wait_for(f"stats-job {left}", "state", "ready")
    operator.expect(f"close-connection {entry['id']}", "NOT_FOUND")
    assert find_ids(operator, "default ready") == [released, left]
    assert [operator.stats_job(job)["attempts"] for job in (released, left)] == [0, 0]


def test_a_waiting_worker_is_closed_on_any_node(cluster):
    operator = cluster.followers()[0].connect()
    for node in cluster.nodes:
        worker = node.connect()
        worker.send("reserve")
        operator.wait_for("stats", "current-waiting", 1)
        entry = listed(operator, worker)
        assert entry["waiting"]
        operator.expect(f"close-connection {entry['id']}", "CLOSED")
        assert worker.read_to_end() == b""
        operator.wait_for("stats", "current-waiting", 0)
    finish_all(operator, [operator.put()])
    assert operator.document("show-job 1")["reserves"] == 1
