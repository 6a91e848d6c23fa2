"""docs/examples/backup.sh, which the manual gives for backups of a running server."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness.php import EXAMPLES
from harness.programs import RELEASE
from harness.waiting import PATIENCE

CP = shutil.which("cp")


@pytest.fixture
def backups(tmp_path):
    folder = tmp_path / "back ups"
    folder.mkdir()
    return folder


@pytest.fixture
def programs(tmp_path):
    """A folder that comes first in the script's PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "haricotd").symlink_to(RELEASE)
    return folder


@pytest.fixture
def back_up(backups, programs):
    def run(pid, binlog, status=0, wrapper=()):
        result = subprocess.run(
            [*map(str, [*wrapper, "sh", EXAMPLES / "backup.sh", pid, binlog, backups])],
            env={**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"}, capture_output=True,
            text=True, timeout=PATIENCE)
        assert result.returncode == status, result.stderr
        return result.stderr if status else Path(result.stdout.rstrip("\n"))

    return run


def replace_cp(programs, script):
    (programs / "cp").write_text(f"#!/bin/sh\n{script}\n")
    (programs / "cp").chmod(0o755)


def test_each_run_makes_a_copy_of_its_own(start, binlog, backups, back_up):
    daemon = start("-b", binlog, "-s", "64K")
    client, copies = daemon.connect(), []
    for _ in range(2):
        client.put()
        copies.append(back_up(daemon.pid, binlog))
    assert sorted(backups.iterdir()) == sorted(copies)
    assert [start("-b", copy).connect().stats()["current-jobs-ready"] for copy in copies] == [1, 2]


def test_a_failed_backup_leaves_no_copy_and_a_running_server(start, binlog, backups, programs,
                                                             back_up):
    daemon = start("-b", binlog, "-s", "64K")
    assert "does not serve" in back_up(start().pid, binlog, status=1)
    replace_cp(programs, f'{CP} "$@" && rm "$3/haricot.mark"')
    back_up(daemon.pid, binlog, status=3)
    replace_cp(programs, "exit 1")
    back_up(daemon.pid, binlog, status=1)
    assert daemon.connect().is_served() and not any(backups.iterdir())


def test_process_1_of_a_container_is_frozen_from_outside(start, binlog, programs, back_up,
                                                         tmp_path):
    container = start("-b", binlog, "-s", "64K", program=RELEASE,
                      wrapper=["unshare", "-rpf", "--mount-proc", "--kill-child"])
    client = container.connect()
    client.put()
    assert client.stats()["pid"] == 1
    pid = int(Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text())

    inside = ["nsenter", "-t", pid, "-U", "-p", "-m", "--preserve-credentials"]
    assert "run this on the host" in back_up(1, binlog, status=1, wrapper=inside)

    replace_cp(programs, f'cat /proc/{pid}/task/*/status >{tmp_path}/seen; {CP} "$@"')
    copy = back_up(pid, f"/proc/{pid}/root{binlog}")
    assert set(re.findall(r"State:\s+(\w)", (tmp_path / "seen").read_text())) == {"T"}
    assert start("-b", copy).connect().reserve().id == 1
    os.kill(pid, signal.SIGTERM)
    assert container.wait_for_exit() == 0
