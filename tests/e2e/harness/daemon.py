"""One haricotd process: starting it, reading its log, and the ways to end it."""

import os
import re
import signal
import subprocess

from harness.connection import Connection
from harness.programs import SANITIZED
from harness.waiting import PATIENCE, wait_until

# The last flag wins, so a test's own -l or -p replaces these.
LOOPBACK = ("-l", "127.0.0.1", "-p", "0")
# The exit code.
LOG_REFUSED = 3

_LISTENING = re.compile(r"listening on (?:unix:([^\s,;]+)|(?:tls:)?([\d.]+|\[\S+\]):(\d+)).*\n")
_SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")


def run_to_exit(*flags, program=SANITIZED):
    """Runs a haricotd that is expected to end by itself, and returns the completed process."""
    result = subprocess.run([program, *LOOPBACK, *map(str, flags)], capture_output=True,
                            text=True, errors="replace", timeout=PATIENCE)
    assert not _SANITIZER_REPORT.search(result.stderr), result.stderr
    assert result.returncode >= 0, f"died of a signal:\n{result.stderr}"
    return result


def refused_start(*flags, program=SANITIZED):
    """Checks that haricotd does not start with these flags, and returns what it said."""
    result = run_to_exit(*flags, program=program)
    assert result.returncode != 0
    assert "listening on" not in result.stderr
    return result.stderr


class Daemon:
    def __init__(self, log_path, flags, program=SANITIZED, wrapper=(), loopback=LOOPBACK):
        """`wrapper` is a command that ends by executing the daemon, such as prlimit or env.
        `loopback` is () where a config file says where to listen."""
        self.flags = flags
        self.address = None
        self._command = [*wrapper, program, *loopback]
        self._log_path = log_path
        self._process = None
        self._connections = []

    def start(self):
        """Returns once the daemon has replayed its binlog and listens."""
        with open(self._log_path, "wb") as log:
            self._process = subprocess.Popen([*map(str, [*self._command, *self.flags])],
                                             stdin=subprocess.DEVNULL, stderr=log)
        path, host, port = self.wait_for_log(_LISTENING).groups()
        self.address = path or (host.strip("[]"), int(port))

    @property
    def pid(self):
        return self._process.pid

    @property
    def port(self):
        return self.address[1]

    @property
    def tls_address(self):
        return "127.0.0.1", int(re.search(r"tls:127\.0\.0\.1:(\d+)", self.log)[1])

    @property
    def log(self):
        """What the latest run has written to stderr."""
        return self._log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def found():
            ended = self._process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, f"haricotd ended:\n{self.log}"
            return match

        return wait_until(found, f"{pattern} in the log")

    def connect(self, address=None, **keywords):
        """A connection that stays open until the test closes it or ends."""
        self._connections.append(Connection(address or self.address, **keywords))
        return self._connections[-1]

    def become(self, process):
        """After a handover, when the old process has been waited for."""
        self._process = process

    def signal(self, number):
        os.kill(self.pid, number)

    def wait_for_exit(self):
        """Returns the exit status, negative for death by a signal."""
        process, self._process = self._process, None
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        assert not _SANITIZER_REPORT.search(self.log), self.log
        return status

    def stop(self):
        self._process.terminate()
        assert self.wait_for_exit() == 0, self.log

    def kill(self):
        self._process.kill()
        assert self.wait_for_exit() == -signal.SIGKILL, self.log

    def end(self):
        """kill -9, if it is still there."""
        if self._process:
            self.kill()

    def crash_and_restart(self):
        """kill -9, then a start with `self.flags`. Returns a connection to the new process."""
        self.kill()
        self.start()
        return self.connect()

    def close(self):
        """Stops the daemon in good order, so that every test also checks for leaks."""
        for connection in self._connections:
            connection.close()
        if self._process:
            self.stop()
