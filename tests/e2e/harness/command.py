"""The `haricot` command: run to its end, in the background, or on a terminal."""

import itertools
import json
import os
import pty
import re
import select
import subprocess

from harness.programs import COMMAND
from harness.waiting import PATIENCE, wait_until

_SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")
_numbers = itertools.count(1)


def address_of(server):
    """What --server takes for a server, or for a text that already is that."""
    if isinstance(server, str):
        return server
    where = server.address
    return f"unix:{where}" if isinstance(where, str) else f"{where[0]}:{where[1]}"


class Command:
    def __init__(self, servers, folder, cleanup, program=COMMAND, **variables):
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("HARICOT", "NO_COLOR"))}
        self._keywords = {"cwd": folder, "env": {
            **inherited, "TERM": "xterm", "HARICOT_SERVER": ",".join(map(address_of, servers)),
            **{name: str(value) for name, value in variables.items()}}}
        self._program = program
        self._folder = folder
        self._cleanup = cleanup

    def run(self, *words, input=b"", status=0):
        """Checks the exit status, and returns the completed process, with stderr as text."""
        result = subprocess.run([self._program, *map(str, words)], input=input,
                                capture_output=True, timeout=3 * PATIENCE, **self._keywords)
        result.stderr = result.stderr.decode(errors="replace")
        assert not _SANITIZER_REPORT.search(result.stderr), result.stderr
        assert result.returncode == status, result.stderr
        return result

    def __call__(self, *words, **keywords):
        """The output of a run."""
        return self.run(*words, **keywords).stdout.decode()

    def error(self, status, *words, **keywords):
        """What a run that ends with this status says."""
        return self.run(*words, status=status, **keywords).stderr

    def json(self, *words, **keywords):
        return [json.loads(line) for line in self("--json", *words, **keywords).splitlines()]

    def rows(self, *words, **keywords):
        """The cells of a table, headings included."""
        return [re.split(r"  +", line.strip()) for line in self(*words, **keywords).splitlines()]

    def _popen(self, words, **streams):
        process = self._cleanup.enter_context(
            subprocess.Popen([self._program, *map(str, words)], **streams, **self._keywords))
        self._cleanup.callback(process.kill)
        return process

    def start(self, *words, stdout=None):
        """Its stdin is a pipe. Its stderr, and unless told otherwise its stdout, go to its log."""
        path = self._folder / f"haricot-{next(_numbers)}.log"
        with open(path, "ab") as log:
            return Running(self._popen(words, stdin=subprocess.PIPE, stdout=stdout or log,
                                       stderr=log), path)

    def on_terminal(self, *words):
        ours, theirs = pty.openpty()
        self._cleanup.callback(os.close, ours)
        process = self._popen(words, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        return Terminal(process, ours)


class Running:
    def __init__(self, process, log_path):
        self.process = process
        self.pid = process.pid
        self.signal = process.send_signal
        self._log_path = log_path

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    def feed(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def wait_for_log(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, f"haricot ended:\n{self.log}"
            return match

        return wait_until(found, f"{pattern} in the log")

    def wait_for_exit(self):
        self.process.stdin.close()
        status = self.process.wait(PATIENCE)
        assert not _SANITIZER_REPORT.search(self.log), self.log
        return status


class Terminal:
    def __init__(self, process, descriptor):
        self.screen = b""
        self._process = process
        self._descriptor = descriptor

    def _read(self):
        """False once the program has let go of the terminal."""
        assert select.select([self._descriptor], [], [], PATIENCE)[0], self.screen
        try:
            self.screen += os.read(self._descriptor, 65536)
        except OSError:
            return False
        return True

    def wait_for(self, text):
        while text not in self.screen:
            assert self._read(), self.screen

    def type(self, text):
        os.write(self._descriptor, text)

    def finish(self, status=0):
        """Returns all that was shown."""
        while self._read():
            pass
        assert self._process.wait(PATIENCE) == status, self.screen
        return self.screen
