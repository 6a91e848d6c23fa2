"""The real beanstalkd, to compare with."""

import subprocess

from harness.connection import Connection
from harness.programs import BEANSTALKD
from harness.waiting import wait_until


class Beanstalkd:
    def __init__(self, socket_path):
        # It cannot report a port that the kernel chose, so it gets a Unix socket.
        self.address = str(socket_path)
        self._process = subprocess.Popen([BEANSTALKD, "-l", f"unix:{socket_path}"],
                                         stderr=subprocess.DEVNULL)
        self._connections = []

    def connect(self):
        self._connections.append(wait_until(self._try_to_connect, "beanstalkd to listen"))
        return self._connections[-1]

    def _try_to_connect(self):
        try:
            return Connection(self.address)
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def close(self):
        for connection in self._connections:
            connection.close()
        self._process.kill()
        self._process.wait()
