"""What docs/backups.md gives to copy: the units of a nightly backup, and the steps of a move."""

import os
import re
import shlex
import subprocess
import time

import pytest

from harness.command import address_of
from harness.php import EXAMPLES
from harness.programs import COMMAND, ROOT
from harness.waiting import PATIENCE

SERVICE, TIMER = EXAMPLES / "haricot-backup.service", EXAMPLES / "haricot-backup.timer"
MANUAL = (ROOT / "docs/backups.md").read_text()
PATH = f"{COMMAND.parent}:{os.environ['PATH']}"
DAY = 24 * 3600


def test_systemd_finds_no_fault_in_them():
    result = subprocess.run(["systemd-analyze", "verify", "--man=no", SERVICE, TIMER],
                            capture_output=True, text=True, timeout=PATIENCE)
    # An unknown setting is only a warning, so the exit status does not tell.
    assert result.returncode == 0 and "haricot" not in result.stdout + result.stderr, result.stderr


def test_the_manual_shows_the_services_commands():
    commands = re.findall(r"^Exec.*", SERVICE.read_text(), re.MULTILINE)
    assert len(commands) == 2
    assert all(line in MANUAL for line in commands)


def run_service(server, folder):
    """Runs its commands as systemd would, up to the first that fails. Returns whether none did."""
    variables = {**os.environ, "PATH": PATH, "HARICOT_SERVER": address_of(server),
                 "STATE_DIRECTORY": str(folder)}

    def expand(word):
        return word.replace("${STATE_DIRECTORY}", str(folder)).replace("$$", "$").replace("%%", "%")

    return all(subprocess.run([*map(expand, shlex.split(line))], env=variables,
                              timeout=PATIENCE).returncode == 0
               for line in re.findall(r"^ExecStart\w*=(.*)", SERVICE.read_text(), re.MULTILINE))


@pytest.fixture
def folder(tmp_path):
    """With backups that are 13 and 15 days old. Like systemd's, it is a link."""
    (tmp_path / "private").mkdir()
    (tmp_path / "state").symlink_to("private")
    for days in (13, 15):
        path = tmp_path / f"state/aged-{days}.backup"
        path.touch()
        os.utime(path, (time.time() - days * DAY,) * 2)
    return tmp_path / "state"


def test_it_saves_the_queue_and_keeps_two_weeks(haricot, daemon, client, folder):
    client.put()
    assert run_service(daemon, folder)
    new, kept = sorted(folder.iterdir())
    assert re.fullmatch(r"\d{8}T\d{6}Z\.backup", new.name) and kept.name == "aged-13.backup"
    assert "is whole: 1 job" in haricot("restore", "--check", new)


def test_a_failure_deletes_no_backup(folder, tmp_path):
    assert not run_service(f"unix:{tmp_path}/none", folder)
    assert sorted(path.name for path in folder.iterdir()) == ["aged-13.backup", "aged-15.backup"]


def test_the_steps_of_a_move_leave_the_jobs_to_the_new_server(daemon, client, start, tmp_path):
    job, new = client.put(b"moved"), start()
    section = MANUAL.partition("## Moving to a cluster and back")[2].partition("\n## ")[0]
    steps = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
    steps = steps.replace("-s old", f"-s {address_of(daemon)}").replace("q1+q2+q3", address_of(new))
    subprocess.run(["sh", "-ec", steps], cwd=tmp_path, env={**os.environ, "PATH": PATH},
                   timeout=PATIENCE, check=True)
    client.expect("reserve-with-timeout 0", "TIMED_OUT")
    client.expect("put 0 0 60 1", "DRAINING", b"x")
    worker = new.connect()
    assert worker.job("reserve-with-timeout 0") == (job, b"moved") and worker.put() > job
