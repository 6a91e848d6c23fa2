"""The flags and keys of a cluster. No etcd runs here."""

import os
import pwd
import re
import signal
import socket

import pytest

from harness.daemon import refused_start, run_to_exit
from harness.ports import reserve_port
from harness.waiting import PATIENCE


@pytest.fixture
def port(cleanup):
    """Nothing listens on it."""
    return reserve_port(cleanup)


@pytest.fixture
def start_node(start, cleanup, port):
    """The node is killed at the end, which spares the wait for an etcd that never comes."""
    def start_alone(*flags, etcd=True, **keywords):
        node = start(*(["--etcd", f"127.0.0.1:{port}"] if etcd else []), "--peer", "127.0.0.1:0",
                     *flags, **keywords)
        cleanup.callback(node.kill)
        return node

    return start_alone


def test_urls_and_names_as_people_type_them(start_node, port):
    node = start_node("--etcd", f" HTTP://LocalHost:{port}/ ,, 127.0.0.1:{port},", "--etcd",
                      f"https://[::1]:{port}\r\nlocalhost:{port}", "--cluster", " Jobs.EU ",
                      "--node", "Q-1", etcd=False)
    client = node.connect()
    assert [member["url"] for member in client.document("stats-etcd")["members"]] == [
        f"http://localhost:{port}", f"http://127.0.0.1:{port}", f"https://[::1]:{port}"]
    view = client.document("stats-cluster")
    assert (view["name"], view["node"]) == ("jobs.eu", "Q-1")


def test_the_defaults(start_node):
    # On an address of its own, a fixed port is free whatever else is being tested.
    host = f"127.78.{os.getpid() >> 8 & 255}.{os.getpid() & 255}"
    node = start_node("--etcd", host, "--peer", host, etcd=False)
    assert (f"node {socket.gethostname()} of cluster haricot, for its peers at {host}:11390, "
            f"with its jobs in etcd at http://{host}:2379\n") in node.log
    assert node.connect().document("stats-cluster")["max-bytes"] == 512 << 20
    assert "--peer:" not in node.log


def test_a_cluster_has_a_lower_limit_on_the_size_of_a_job(start_node):
    node = start_node("-z", "1G")
    assert "--max-job-size is cut to its limit in a cluster, 134217728" in node.log
    node.connect().expect(f"put 0 0 60 {(128 << 20) + 1}", "JOB_TOO_BIG")


def test_a_wildcard_is_advertised_as_the_hosts_name_with_the_bound_port(start_node):
    node = start_node("--peer", "0.0.0.0:0")
    host, port = re.search(r"for its peers at (\S+):(\d+)", node.log).groups()
    assert host == socket.gethostname()
    node.connect(("127.0.0.1", int(port)))


def test_another_address_can_be_advertised(start_node, port):
    node = start_node("--peer-advertise", f" LocalHost:{port} ")
    assert node.connect().document("stats-cluster")["nodes"][0]["address"] == f"localhost:{port}"


def test_a_loopback_peer_port_with_an_etcd_elsewhere_is_warned_of(start_node, port):
    # Linux takes this address for the machine itself, but it is not loopback.
    node = start_node("--etcd", f"0.0.0.0:{port}")
    assert "--peer: nodes on other machines cannot reach 127.0.0.1:" in node.log


