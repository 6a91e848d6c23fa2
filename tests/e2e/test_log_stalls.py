"""The daemon serves and stops whether or not anyone reads its log or its reports to systemd."""

import contextlib
import fcntl
import json
import os
import pty
import re
import select
import signal
import socket
import subprocess

import pytest

from harness.connection import Connection
from harness.programs import RELEASE, SANITIZED
from harness.stalls import Stall
from harness.waiting import PATIENCE, wait_until
from harness.web import Web

DROPPED = "total-dropped-log-lines"


def pipe_that_does_not_block():
    ends = os.pipe()
    os.set_blocking(ends[1], False)
    return ends


STREAMS = {"pipe": os.pipe, "terminal": pty.openpty, "nonblocking": pipe_that_does_not_block,
           "socket": lambda: [end.detach() for end in socket.socketpair()]}


class Logger:
    """A daemon that writes a line of 16 KB at each reload, to a descriptor of the test's."""

    def __init__(self, spawn, folder, stderr, *flags):
        config, path = folder / "haricot.toml", folder / "h.sock"
        config.write_text("verbose = true\n")
        self.process = spawn([SANITIZED, "--config", config, "-l", f"unix:{path}", *flags],
                             stdin=subprocess.DEVNULL, stderr=stderr)
        self.client = wait_until(lambda: self._try(path), "the daemon to listen")
        assert self.client.is_served()
        config.write_text(f'max-tubes = "{"x" * 16_000}"\n')

    @staticmethod
    def _try(path):
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return Connection(str(path))

    def overflow(self):
        def dropped():
            for _ in range(5):
                self.process.send_signal(signal.SIGHUP)
                stats = self.client.stats()
            return DROPPED in stats

        wait_until(dropped, "lines to be dropped")


def read_until(descriptor, pattern):
    text = ""
    while not re.search(pattern, text[-70_000:]):
        assert select.select([descriptor], [], [], PATIENCE)[0], f"no {pattern} in the log"
        text += os.read(descriptor, 65536).decode()
    return text


@pytest.fixture
def stream(request, cleanup):
    ends = STREAMS[getattr(request, "param", "pipe")]()
    for end in ends:
        cleanup.callback(os.close, end)
    return ends


@pytest.mark.parametrize("stream", STREAMS, indirect=True)
def test_lines_that_nobody_reads_are_dropped_and_counted(spawn, tmp_path, stream):
    ours, theirs = stream
    mode = fcntl.fcntl(theirs, fcntl.F_GETFL)
    logger = Logger(spawn, tmp_path, theirs)
    assert DROPPED not in logger.client.stats()
    logger.overflow()
    assert logger.client.put() == 1
    assert fcntl.fcntl(theirs, fcntl.F_GETFL) == mode

    text = read_until(ours, r"dropped \d+ log lines.*\n")
    dropped = logger.client.stats()[DROPPED]
    logger.process.terminate()
    text += read_until(ours, "info: stopping")
    assert sum(map(int, re.findall(r"warning: dropped (\d+) log lines", text))) == dropped
    assert all(re.match(r"20\d\d-", line) for line in text.splitlines()[:-1])
    assert logger.process.wait(PATIENCE) == 0


def test_the_count_of_dropped_lines_is_json_like_the_others(spawn, tmp_path, stream):
    ours, theirs = stream
    Logger(spawn, tmp_path, theirs, "--log-format", "json").overflow()
    text = read_until(ours, r"dropped \d+ log lines.*\n")
    lines = [json.loads(line) for line in text.split("\n")[:-1]]
    assert {line["level"] for line in lines if line["message"].startswith("dropped")} == {"warning"}


def test_a_stop_does_not_wait_for_ever_for_a_reader(spawn, tmp_path, stream):
    logger = Logger(spawn, tmp_path, stream[1])
    logger.overflow()
    logger.process.terminate()
    assert logger.process.wait(PATIENCE) == 0


def test_the_reason_for_an_exit_reaches_a_reader_that_is_far_behind(spawn, tmp_path, stream,
                                                                    binlog):
    logger = Logger(spawn, tmp_path, stream[1], "-b", binlog)
    logger.client.put(bytes(20_000))
    logger.overflow()
    subprocess.run(["prlimit", "--pid", str(logger.process.pid), "--fsize=10000"], check=True)
    logger.client.send("put 0 0 60 1", b"x")
    assert logger.client.read_to_end() == b""
    read_until(stream[0], "critical: .*File too large")
    assert logger.process.wait(PATIENCE) == 1


def test_a_log_file_on_a_stalled_disk(spawn, tmp_path, cleanup):
    path = tmp_path / "log"
    stall = Stall(path, "write", 1)

    def spawn_stalled(command, **keywords):
        process = spawn([*stall.wrapper, RELEASE, *command[1:]], **keywords)
        cleanup.callback(stall.end, process.pid)
        return process

    with open(path, "wb") as log:
        logger = Logger(spawn_stalled, tmp_path, log)
    logger.overflow()
    assert path.read_text() == ""
    stall.end(logger.process.pid)
    wait_until(lambda: re.search(r"dropped \d+ log lines", path.read_text()), "the count")


def test_lines_that_a_full_disk_refuses_show_in_json_and_the_metrics(start):
    web = Web(start("--http", "127.0.0.1:0"))
    assert web.get("server").json["dropped_log_lines"] is None
    assert b"\nharicot_dropped_log_lines_total 0\n" in web.get("/metrics").body
    subprocess.run(["prlimit", "--pid", str(web.daemon.pid), "--fsize=0:"], check=True)
    web.daemon.connect().expect("drain on", "DRAINING")
    wait_until(lambda: web.get("server").json["dropped_log_lines"] == 1, "the count")
    assert b"\nharicot_dropped_log_lines_total 1\n" in web.get("/metrics").body
    subprocess.run(["prlimit", "--pid", str(web.daemon.pid), "--fsize=unlimited:"], check=True)
    web.daemon.stop()
    assert "dropped 1 log lines" in web.daemon.log


def test_a_service_manager_that_takes_no_reports(start, tmp_path, cleanup):
    path = str(tmp_path / "notify")
    manager, other = [cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
                      for _ in range(2)]
    manager.bind(path)
    other.setblocking(False)
    with pytest.raises(BlockingIOError):
        while True:
            other.sendto(b"x", path)
    daemon = start(wrapper=["env", f"NOTIFY_SOCKET={path}"])
    assert daemon.connect().put() == 1
    manager.settimeout(PATIENCE)
    while (message := manager.recv(4096)) == b"x":
        pass
    assert message.startswith(b"READY=1")
