"""The real beanstalkd with a binlog, to write the folders that Haricot imports."""

import subprocess

from harness.connection import Connection
from harness.programs import BEANSTALKD
from harness.waiting import wait_until


def beanstalkd_command(folder, *flags):
    # It cannot report a port that the kernel chose, so it gets a Unix socket.
    return [*map(str, [BEANSTALKD, "-l", f"unix:{_socket_path(folder)}", "-b", folder, "-F",
                       "-s", 65536, *flags])]


def _socket_path(folder):
    return folder.with_name("old.sock")


class OldServer:
    """A context that gives a connection. It ends with kill -9, as beanstalkd always does."""

    def __init__(self, folder, *flags):
        self._folder = folder
        self._flags = flags

    def __enter__(self):
        self._process = subprocess.Popen(beanstalkd_command(self._folder, *self._flags))
        try:
            self._connection = wait_until(self._try_to_connect, "beanstalkd to listen")
            # It listens before it takes the lock and replays.
            self._connection.expect("list-tube-used", "USING default")
        except BaseException:
            self._kill()
            raise
        return self._connection

    def __exit__(self, *_):
        self._kill()
        self._connection.close()

    def _try_to_connect(self):
        try:
            return Connection(str(_socket_path(self._folder)))
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def _kill(self):
        self._process.kill()
        self._process.wait()
        _socket_path(self._folder).unlink(missing_ok=True)
