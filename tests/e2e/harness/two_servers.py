"""Two independent daemons, and a tube that belongs on each."""

import hashlib

from harness.command import address_of


class TwoServers:
    def __init__(self, start):
        self.daemons = [start(), start()]
        self.clients = [daemon.connect() for daemon in self.daemons]
        self.tubes = [next(tube for tube in map("t{}".format, range(999))
                           if self._home(tube) is daemon) for daemon in self.daemons]

    def _home(self, tube):
        return max(self.daemons, key=lambda daemon: hashlib.sha256(
            f"{address_of(daemon)} {tube}".encode()).digest())
