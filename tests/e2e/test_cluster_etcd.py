"""An etcd that is away, full, guarded, or holds what a node must not touch."""

import shutil
import signal
import ssl

import pytest

from harness.daemon import run_to_exit
from harness.ports import reserve_port
from harness.stand_ins import StandIn, linger
from harness.waiting import wait_until

PEER = ("--peer", "127.0.0.1:0")


def wait_for_cause(node, cause):
    node.wait_for_log(f"waiting for etcd at \\S+: .*{cause}")


# Reaching it

def test_an_etcd_that_is_away_is_named_and_waited_for(own_etcd, start_cluster):
    etcd = own_etcd()
    node = start_cluster("--cluster-timeout", "1m", size=0, etcd=etcd).add()
    node.wait_for_log(f"waiting for etcd at {etcd.urls}: cannot connect: Connection refused")
    client = node.connect()
    client.send("put 0 0 60 5", b"early")
    etcd.start()
    assert client.read_status() == "INSERTED 1"

    etcd.members[0].freeze()
    wait_for_cause(node, "it does not answer")
    client.send("reserve")
    etcd.members[0].thaw()
    assert client.read_job() == (1, b"early")


def test_a_node_stops_also_without_etcd(start, cleanup):
    node = start("--etcd", f"localhost:{reserve_port(cleanup)}", *PEER)
    client = node.connect()
    client.send("put 0 0 60 1", b"x")
    wait_for_cause(node, "cannot connect")
    node.stop()
    assert client.read_to_end() == b""


def test_a_connection_that_stays_silent_is_given_up(start, cleanup):
    ended = []
    silent = StandIn(lambda peer: ended.append(linger(peer)), cleanup)
    node = start("--etcd", f"127.0.0.1:{silent.port}", *PEER)
    wait_until(lambda: ended, "the node to hang up")
    node.kill()


def test_what_is_not_etcd_is_called_so(start, web):
    node = start("--etcd", f"{web.url},https://127.0.0.1:{web.daemon.port}", *PEER)
    node.wait_for_log(f"{web.url}: it does not answer as etcd does")
    node.wait_for_log(f"{web.daemon.port}: .*not speak TLS on this port")
    node.kill()


# TLS and login

def add_user(etcd, name, password):
    """Also turns authentication on."""
    etcd.request("auth/role/add", {"name": "root"})
    for user, secret in (("root", "unused"), (name, password)):
        etcd.request("auth/user/add", {"name": user, "password": secret})
        etcd.request("auth/user/grant", {"user": user, "role": "root"})
    etcd.request("auth/enable", {})


def test_tls_with_a_client_certificate_and_a_login(own_etcd, start_cluster, start, certificates,
                                                   tmp_path):
    # With client certificates, etcd's JSON gateway cannot be used to add the user.
    plain = own_etcd(flags=["--bcrypt-cost=4"]).start()
    add_user(plain, "queue", "open sesame")
    plain.kill()
    etcd = own_etcd(certificates=certificates).start()
    password, wrong = tmp_path / "password", tmp_path / "wrong"
    password.write_bytes(b"\xef\xbb\xbfopen sesame\r\n")
    wrong.write_text("open barley\n")
    identity = ["--etcd-cert", certificates.client.cert, "--etcd-key", certificates.client.key]
    trust = ["--etcd-ca", certificates.ca]
    login = ["--etcd-user", "queue", "--etcd-password-file"]

    cluster = start_cluster(*trust, *identity, *login, password, size=2, etcd=etcd)
    client = cluster.followers()[0].connect()
    assert client.put() == 1
    # A restart ends all tokens.
    etcd.kill()
    etcd.start()
    assert cluster.leader().connect().put() == 2

    for cause, url, flags in [
            ("its certificate is not trusted.*--etcd-ca", etcd.urls,
             ["--etcd-ca", certificates.foreign_ca, *identity]),
            ("it wants a valid client certificate.*--etcd-cert", etcd.urls, trust),
            ("it does not answer as etcd does.*https://", etcd.urls.replace("https", "http"), [])]:
        node = start("--etcd", url, *PEER, *flags)
        wait_for_cause(node, cause)
        node.kill()

    node = cluster.add(*login, wrong)
    wait_for_cause(node, "invalid user ID or password. Check --etcd-user and --etcd-password-file")
    assert "barley" not in node.log
    shutil.copy(password, wrong)
    node.signal(signal.SIGHUP)
    assert node.connect().put() == 3


