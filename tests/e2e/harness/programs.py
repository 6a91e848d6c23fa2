"""Where the programs under test are. An environment variable overrides each."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def _program(variable, default):
    return Path(os.environ.get(variable, ROOT / default)).absolute()


SANITIZED = _program("HARICOTD", "build/sanitize/haricotd")
# For tests of memory, limits and system calls, all of which the sanitizers distort.
RELEASE = _program("HARICOTD_RELEASE", "build/optimised/haricotd")
COMMAND = _program("HARICOT", "build/sanitize/haricot")
COMMAND_RELEASE = _program("HARICOT_RELEASE", "build/optimised/haricot")
LIBRARY_PROBE = _program("HARICOT_LIBRARY_PROBE", "build/sanitize/library-probe")
CALENDAR_PROBE = _program("HARICOT_CALENDAR_PROBE", "build/sanitize/calendar-probe")
BENCH = _program("HARICOT_BENCH", "build/sanitize/haricot-bench")
BEANSTALKD = _program("BEANSTALKD", "build/beanstalkd/usr/bin/beanstalkd")
PROMTOOL = _program("PROMTOOL", "build/prometheus/usr/bin/promtool")
ETCD = _program("ETCD", "build/etcd/usr/bin/etcd")
HAPROXY = _program("HAPROXY", "build/haproxy/usr/sbin/haproxy")
