"""Servers on loopback that stand in for a broken queue, a bad network or a TLS listener."""

import contextlib
import select
import socket
import ssl
import threading

from harness.waiting import PATIENCE

HARICOT_STATS = b'---\nversion: "1.13.0+haricot.0"\nmax-job-size: 1073741824\n'


class StandIn:
    """Runs `serve(socket)` on a thread for each connection, and then closes that."""

    def __init__(self, serve, cleanup):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = self._listener.getsockname()
        self.port = self.address[1]
        self._serve = serve
        threading.Thread(target=self._accept, daemon=True).start()
        cleanup.callback(self._listener.close)
        cleanup.callback(self._listener.shutdown, socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                peer, _ = self._listener.accept()
                threading.Thread(target=self._run, args=[peer], daemon=True).start()

    def _run(self, peer):
        with peer, contextlib.suppress(OSError):
            self._serve(peer)


class Rewritten:
    """A client's socket, whose bytes arrive as `rewrite` makes them."""

    def __init__(self, peer, rewrite):
        self.fileno, self.sendall = peer.fileno, peer.sendall
        self.recv = lambda size: rewrite(peer.recv(size))


def greet(peer):
    """Answers a client's first question as Haricot would."""
    assert peer.recv(100) == b"stats\r\n"
    peer.sendall(b"OK %d\r\n%s\r\n" % (len(HARICOT_STATS), HARICOT_STATS))


def linger(peer):
    """Reads until the client leaves, so that closing resets nothing that it has yet to read."""
    while peer.recv(65536):
        pass


def relay(peer, daemon, cuts=lambda reply: False):
    """Joins a client to a daemon. A reply that `cuts` picks is dropped, with the connection."""
    with socket.create_connection(daemon.address, PATIENCE) as upstream:
        while True:
            for source in select.select([peer, upstream], [], [])[0]:
                data = source.recv(65536)
                if not data or (source is upstream and cuts(data)):
                    return
                (upstream if source is peer else peer).sendall(data)


def tls_front(daemon, identity, client_ca=None, newest=ssl.TLSVersion.TLSv1_3):
    """What a StandIn does to offer a daemon over TLS."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*identity)
    context.maximum_version = newest
    if client_ca:
        context.load_verify_locations(client_ca)
        context.verify_mode = ssl.CERT_REQUIRED

    def serve(peer):
        with context.wrap_socket(peer.dup(), server_side=True) as secure:
            relay(secure, daemon)

    def serve_and_linger(peer):
        try:
            serve(peer)
        except ssl.SSLError:
            linger(peer)

    return serve_and_linger
