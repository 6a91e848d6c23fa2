"""Moving in: haricotd on a folder that the real beanstalkd wrote.

HARICOT_IMPORT_JOBS sets the size of the large log.
"""

import os
import random
import re
import shutil
import signal
import struct
import subprocess
import time

import pytest

from harness.bulk import (assert_holds, bury_all, delete_all, distinct_bodies, job_count,
                          list_jobs, put_all)
from harness.daemon import LOG_REFUSED, LOOPBACK, run_to_exit
from harness.log_folder import contents, disk_use, locate, overwrite
from harness.old_server import OldServer, beanstalkd_command
from harness.programs import RELEASE
from harness.small_disk import SmallDisk
from harness.usage import MIB
from harness.waiting import PATIENCE

LARGE_LOG = int(os.environ.get("HARICOT_IMPORT_JOBS", 20_000))
ARCHIVE = "beanstalkd-import"
FAILURE = 1
# From the start of a record to its body, in the tube "default".
RECORD_HEAD = 4 + len("default") + 80


def originals(folder):
    return {path.name: path.read_bytes() for path in folder.glob("binlog.*")}


def find(folder, body):
    return locate(folder.glob("binlog.*"), body)


def refusal(folder):
    before = contents(folder)
    result = run_to_exit("-b", folder)
    assert result.returncode == LOG_REFUSED, result.stderr
    assert contents(folder) == before
    return result.stderr


@pytest.fixture
def jobs(binlog):
    """The jobs of a beanstalkd log of several files."""
    with OldServer(binlog) as old:
        bodies = put_all(old, distinct_bodies(100, 2000))
        delete_all(old, [2, 50])
    return {job: body for job, body in bodies.items() if job not in (2, 50)}


def test_every_field_of_a_job_arrives(start, binlog):
    fields = ("id", "tube", "state", "pri", "delay", "ttr", "reserves", "timeouts", "releases",
              "buries", "kicks")
    bodies = [b"", b"\r\n", bytes(range(256)), bytes(300), b"x" * 65535, b"tried"]
    with OldServer(binlog, "-s", 200_000) as old:
        for number, (tube, body) in enumerate(zip(["a", "B.$(x)", "t" * 200] * 2, bodies)):
            old.expect(f"use {tube}", f"USING {tube}")
            old.put(body, pri=2**32 - 1 - number, delay=5000 * (number % 2), ttr=1 + number % 5)
        old.job("reserve-job 6")
        old.wait_for("stats-job 6", "timeouts", 1)
        for ending in ["release 6 7 100", "release 6 8 200", "release 6 9 300", "bury 6 10"]:
            old.job("reserve-job 6")
            old.ask(ending)
        old.expect("kick-job 6", "KICKED")
        bury_all(old, [6])
        old.expect("kick-job 2", "KICKED")
        before = [old.stats_job(job) for job in range(1, 7)]
    assert [before[5][key] for key in fields[6:]] == [6, 1, 3, 2, 1]

    daemon = start("-b", binlog)
    for _ in ("imported", "replayed"):
        client = daemon.connect()
        assert_holds(client, dict(enumerate(bodies, 1)))
        for theirs in before:
            ours = client.stats_job(theirs["id"])
            assert [ours[key] for key in fields] == [theirs[key] for key in fields]
            assert 1 <= theirs["age"] <= ours["age"] < 60
            if theirs["state"] == "delayed":
                assert 0 <= theirs["time-left"] - ours["time-left"] < 60
        daemon.crash_and_restart()


def test_order_of_burial_and_of_delivery_is_kept(start, binlog):
    with OldServer(binlog) as old:
        for pri in (0, 0, 0, 0, 9, 3, 9, 5):
            old.put(pri=pri)
        bury_all(old, [3, 1, 4, 2])
        old.job("reserve-job 8")
    client = start("-b", binlog).crash_and_restart()
    assert [job["id"] for job in list_jobs(client, "default", "buried")] == [3, 1, 4, 2]
    assert [client.reserve().id for _ in range(4)] == [6, 8, 5, 7]


def test_a_delay_that_ran_out_during_the_move_is_over(start, binlog):
    with OldServer(binlog) as old:
        job = old.put(delay=1)
    time.sleep(1.1)
    assert start("-b", binlog).connect().job("reserve-with-timeout 0").id == job


@pytest.mark.parametrize("kept", [0, 1])
def test_new_ids_are_above_those_of_deleted_jobs(start, binlog, kept):
    with OldServer(binlog) as old:
        delete_all(old, [*put_all(old, [b"job"] * 5)][kept:])
    client = start("-b", binlog).crash_and_restart()
    assert (job_count(client), client.put()) == (kept, 6)


