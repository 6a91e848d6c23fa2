"""Nodes of one cluster. The fixtures `cluster` and `start_cluster` make them."""

import contextlib
import itertools
import signal

from harness.daemon import Daemon
from harness.ports import reserve_port
from harness.waiting import wait_until

_numbers = itertools.count(1)


class Node(Daemon):
    """It keeps its ports when it is started again. `Web(node)` is a client for its HTTP."""

    def __init__(self, cluster, name, flags, **keywords):
        self.name = name
        self.is_frozen = False
        port, self.http_port, self.peer_port = (reserve_port(cluster.cleanup) for _ in range(3))
        super().__init__(cluster.folder / f"{cluster.name}-{name}.log", [
            "-p", port, "--http", f"127.0.0.1:{self.http_port}", "--node", name,
            "--peer", f"127.0.0.1:{self.peer_port}", *cluster.flags, *flags], **keywords)

    @property
    def is_up(self):
        return self._process is not None and not self.is_frozen

    def freeze(self):
        self.is_frozen = True
        self.signal(signal.SIGSTOP)

    def thaw(self):
        self.is_frozen = False
        self.signal(signal.SIGCONT)

    def view(self, command="stats-cluster"):
        """That or `stats-etcd`, which a node answers also without a leader."""
        with contextlib.closing(self.connect()) as connection:
            return connection.document(command)

    def close(self):
        if self._process and self.is_frozen:
            self.thaw()
        super().close()


class Cluster:
    def __init__(self, folder, cleanup, etcd, flags=()):
        """It has no nodes yet, and a name of its own, so that clusters can share an etcd."""
        self.folder = folder
        self.cleanup = cleanup
        self.etcd = etcd
        self.name = f"test-{next(_numbers)}"
        self.prefix = f"/haricot/{self.name}/"
        self.flags = ["--etcd", etcd.urls, "--cluster", self.name, *flags]
        self.nodes = []

    def add(self, *flags, **keywords):
        """Starts q1, then q2 and so on. The node listens, but may not have joined yet. The
        keywords are those of Daemon."""
        node = Node(self, f"q{len(self.nodes) + 1}", flags, **keywords)
        self.nodes.append(node)
        self.cleanup.callback(node.close)
        node.start()
        return node

    def leader(self):
        """Waits until the nodes that are up agree on one of them, and the others follow it."""
        def agreed():
            up = {node.name: node for node in self.nodes if node.is_up}
            views = [node.view() for node in up.values()]
            leader = views[0]["leader"]
            roles = {(name, "leader" if name == leader else "follower") for name in up}
            return all(view["leader"] == leader
                       and roles <= {(each["name"], each["role"]) for each in view["nodes"]}
                       for view in views) and up.get(leader)

        return wait_until(agreed, "the nodes to agree on a leader")

    def followers(self):
        leader = self.leader()
        return [node for node in self.nodes if node.is_up and node is not leader]
