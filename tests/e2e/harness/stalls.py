"""A disk on which one kind of call hangs, for as long as the test likes."""

import os
import re
import signal
from pathlib import Path

from harness.waiting import wait_until


def _tracer(pid):
    try:
        return int(re.search(r"TracerPid:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    except (FileNotFoundError, ProcessLookupError):
        return 0


class Stall:
    def __init__(self, path, call, nth):
        """The nth `call` on `path` hangs in a daemon that is started with `wrapper`."""
        self.wrapper = ["strace", "-D", "-f", "-o", os.devnull, "-P", path,
                        "-e", f"inject={call}:delay_enter=600s:when={nth}"]

    @staticmethod
    def end(pid):
        """The call goes on once the strace that was started with this process is gone."""
        if tracer := _tracer(pid):
            os.kill(tracer, signal.SIGKILL)
            # A signal that is sent to the daemon meanwhile would be lost with strace.
            wait_until(lambda: not _tracer(pid), "strace to let go")