def test_a_log_that_beanstalkd_compacted_over_several_runs(start, binlog):
    generator = random.Random(1)
    jobs = {}
    for run in range(3):
        with OldServer(binlog, "-s", 8192) as old:
            for batch in range(60):
                added = put_all(old, distinct_bodies(10, 200, b"%d.%d" % (run, batch)))
                jobs |= added
                for job in [*added][1:] + generator.sample([*jobs][:-10], batch % 2):
                    old.expect(f"delete {job}", "DELETED")
                    del jobs[job]
            stats = old.stats()
    assert stats["binlog-records-migrated"] > 0 and not (binlog / "binlog.1").exists()
    assert_holds(start("-b", binlog).connect(), jobs)


def test_jobs_above_the_size_limit_arrive_too(start, binlog):
    with OldServer(binlog, "-z", MIB, "-s", 2 * MIB) as old:
        jobs = put_all(old, [b"small", b"x" * 500_000, b"small too"])
    assert_holds(start("-b", binlog, "-s", 65536).crash_and_restart(), jobs)


def test_a_large_log_arrives_whole(start, binlog):
    jobs = {}
    bodies = distinct_bodies(LARGE_LOG, 200)
    with OldServer(binlog, "-s", 10 * MIB) as old:
        for tube in range(10):
            old.expect(f"use tube-{tube}", f"USING tube-{tube}")
            jobs |= put_all(old, bodies[tube::10], pri=tube, delay=tube % 2 * 100_000)
        buried = [*jobs][::-100]
        bury_all(old, buried)
        before = [old.stats_tube(f"tube-{tube}") for tube in range(10)]
    old_size, began = disk_use(binlog), time.monotonic()
    daemon = start("-b", binlog, program=RELEASE)
    print(f"{len(jobs)} jobs, {old_size} bytes, imported in {time.monotonic() - began:.2f} s",
          f"into {disk_use(binlog)} bytes\n{daemon.log}")

    client = daemon.crash_and_restart()
    assert_holds(client, jobs)
    for theirs in before:
        ours = client.stats_tube(theirs["name"])
        assert all(ours[key] == theirs[key] for key in theirs if key.startswith("current-jobs"))
    assert [job["id"] for theirs in reversed(before)
            for job in list_jobs(client, theirs["name"], "buried")] == buried


def test_a_slow_import_reports_its_progress(start, binlog, jobs):
    slow_disk = ["strace", "-D", "-o", os.devnull, "-P", binlog / "binlog.2",
                 "-e", "inject=pread64:delay_enter=1100ms:when=1"]
    assert re.search(r"binlog: \d+%", start("-b", binlog, program=RELEASE, wrapper=slow_disk).log)


# The folder

def test_the_originals_move_unchanged_and_are_not_replayed(start, binlog, jobs):
    before = originals(binlog)
    daemon = start("-b", binlog)
    assert re.search(rf"imported {len(jobs)} jobs.*{ARCHIVE}", daemon.log)
    assert (originals(binlog), contents(binlog / ARCHIVE)) == ({}, before)

    delete_all(daemon.connect(), jobs)
    assert job_count(daemon.crash_and_restart()) == 0
    daemon.stop()
    with OldServer(binlog) as old:
        assert job_count(old) == 0
    with OldServer(binlog / ARCHIVE) as old:
        assert_holds(old, jobs)


def test_check_reads_a_beanstalkd_log_without_importing_it(binlog, jobs):
    before = contents(binlog)
    result = run_to_exit("--check", binlog)
    assert (result.returncode, contents(binlog)) == (0, before)
    assert f"{len(jobs)} jobs in all" in result.stdout


def test_haricot_keeps_off_a_running_beanstalkds_folder(binlog):
    with OldServer(binlog) as old:
        old.put()
        before = contents(binlog)
        result = run_to_exit("-b", binlog)
        assert (result.returncode, contents(binlog)) == (FAILURE, before)
        assert "beanstalkd is using" in result.stderr


def test_beanstalkd_keeps_off_a_running_haricots_folder(start, binlog, jobs):
    start("-b", binlog)
    result = subprocess.run(beanstalkd_command(binlog), capture_output=True, text=True,
                            timeout=PATIENCE)
    assert result.returncode != 0 and "lock" in result.stderr
    assert not originals(binlog)


