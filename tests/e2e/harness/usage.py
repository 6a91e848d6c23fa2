"""What a daemon takes from the machine, as /proc tells it."""

import os
import re
import time
from pathlib import Path

MIB = 1024 * 1024


def _memory(daemon, field):
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024


def address_space(daemon):
    """Bytes claimed, whether touched or not."""
    return _memory(daemon, "VmSize")


def peak_resident(daemon):
    return _memory(daemon, "VmHWM")


def _cpu_seconds(daemon):
    fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    user, system = fields[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def assert_idle(daemon):
    """Fails if the daemon spins. The bound is low enough to show that on a busy machine too."""
    before = _cpu_seconds(daemon)
    time.sleep(0.5)
    assert _cpu_seconds(daemon) - before < 0.05
