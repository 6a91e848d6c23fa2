"""Who gets in at the peer port, and TLS between nodes."""

import ssl

import pytest


@pytest.mark.parametrize("greeting", [b"", b"put 0 0 60 1\r\nx\r\n", b"\xff" * 4096],
                         ids=["silence", "a client", "noise"])
def test_a_stranger_is_closed_and_changes_nothing(start_cluster, greeting):
    node = start_cluster(size=1).leader()
    stranger = node.connect(("127.0.0.1", node.peer_port))
    stranger.write(greeting)
    assert b"INSERTED" not in stranger.read_to_end()
    assert node.connect().put() == 1
    assert len(node.view()["nodes"]) == 1


def test_strangers_that_sit_at_the_peer_port_keep_no_node_out(start_cluster):
    cluster = start_cluster(size=2)
    leader, (follower,) = cluster.leader(), cluster.followers()
    client = follower.connect()
    client.put()
    job = client.reserve().id
    # They all wait in the backlog, so they meet the bound before any deadline.
    leader.freeze()
    for _ in range(100):
        leader.connect(("127.0.0.1", leader.peer_port))
    leader.thaw()
    leader.wait_for_log("64 others have yet to prove that they are nodes")
    assert cluster.add().connect().put() == job + 1
    client.expect(f"delete {job}", "DELETED")


def test_a_node_of_another_cluster_is_turned_away(start_cluster):
    ours, theirs = start_cluster(size=1), start_cluster(size=0)
    # The other cluster's last leader had the port that our leader takes now.
    former = theirs.add()
    former.connect().put(b"theirs")
    former.kill()
    leader = ours.leader()
    leader.stop()
    leader.flags += ["--peer", f"127.0.0.1:{former.peer_port}"]
    leader.start()
    assert leader.connect().put(b"ours") == 1

    stranger = theirs.add()
    assert stranger.connect().reserve() == (1, b"theirs")
    leader.wait_for_log("closed a link from")
    # Whichever checks the other's proof first hangs up, maybe before it has sent its own.
    assert "not a node of this cluster" in leader.log + stranger.log
    assert [node["name"] for node in leader.view()["nodes"]] == [leader.name]
    assert leader.connect().reserve() == (1, b"ours")


def tls_flags(identity, host="127.0.0.1"):
    return "--peer", f"tls:{host}:0", "--tls-cert", identity.cert, "--tls-key", identity.key


def test_nodes_speak_tls_and_need_no_client_certificate(start_cluster, certificates):
    cluster = start_cluster(*tls_flags(certificates.server, "localhost"), "-z", "1M", "--peer-ca",
                            certificates.ca, "--tls-client-ca", certificates.foreign_ca, size=2)
    leader, (follower,) = cluster.leader(), cluster.followers()
    client = follower.connect()
    body = b"0123456789" * 100_000
    assert client.put(body) == 1

    scheme, host, port = leader.view()["nodes"][0]["address"].split(":")
    assert (scheme, host) == ("tls", "localhost")
    context = ssl.create_default_context(cafile=certificates.ca)
    assert leader.connect((host, int(port)), tls=context).socket.version()
    # TLS can be turned on one node at a time.
    assert cluster.add("--peer", "127.0.0.1:0").connect().job("peek 1").body == body
    leader.stop()
    assert client.reserve() == (1, body)


@pytest.mark.parametrize("identity, cause", [("foreign", "is not trusted.*--peer-ca"),
                                             ("wrong_name", "is not for 127.0.0.1")])
def test_a_leader_with_a_bad_certificate_gets_no_jobs(start_cluster, certificates, identity, cause):
    cluster = start_cluster(*tls_flags(getattr(certificates, identity)), "--peer-ca",
                            certificates.ca, size=1)
    leader = cluster.leader()
    node = cluster.add()
    node.connect().send("put 0 0 60 1", b"x")
    node.wait_for_log(f"its certificate {cause}")
    leader.connect().expect("peek-ready", "NOT_FOUND")
    node.kill()