def test_new_beanstalkd_jobs_beside_a_haricot_log_stop_the_start(start, binlog, jobs, tmp_path):
    daemon = start("-b", binlog)
    daemon.stop()
    with OldServer(binlog) as old:
        strays = put_all(old, [b"stray"])
    assert "Move those files to an empty folder" in refusal(binlog)

    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    for name in originals(binlog):
        (binlog / name).rename(elsewhere / name)
    assert_holds(start("-b", binlog).connect(), jobs)
    assert_holds(start("-b", elsewhere).connect(), strays)


def test_a_beanstalkd_that_was_started_by_mistake_but_took_no_job_is_harmless(start, binlog, jobs):
    start("-b", binlog).stop()
    with OldServer(binlog):
        assert originals(binlog)
    assert_holds(start("-b", binlog).connect(), jobs)


# Faults

@pytest.mark.parametrize("how", ["zeros", "end-of-file"])
@pytest.mark.parametrize("length", [2, 8, 40, RECORD_HEAD, RECORD_HEAD + 5, RECORD_HEAD + 11])
def test_a_record_cut_short_by_a_crash_is_left_out(start, binlog, length, how):
    with OldServer(binlog) as old:
        jobs = put_all(old, distinct_bodies(3, 50))
        old.put(b"<last job>")
    path, body = find(binlog, b"<last job>")
    size = path.stat().st_size
    os.truncate(path, body - RECORD_HEAD + length)
    if how == "zeros":
        os.truncate(path, size)
    daemon = start("-b", binlog)
    assert "cut short" in daemon.log
    assert_holds(daemon.connect(), jobs)


def test_jobs_put_after_such_a_crash_arrive(start, binlog):
    with OldServer(binlog) as old:
        jobs = put_all(old, [b"before"])
        old.put(b"<cut short>")
    path, body = find(binlog, b"<cut short>")
    os.truncate(path, body + 3)
    with OldServer(binlog) as old:
        jobs |= put_all(old, [b"after"])
    assert_holds(start("-b", binlog).connect(), jobs)


DAMAGE = {
    "name-length": (0, struct.pack("<i", 5000)),
    "name": (5, b"\n"),
    "zeroed-head": (0, bytes(RECORD_HEAD)),
    "short-body": (11 + 32, struct.pack("<i", 100)),
    "long-body": (11 + 32, struct.pack("<i", 1_000_000)),
    "state": (11 + 76, b"\x09"),
}


@pytest.mark.parametrize("offset, data", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_record_is_refused_by_file_and_offset(binlog, jobs, offset, data):
    path, body = find(binlog, jobs[40])
    record = body - RECORD_HEAD
    overwrite(path, record + offset, data)
    assert f"{path}, offset {record}: " in refusal(binlog)


@pytest.mark.parametrize("version", [5, 8])
def test_an_unknown_version_is_refused(binlog, jobs, version):
    overwrite(binlog / "binlog.2", 0, struct.pack("<i", version))
    assert re.search(rf"binlog\.2.*version {version}", refusal(binlog))


def test_an_import_without_room_can_be_tried_again(start, tmp_path, cleanup, binlog, jobs):
    disk = SmallDisk(tmp_path / "disk", 4 * MIB)
    cleanup.callback(disk.close)
    shutil.copytree(binlog, disk.folder, dirs_exist_ok=True)
    disk.take_space(leave=100_000)
    result = run_to_exit("-b", disk.folder)
    assert result.returncode == LOG_REFUSED and "no room" in result.stderr
    assert originals(disk.folder) == originals(binlog)
    disk.give_space_back()
    assert_holds(start("-b", disk.folder).connect(), jobs)


@pytest.mark.parametrize("call", ["pwrite64", "fdatasync", "fsync", "rename,renameat,renameat2"])
def test_a_kill_at_any_step_of_an_import_is_safe(start, binlog, jobs, tmp_path, call):
    for nth in range(1, 100):
        folder = shutil.copytree(binlog, tmp_path / f"copy-{nth}")
        if not is_killed_at(call, nth, folder):
            break
        daemon = start("-b", folder, program=RELEASE)
        assert_holds(daemon.connect(), jobs)
        assert (originals(folder), contents(folder / ARCHIVE)) == ({}, originals(binlog))
        daemon.stop()
    assert 3 < nth < 99


def is_killed_at(call, nth, folder):
    """Runs an import that gets SIGKILL at its nth `call`. False if it was done before that."""
    command = ["strace", "-D", "-o", os.devnull, "-e", f"inject={call}:signal=KILL:when={nth}",
               RELEASE, *LOOPBACK, "-b", folder, "-s", "131072"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        listening = any("listening on" in line for line in process.stderr)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    return not listening