def test_a_node_may_have_its_user_before_etcd_asks_for_one(own_etcd, start_cluster, tmp_path):
    etcd = own_etcd(flags=["--bcrypt-cost=4"]).start()
    (tmp_path / "password").write_text("secret")
    cluster = start_cluster("--etcd-user", "queue", "--etcd-password-file", tmp_path / "password",
                            size=1, etcd=etcd)
    client = cluster.leader().connect()
    assert client.put() == 1
    add_user(etcd, "queue", "secret")
    assert client.put() == 2
    without_login = start_cluster(size=0, etcd=etcd).add()
    without_login.wait_for_log("It wants a login: give --etcd-user")
    without_login.kill()


@pytest.mark.parametrize("identity, cause", [("wrong_name", "is not for 127.0.0.1"),
                                             ("expired", "has expired")])
def test_a_bad_certificate_of_etcd_is_refused(start, cleanup, certificates, identity, cause):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*getattr(certificates, identity))
    server = StandIn(lambda peer: context.wrap_socket(peer, server_side=True).close(), cleanup)
    node = start("--etcd", f"https://127.0.0.1:{server.port}", "--etcd-ca", certificates.ca, *PEER)
    wait_for_cause(node, f"its certificate.* {cause}")
    node.kill()


# What it holds

@pytest.mark.parametrize("key, value, message", [
    ("notes", b"mine", "foreign data"),
    ("head", b"mine", "foreign data"),
    ("head", None, "newer release"),
])
def test_foreign_and_newer_data_end_the_node_and_stay(etcd, start_cluster, key, value, message):
    cluster = start_cluster(size=0)
    if value is None:
        cluster.add().connect().put()
        cluster.nodes[0].stop()
        # The format is the head's first field, and in Protocol Buffers a later value wins.
        value = etcd.read(cluster.prefix)[cluster.prefix + key] + b"\x08\x63"
    etcd.put(cluster.prefix + key, value)
    before = etcd.read(cluster.prefix)
    result = run_to_exit(*cluster.flags, *PEER)
    assert result.returncode == 3 and message in result.stderr and cluster.prefix in result.stderr
    assert etcd.read(cluster.prefix) == before


def test_an_etcd_that_is_restored_to_an_earlier_state_ends_the_nodes(own_etcd, start_cluster):
    etcd = own_etcd().start()
    member, = etcd.members
    cluster = start_cluster(size=1, etcd=etcd)
    client = cluster.leader().connect()
    client.put(b"before the backup")
    member.freeze()
    backup = shutil.copytree(member.data, etcd.folder / "backup")
    member.thaw()
    client.put(b"after it")
    cluster.add().wait_for_log("loaded 2 jobs")

    for node in cluster.nodes:
        node.freeze()
    etcd.kill()
    member.data = backup
    restored = etcd.start().read(cluster.prefix)
    for node in cluster.nodes:
        node.thaw()
    for node in cluster.nodes:
        assert node.wait_for_exit() == 3 and "restored to an earlier state" in node.log
    assert etcd.read(cluster.prefix) == restored

    cluster.nodes[0].start()
    client = cluster.nodes[0].connect()
    assert client.reserve().body == b"before the backup"
    client.expect("reserve-with-timeout 0", "TIMED_OUT")


def test_a_full_etcd_acknowledges_nothing_and_the_log_says_what_to_do(own_etcd, start_cluster):
    etcd = own_etcd(flags=[f"--quota-backend-bytes={1 << 20}"]).start()
    node = start_cluster("--cluster-timeout", "2s", "-z", "2M", size=1, etcd=etcd).leader()
    client = node.connect()
    client.send("put 0 0 60 2000000", b"x" * 2_000_000)
    node.wait_for_log("etcd is full.*--quota-backend-bytes.*alarm disarm")
    assert client.read_to_end() == b""
    wait_until(lambda: "NOSPACE" in node.view("stats-etcd")["members"][0]["error"], "the alarm")
    node.kill()
