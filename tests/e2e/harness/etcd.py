"""A real etcd on loopback, whose members can be killed, frozen and started again."""

import base64
import contextlib
import http.client
import json
import signal
import ssl
import subprocess

from harness.ports import reserve_port
from harness.programs import ETCD
from harness.waiting import PATIENCE, wait_until

TUNING = ("--heartbeat-interval=50", "--election-timeout=500", "--pre-vote",
          "--snapshot-count=1000")


def _encode(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def _key_range(prefix):
    """All keys that begin with `prefix`, as etcd's requests name them."""
    return {"key": _encode(prefix), "range_end": _encode(prefix[:-1] + chr(ord(prefix[-1]) + 1))}


class Member:
    def __init__(self, etcd, name, cleanup):
        self.name = name
        self.port = reserve_port(cleanup)
        self.url = f"{'https' if etcd.tls else 'http'}://127.0.0.1:{self.port}"
        self.peer_url = f"http://127.0.0.1:{reserve_port(cleanup)}"
        # It stays when `peer_url` is made a proxy's.
        self._own_peer_url = self.peer_url
        self.data = etcd.folder / name
        self._etcd = etcd
        self._process = None
        cleanup.callback(self.kill)

    def start(self):
        """Does not wait: a member answers only once a majority runs."""
        peers = ",".join(f"{each.name}={each.peer_url}" for each in self._etcd.members)
        with open(self.data.with_suffix(".log"), "ab") as log:
            self._process = subprocess.Popen(
                [ETCD, "--name", self.name, "--data-dir", self.data, "--initial-cluster", peers,
                 "--listen-client-urls", self.url, "--advertise-client-urls", self.url,
                 "--listen-peer-urls", self._own_peer_url,
                 "--initial-advertise-peer-urls", self.peer_url,
                 *TUNING, *map(str, self._etcd.flags)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait(PATIENCE)
            self._process = None

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def request(self, path, body=None, token=None):
        """A call through etcd's JSON gateway, or a GET if there is no body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE) \
            if not self._etcd.tls else http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=PATIENCE, context=self._etcd.tls)
        with contextlib.closing(connection):
            connection.request("GET" if body is None else "POST", path,
                               None if body is None else json.dumps(body),
                               {"Authorization": token} if token else {})
            response = connection.getresponse()
            answer = response.read()
        if response.status != 200:
            raise ConnectionError(f"etcd answered {path} with {response.status}: {answer}")
        return json.loads(answer)

    def is_healthy(self):
        assert self._process.poll() is None, self.data.with_suffix(".log").read_text()
        with contextlib.suppress(OSError):
            return self.request("/health")["health"] == "true"

    def is_leader(self):
        status = self.request("/v3/maintenance/status", {})
        return status.get("leader") == status["header"]["member_id"]


class Etcd:
    def __init__(self, folder, cleanup, size=1, flags=(), certificates=None):
        """It is not started yet. With `certificates` it serves TLS and wants a client's."""
        self.folder = folder
        self.flags = list(flags)
        self.tls = None
        if certificates:
            self.flags += ["--cert-file", certificates.server.cert, "--key-file",
                           certificates.server.key, "--trusted-ca-file", certificates.ca,
                           "--client-cert-auth"]
            self.tls = ssl.create_default_context(cafile=certificates.ca)
            self.tls.load_cert_chain(*certificates.client)
        self.members = [Member(self, f"e{number}", cleanup) for number in range(1, size + 1)]
        self.urls = ",".join(member.url for member in self.members)

    def start(self):
        for member in self.members:
            member.start()
        wait_until(lambda: all(member.is_healthy() for member in self.members), "etcd")
        return self

    def kill(self):
        for member in self.members:
            member.kill()

    def leader(self):
        """All members must be running."""
        return wait_until(lambda: next(filter(Member.is_leader, self.members), None),
                          "a leader of etcd")

    def request(self, path, body, token=None):
        return self.members[0].request(f"/v3/{path}", body, token)

    def put(self, key, value):
        self.request("kv/put", {"key": _encode(key), "value": _encode(value)})

    def read(self, prefix):
        """The values of the keys that begin with `prefix`, by key."""
        return {base64.b64decode(pair["key"]).decode(): base64.b64decode(pair.get("value", ""))
                for pair in self.request("kv/range", _key_range(prefix)).get("kvs", [])}
