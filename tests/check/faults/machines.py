"""Three machines on loopback, each with a node and a member of etcd. All that goes between these
six processes passes through `network`."""

import contextlib
import time
from urllib.parse import urlsplit

from harness.cluster import Cluster, Node
from harness.etcd import Etcd
from harness.programs import RELEASE
from harness.waiting import wait_until
from network import Network

LARGEST_JOB = 200_000


class Machines:
    def __init__(self, folder, cleanup):
        self.network = Network(self.pids)
        self.etcd = Etcd(folder, cleanup, size=3)
        self.members = self.etcd.members
        self.cluster = Cluster(folder, cleanup, self.etcd)
        self.nodes = self.cluster.nodes
        for member in self.members:
            member.peer_url = self._url_of_proxy(member, member.peer_url)
        urls = ",".join(self._url_of_proxy(member, member.url) for member in self.members)
        self.cluster.flags = ["--etcd", urls, "-z", LARGEST_JOB]
        for name in "q1", "q2", "q3":
            node = Node(self.cluster, name, (), program=RELEASE)
            proxy = self.network.add_proxy(name, node.peer_port)
            node.flags += ["--peer-advertise", f"127.0.0.1:{proxy}"]
            self.nodes.append(node)
            cleanup.callback(node.close)

    def _url_of_proxy(self, member, url):
        return f"http://127.0.0.1:{self.network.add_proxy(member.name, urlsplit(url).port)}"

    def pids(self):
        """Of the processes that are running or frozen, by name."""
        processes = {each.name: each._process for each in self.nodes + self.members}
        return {name: process.pid for name, process in processes.items() if process}

    def heal(self):
        """Joins, thaws and starts all, and waits until one leader has the others following."""
        self.network.heal()
        running = self.pids()
        for each in self.members + self.nodes:
            if each.name in running:
                each.thaw()
            else:
                each.start()
        wait_until(lambda: all(member.is_healthy() for member in self.members), "etcd")
        self.cluster.leader()
        # What was held up in a proxy or a frozen process may have yet to take effect.
        time.sleep(0.2)
        self.cluster.leader()

    def await_service(self, node):
        with contextlib.closing(node.connect()) as connection:
            connection.send("peek 0")
            assert connection.read_status() == "NOT_FOUND"
