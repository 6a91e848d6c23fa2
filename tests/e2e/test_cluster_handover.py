"""Nodes of a cluster hand over to new processes."""

import subprocess

from harness.bulk import expect_all
from harness.handover import Program, hand_over, try_handover
from harness.php import SCRIPTS, php_command
from harness.waiting import PATIENCE
from harness.web import Web


def test_a_leader_steps_down_and_the_clients_of_each_node_keep_what_they_have(cluster):
    first = cluster.leader()
    for node in (first, *cluster.followers()[:1]):
        holder, waiter, producer = (node.connect() for _ in range(3))
        held = holder.put() and holder.reserve().id
        expect_all(waiter, [f"watch {node.name}", "ignore default"], "WATCHING")
        waiter.write(b"reserve\r\nlist-tubes-watched\r\n")
        producer.expect(f"use {node.name}", f"USING {node.name}")
        producer.write(b"put 0 0 60 5\r\nhe")

        hand_over(node)
        producer.write(b"llo\r\n")
        assert producer.read_status().startswith("INSERTED")
        assert waiter.read_job().body == b"hello"
        assert waiter.read_reply().data == f"---\n- {node.name}\n".encode()
        assert holder.stats_job(held)["reserves"] == 1
        holder.expect(f"delete {held}", "DELETED")
        assert cluster.leader() is not node
        assert b'haricot_handovers_total{result="done"} 1\n' in Web(node).get("/metrics").body
    assert "stepped down" in first.log


def test_pheanstalk_notices_nothing_while_the_only_node_hands_over(start_cluster, spawn, tmp_path):
    program = Program(tmp_path)
    [node] = start_cluster(size=1, program=program.path).nodes
    producer, worker = (
        spawn(php_command(SCRIPTS / "steady.php", node, role), stdin=subprocess.PIPE,
              stdout=subprocess.PIPE, text=True) for role in ("put", "work"))
    bodies, worked = [], []
    for fails in (False, True, False, False):
        bodies += [f"job-{len(bodies) + number}" for number in range(100)]
        producer.stdin.write("".join(f"{body}\n" for body in bodies[-100:]))
        producer.stdin.flush()
        worked += [worker.stdout.readline() for _ in range(50)]
        program.intercept("ready", "kill-new") if fails else program.restore()
        assert (try_handover(node) is not None) == fails

    put = producer.communicate("last\n", 3 * PATIENCE)[0]
    assert worker.wait(3 * PATIENCE) == 0 and producer.returncode == 0
    assert [line.split()[1] for line in put.splitlines()] == [*bodies, "last"]
    assert "".join(worked) + worker.stdout.read() == put


def test_a_node_that_cannot_load_the_queue_is_not_replaced(own_etcd, start_cluster):
    cluster = start_cluster(size=1, etcd=own_etcd().start())
    cluster.etcd.leader().kill()
    assert "cannot load the queue from etcd" in try_handover(cluster.nodes[0])
    assert cluster.nodes[0].view()["node"] == "q1"