@pytest.mark.parametrize("flags, message", [
    ("--etcd q1 -b .", "--binlog cannot go with --etcd"),
    ("--node q1", "--node is for a node of a cluster"),
    ("--peer q1:1", "--peer is for a node of a cluster"),
    ("--cluster-max-bytes 1G", "--cluster-max-bytes is for a node of a cluster"),
    ("--etcd-user me", "--etcd-user is for a node of a cluster"),
    ("--etcd ,", "',' is not a list of URLs"),
    ("--etcd ftp://q1", "'ftp://q1' is not a URL"),
    ("--etcd http://q1:2379/v3", "is not a URL"),
    ("--etcd e1=http://q1:2380", "is not a URL"),
    ("--etcd http://me:secret@q1", "'...@q1' is not a URL without a user"),
    ("--etcd q1 --cluster a/b", "--cluster: 'a/b' is not a name"),
    ("--etcd q1 --node q+1", "--node: 'q+1' is not a name"),
    ("--etcd q1 --peer unix:peer", "--peer: 'unix:peer' is not HOST:PORT"),
    ("--etcd q1 --peer-advertise 0.0.0.0", "--peer-advertise: '0.0.0.0' is not a HOST:PORT"),
    ("--etcd q1 --peer-advertise q1:0", "that other nodes can dial"),
    ("--etcd q1 --peer-advertise tls:q1", "put tls: before --peer"),
    ("--etcd q1 --peer tls:q1", "TLS needs --tls-cert"),
    ("--etcd q1 --peer-ca /dev/null", "--peer-ca: /dev/null is not a list of certificates"),
    ("--etcd q1 --cluster-timeout 0", "from 100ms to 1d"),
    ("--etcd q1 --cluster-max-bytes 512", "Give it a unit"),
    ("--etcd https://q1,q2 --etcd-ca ca.pem", "http://q2:2379 would not use --etcd-ca"),
    ("--etcd https://q1 --etcd-ca missing", "--etcd-ca: cannot read missing"),
    ("--etcd https://q1 --etcd-key key", "TLS needs --etcd-cert"),
    ("--etcd q1 --etcd-user me", "go together"),
    ("--etcd q1 --etcd-user me --etcd-password-file missing", "cannot read missing"),
    ("--etcd q1 --etcd-user me --etcd-password-file /dev/null", "must hold one line"),
])
def test_a_bad_flag_is_named(flags, message):
    result = run_to_exit(*flags.split(), "--check-config")
    assert result.returncode == 2 and message in result.stderr and "secret" not in result.stderr


def test_flags_that_do_not_go_together_stop_a_start_too(binlog, port):
    assert "cannot go with --etcd" in refused_start("--etcd", f"127.0.0.1:{port}", "-b", binlog)
    assert "Give --etcd too" in refused_start("--node", "q1")


def test_a_peer_port_in_use_stops_the_start(daemon, port):
    result = run_to_exit("--etcd", f"127.0.0.1:{port}", "--peer", f"127.0.0.1:{daemon.port}")
    assert result.returncode == 1 and re.search(f"{daemon.port}: .*in use.*--peer", result.stderr)


def test_the_config_file_has_the_same_keys_and_a_change_needs_a_restart(start_node, tmp_path, port):
    config = tmp_path / "haricot.toml"
    config.write_text(f'etcd = ["localhost:{port}"]\nnode = "q1"\ncluster_timeout = 5\n')
    node = start_node("--config", config, etcd=False)
    assert re.search(f"node q1 of .* at http://localhost:{port}\n", node.log)
    assert f"etcd at http://127.0.0.1:{port}\n" in start_node("--config", config).log

    config.write_text(f'etcd = "http://localhost:{port}/"\nnode = "q2"\ncluster-timeout = "5s"\n'
                      'cluster-max-bytes = "1G"\n')
    node.signal(signal.SIGHUP)
    node.wait_for_log("these changed keys need a restart: cluster-max-bytes, node\n")


def test_the_files_are_read_before_the_rights_are_dropped(start_node, tmp_path, certificates):
    (tmp_path / "password").write_text("secret\n")
    (tmp_path / "password").chmod(0o600)
    user = "nobody" if os.getuid() == 0 else pwd.getpwuid(os.getuid()).pw_name
    node = start_node("-u", user, "--peer-ca", certificates.ca, "--etcd-user", "queue",
                      "--etcd-password-file", tmp_path / "password")
    node.wait_for_log("waiting for etcd")


def test_systemd_is_told_at_once_that_the_node_is_ready(start_node, tmp_path, cleanup):
    systemd = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind(str(tmp_path / "notify"))
    systemd.settimeout(PATIENCE)
    start_node(wrapper=["env", f"NOTIFY_SOCKET={tmp_path}/notify"])
    assert b"READY=1" in systemd.recv(4096)
