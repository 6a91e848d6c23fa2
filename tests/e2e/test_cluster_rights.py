"""A relayed client has the rights that it has at its own node, whoever leads."""

import pytest

from harness.handover import hand_over
from harness.rights import (ADMIN, AT_BANK, AT_SHOP, Caller, bank, config, reload, rewrite, rule,
                            shop, stock, tls_client, tls_flags, token_file)

PUT = "put 0 0 600 1"


@pytest.fixture
def nodes(start_cluster, tmp_path):
    """Starts a node for each list of rules. The first leads."""
    cluster = start_cluster(size=0)

    def add_all(*files, flags=()):
        for number, rules in enumerate(files):
            cluster.add(*flags, *config(tmp_path, *rules, name=f"{number}.toml"))
            assert cluster.leader() is cluster.nodes[0]
        return cluster, *cluster.nodes

    return add_all


def put_to(client, tube):
    return client.put_with(b"x", f"tube={tube}")


def test_each_node_applies_its_own_rules(nodes):
    _, leader, strict, lax = nodes([ADMIN, shop("put")],
                                   [ADMIN, shop("work"), bank("operate")], [])
    admin = leader.connect()
    hidden = stock(admin, "bank-1")
    producer, worker, free = (node.connect(source=AT_SHOP) for node in (leader, strict, lax))
    job = put_to(producer, "shop-1")
    producer.expect(f"peek {job}", "BAD_FORMAT")
    assert worker.job(f"peek {job}").id == job
    worker.expect("put-with 4 tube=shop-1", "FORBIDDEN", b"quit")
    worker.expect(f"peek {hidden['ready']}", "NOT_FOUND")
    assert worker.document("list-tubes") == ["shop-1"]
    assert (worker.stats()["current-jobs-ready"], free.stats()["current-jobs-ready"]) == (1, 2)
    assert worker.document("stats-cluster")["leader"] == leader.name
    for line in ("stats-etcd", "step-down", "drain on", "list-connections", "backup-begin"):
        worker.expect(line, "FORBIDDEN")
    assert not leader.connect(source=AT_BANK).is_served()
    strict.connect(source=AT_BANK).expect("kick-tube * buried", "KICKED 1")
    leader.wait_for_log(rf'{AT_BANK}:\d+ under rule bank: "kick-tube \* buried"')
    leader.wait_for_log(rf"refused \S+ from {AT_SHOP}")

    webs = [Caller(node, AT_SHOP) for node in (leader, strict, lax)]
    assert [web.get(f"jobs/{job}").status for web in webs] == [403, 200, 200]
    assert [web.get(f"jobs/{hidden['ready']}").status for web in webs] == [404, 404, 200]
    assert [(web.get("server").json["rights"] or {}).get("may") for web in webs] == \
        [["put"], ["work"], None]
    assert [b"bank-1" in web.get("/metrics").body for web in webs] == [False, False, True]
    assert [web.post("cluster/step-down").status for web in webs[:2]] == [403, 403]
    # As stats-etcd needs inspect on *.
    assert [len(web.get("cluster").json["etcd"]) for web in webs] == [0, 0, 1]
    assert [Caller(node, AT_BANK).get("server").status for node in (leader, strict)] == [401, 200]


def test_a_certificate_and_a_token_count_at_a_follower(nodes, tmp_path, certificates):
    token = "0123456789abcdef"
    _, leader, follower = nodes([], [
        rule("ada", "shop-*", "operate", certificates="ada"),
        rule("web", "bank-*", "operate", token_file=token_file(tmp_path, token)), ADMIN,
    ], flags=["--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0", *tls_flags(certificates)])
    ada = follower.connect(follower.tls_address, tls=tls_client(certificates, tmp_path, "/CN=ada"))
    ada.expect("configure-tube bank-1 weight=2", "FORBIDDEN")
    ada.expect("configure-tube shop-1 weight=2", "CONFIGURED")
    web = Caller(follower, AT_BANK, token)
    assert [web.post(f"tubes/{tube}/pause").status for tube in ("shop-1", "bank-1")] == [404, 404]
    assert web.request("PATCH", "tubes/bank-1/settings", '{"weight": 2}').status == 200
    leader.wait_for_log(r'\("ada"\) under rule ada: "configure-tube shop-1 weight=2"')
    leader.wait_for_log(rf'{AT_BANK}:\d+ under rule web: "PATCH /api/v1/tubes/bank-1/settings')


@pytest.mark.parametrize("event", ["kill", "step-down", "handover"])
def test_rights_waits_and_a_refused_use_outlast(nodes, event):
    cluster, leader, follower = nodes([], [ADMIN, shop("put", "work")])
    admin = follower.connect()
    producer, worker = follower.connect(source=AT_SHOP), follower.connect(source=AT_SHOP)
    hidden = admin.put()
    producer.expect("use shop-1", "USING shop-1")
    producer.expect("use bank-1", "BAD_FORMAT")
    worker.expect("watch shop-1", "WATCHING 2")
    worker.send("reserve")
    admin.wait_for("stats", "current-waiting", 1)

    if event == "kill":
        leader.kill()
    elif event == "step-down":
        admin.expect("step-down", "STEPPED_DOWN")
    else:
        hand_over(follower)
    producer.expect(PUT, "BAD_FORMAT", b"x")
    producer.expect(f"peek {hidden}", "NOT_FOUND")
    assert cluster.leader() is (leader if event == "handover" else follower)
    assert "bank-1" not in admin.document("list-tubes")
    producer.expect("use shop-1", "USING shop-1")
    assert producer.put() == worker.read_job().id
    assert admin.stats_job(hidden)["reserves"] == 0


@pytest.mark.parametrize("way", ["reload", "handover"])
def test_new_rules_on_a_follower_reach_its_open_connections(nodes, way):
    def change(node, *rules):
        if way == "reload":
            reload(node, *rules)
        else:
            rewrite(node, *rules)
            hand_over(node)

    rules = [ADMIN, shop("put", "work"), bank("work")]
    _, leader, follower = nodes(rules, rules)
    # Through the same link as the new rights, so that its commands come after them.
    admin = follower.connect()
    producer, worker = follower.connect(source=AT_SHOP), follower.connect(source=AT_SHOP)
    at_leader, dropped = leader.connect(source=AT_SHOP), follower.connect(source=AT_BANK)
    held = dropped.job(f"reserve-job {put_to(admin, 'bank-1')}").id
    producer.expect("use shop-1", "USING shop-1")
    for tube in ("shop-1", "shop-2"):
        worker.ask(f"watch {tube}")
    worker.send("reserve")
    admin.wait_for("stats", "current-waiting", 1)

    change(follower, ADMIN, shop("put", "work", tubes=["shop-2"]))
    assert dropped.read_to_end() == b""
    admin.wait_for(f"stats-job {held}", "state", "ready")
    producer.expect(PUT, "BAD_FORMAT", b"x")
    hidden, own = put_to(at_leader, "shop-1"), put_to(admin, "shop-2")
    assert worker.read_job().id == own

    worker.send("reserve")
    admin.wait_for("stats", "current-waiting", 1)
    # The leader's rules are for its own clients.
    reload(leader, ADMIN)
    assert at_leader.read_to_end() == b""
    change(follower, *rules)
    assert worker.read_job().id == hidden
