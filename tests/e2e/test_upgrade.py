"""A log that an older release wrote opens whole, and goes on in today's format."""

import re
import shutil

from harness.bulk import (assert_holds, bury_all, delete_all, distinct_bodies, expect_all,
                          job_count, put_all)
from harness.daemon import run_to_exit
from harness.log_folder import contents, segments
from harness.programs import ROOT
from harness.small_disk import SmallDisk
from harness.waiting import wait_until

FIXTURES = ROOT / "tests/binlog/fixtures"
MOVED = "moved from log format 1 to 2"


def test_the_start_line_says_once_that_the_log_has_moved(start, binlog):
    shutil.copytree(FIXTURES / "format-1", binlog, dirs_exist_ok=True)
    daemon = start("-b", binlog, "-s", 4096)
    assert re.search(f"listening on .* 7 jobs recovered; {MOVED}", daemon.log)
    jobs = put_all(daemon.connect(), distinct_bodies(20, 500))
    client = daemon.crash_and_restart()
    assert MOVED not in daemon.log
    assert_holds(client, jobs | {1: b"first", 2: b"second", 3: b"third", 4: b"b" * 3000,
                                 6: b"sixth", 7: b"s" * 5000, 8: b"held"})
    assert client.job("peek-error 6").body == b"it broke"


def test_check_and_salvage_read_format_1_and_leave_it_as_it_is(start, binlog, tmp_path):
    shutil.copytree(FIXTURES / "format-1", binlog, dirs_exist_ok=True)
    check = run_to_exit("--check", binlog)
    assert (check.returncode, "7 jobs in all" in check.stdout) == (0, True)
    assert "it is in format 1" in check.stdout
    assert run_to_exit("--salvage", binlog, tmp_path / "new").returncode == 0
    assert contents(binlog) == contents(FIXTURES / "format-1")
    assert job_count(start("-b", tmp_path / "new").connect()) == 7


def test_a_disk_that_format_1_filled_is_worked_and_drained(start, tmp_path, cleanup):
    disk = SmallDisk(tmp_path / "disk", 64 * 1024)
    cleanup.callback(disk.close)
    shutil.copytree(FIXTURES / "format-1-full", disk.folder, dirs_exist_ok=True)
    assert disk.free == 0
    daemon = start("-b", disk.folder, "-s", 4096)
    client = daemon.connect()
    jobs = dict.fromkeys(range(1, 409), b"x")
    lines = (line for job in jobs for line in (f"reserve-job {job}", f"release {job} 7 600"))
    expect_all(client, lines, "RESERVED", "RELEASED")
    bury_all(client, jobs)
    client = daemon.crash_and_restart()
    assert_holds(client, jobs)
    delete_all(client, jobs)
    wait_until(lambda: client.ask("put 0 0 60 1", b"y") == "INSERTED 409", "a put to be taken")


def test_a_plain_job_takes_at_most_56_bytes_beside_its_body_and_tube(start, binlog):
    daemon = start("-b", binlog, "-s", 1_000_000)
    client = daemon.connect()
    client.expect("use emails", "USING emails")
    expect_all(client, [("put 5 3600 120 100", b"x" * 100)] * 1000, "INSERTED")
    daemon.stop()
    written = len(segments(binlog)[0].read_bytes().rstrip(b"\0"))
    assert 0 < written / 1000 - 100 - len("emails") <= 56
