"""Handovers: asking for one, following the daemon to its new process, and changing its program."""

import contextlib
import ctypes
import os
import re
import select
import shlex
import signal
from pathlib import Path

from harness.programs import SANITIZED
from harness.waiting import PATIENCE, wait_until

_PR_SET_CHILD_SUBREAPER = 36
_OUTCOME = re.compile(r"handed over to process (\d+)|goes on serving: (.*)\n")


class Orphan:
    """A process that has become this one's child. It has what Daemon uses of Popen."""

    def __init__(self, pid):
        self.pid = pid
        self._status = None

    def poll(self):
        if self._status is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def wait(self, _timeout=None):
        wait_until(lambda: self.poll() is not None, f"process {self.pid} to end")
        return self._status

    def signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self.signal(signal.SIGTERM)

    def kill(self):
        if self.poll() is None:
            self.signal(signal.SIGKILL)


@contextlib.contextmanager
def adopting_orphans():
    """Only for this long, since other tests expect their orphans to be reaped."""
    prctl = ctypes.CDLL(None).prctl
    assert prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def try_handover(daemon, meanwhile=lambda: None):
    """Returns why it failed, or None. After a success `daemon` is the new process."""
    seen = len(daemon.log)
    with adopting_orphans():
        daemon.signal(signal.SIGUSR2)
        meanwhile()
        pid, reason = wait_until(lambda: _OUTCOME.search(daemon.log, seen),
                                 "the handover to end").groups()
        if pid:
            assert daemon.wait_for_exit() == 0
            daemon.become(Orphan(int(pid)))
    return reason


def hand_over(daemon, **keywords):
    assert try_handover(daemon, **keywords) is None, daemon.log


def new_pid(daemon):
    """Of the last process that the daemon has started."""
    pattern = r"handing over to \S+, process (\d+)"
    return int(wait_until(lambda: re.findall(pattern, daemon.log), "a new process")[-1])


def await_end(pid):
    """For a process that need not be a child."""
    with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid)) as process:
        assert select.select([process], [], [], PATIENCE)[0], f"process {pid} is still there"


class Program:
    """A path to start a daemon from, where a test can install something else."""

    def __init__(self, folder, real=SANITIZED):
        self.path = folder / "haricotd"
        self.real = real
        self.restore()

    def restore(self):
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(self.real)

    def install(self, script):
        self.path.unlink(missing_ok=True)
        self.path.write_text(f"#!/bin/sh\n{script}\n")
        self.path.chmod(0o755)

    def intercept(self, frame, action):
        """See go_between.py."""
        words = ["/usr/bin/python3", "-IS", Path(__file__).with_name("go_between.py"), frame,
                 action, self.real]
        self.install(f'exec {shlex.join(map(str, words))} "$@"')
