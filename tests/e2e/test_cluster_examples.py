"""The manual's examples for a cluster: haproxy in front of it, and all of it on one machine."""

import contextlib
import http.client
import os
import re
import signal
import subprocess

from harness.connection import Connection
from harness.ports import reserve_port
from harness.programs import ETCD, HAPROXY, ROOT, SANITIZED
from harness.waiting import PATIENCE, wait_until
from harness.web import Web

EXAMPLES = ROOT / "docs/examples"


class Proxy:
    """The example, with the test's addresses."""

    def __init__(self, cluster, spawn):
        self._cleanup = cluster.cleanup
        self._address = "127.0.0.1", reserve_port(cluster.cleanup)
        self._log = cluster.folder / "haproxy.log"
        text = (EXAMPLES / "haproxy.cfg").read_text()
        text = text.replace("127.0.0.1:11300", f"127.0.0.1:{self._address[1]}")
        for number, node in enumerate(cluster.nodes, 1):
            text = text.replace(f"10.0.0.{number}:11300",
                                f"127.0.0.1:{node.port} port {node.http_port}")
        # It then logs the first check of each node, and those that change its state.
        logging = "    log stdout format raw daemon\n    option log-health-checks\n"
        text = text.replace("\ndefaults\n", f"\ndefaults\n{logging}")
        config = cluster.folder / "haproxy.cfg"
        config.write_text(text)
        with open(self._log, "wb") as log:
            spawn([HAPROXY, "-db", "-f", config], stdout=log, stderr=log)

    def wait_for_log(self, pattern):
        wait_until(lambda: re.search(pattern, self._log.read_text()), f"{pattern} from haproxy")

    def connect(self):
        """A connection, and the name of the node that it has reached."""
        client = self._cleanup.enter_context(contextlib.closing(Connection(self._address)))
        return client, client.document("stats-cluster")["node"]


def test_haproxy_gives_one_address_across_a_failover(cluster, spawn):
    # Workers must be let in also while puts are refused.
    cluster.leader().connect().expect("drain on", "DRAINING")
    wait_until(lambda: all(Web(node).get("/readyz").body.startswith(b"draining")
                           for node in cluster.nodes), "all nodes to drain")
    proxy = Proxy(cluster, spawn)
    for node in cluster.nodes:
        proxy.wait_for_log(f"haricot/{node.name} succeeded.*code: 503")
    clients = {name: client for client, name in (proxy.connect() for _ in cluster.nodes)}
    leader = cluster.leader()
    lost = clients.pop(leader.name)
    worker, producer = clients.values()
    worker.send("reserve")
    producer.expect("drain off", "ACCEPTING")

    leader.freeze()
    job = producer.put(b"across")
    assert worker.read_job() == (job, b"across")
    assert lost.read_to_end() == b""
    leader.kill()
    assert {proxy.connect()[1] for _ in range(4)} == set(clients)


def test_the_script_of_dev_cluster_runs_six_processes_until_ctrl_c(tmp_path, cleanup):
    # On an address of its own, fixed ports are free whatever else is being tested.
    host = f"127.79.{os.getpid() >> 8 & 255}.{os.getpid() & 255}"
    output = tmp_path / "output"
    with open(output, "wb") as file:
        # Tests that run in the background inherit an ignored SIGINT, which no shell can trap.
        script = subprocess.Popen(
            ["env", "--default-signal=INT", EXAMPLES / "cluster.sh", tmp_path / "data", "-z", "10"],
            stdout=file, stderr=file,
            env={**os.environ, "HARICOTD": SANITIZED, "ETCD": ETCD, "LOOPBACK": host})
    cleanup.callback(script.wait, PATIENCE)
    cleanup.callback(script.terminate)
    wait_until(lambda: "Ctrl-C" in output.read_text() or script.poll() is not None, "the list")
    pids = dict(re.findall(r"(\w+)  pid (\d+)", output.read_text()))
    assert [*pids] == ["e1", "e2", "e3", "q1", "q2", "q3"], output.read_text()
    address = re.search(r"dashboard http://(\S+)", output.read_text())[1]
    dashboard = http.client.HTTPConnection(address, timeout=PATIENCE)
    with contextlib.closing(dashboard):
        dashboard.request("GET", "/")
        assert b"Haricot" in dashboard.getresponse().read()

    for name in ("e1", "q1"):
        os.kill(int(pids[name]), signal.SIGKILL)
    client = cleanup.enter_context(contextlib.closing(Connection((host, 11302))))
    client.expect("put 0 0 60 11", "JOB_TOO_BIG", b"x" * 11)
    assert client.put() == 1
    script.send_signal(signal.SIGINT)
    assert script.wait(PATIENCE) == 0
    assert not any(os.path.exists(f"/proc/{pid}") for pid in pids.values())
