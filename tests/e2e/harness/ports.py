"""A daemon with a port of every kind, raw clients for each, and ports that are kept free."""

import re
import socket
import ssl

from harness.waiting import PATIENCE


def reserve_port(cleanup):
    """A loopback port that the system gives to nobody else. A server that sets SO_REUSEADDR can
    still listen on it, and while none does, connections are refused."""
    holder = cleanup.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


class Ports:
    """`kind` is queue, tls, http or https. The daemon also has a plain port for the queue."""

    def __init__(self, start, certificates, kind, *flags, **keywords):
        self.is_http = kind.startswith("http")
        self.tls = ssl.create_default_context(cafile=certificates.ca) \
            if kind in ("tls", "https") else None
        where = "tls:127.0.0.1:0" if self.tls else "127.0.0.1:0"
        self.daemon = start("--listen", "127.0.0.1:0", "--http" if self.is_http else "--listen",
                            where, "--tls-cert", certificates.server.cert,
                            "--tls-key", certificates.server.key, *flags, **keywords)
        self.address = "127.0.0.1", int(re.search(r"listening on .*:(\d+);", self.daemon.log)[1])

    def connect(self):
        return self.daemon.connect(self.address, tls=self.tls)

    def dial(self):
        """A bare TCP socket, whatever the port speaks."""
        return socket.create_connection(self.address, PATIENCE)
