"""Watching a daemon's system calls, for promises that no client can see kept."""

import re


class Trace:
    def __init__(self, path, calls):
        self._path = path
        # With -D the daemon, not strace, is the process that the test starts and signals.
        self.wrapper = ["strace", "-D", "-f", "-y", "-s", "256", "-o", path,
                        "-e", f"trace={','.join(calls)}"]

    def calls(self):
        """The calls so far, as strace prints them, in the order in which they returned."""
        finished, begun = [], {}
        for thread, call in re.findall(r"^(\d+) +(.*)\n", self._path.read_text(), re.MULTILINE):
            if call.endswith("<unfinished ...>"):
                begun[thread] = call
            else:
                finished.append(begun.pop(thread, "") + call)
        return finished
