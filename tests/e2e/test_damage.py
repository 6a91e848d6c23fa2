"""A torn tail is cut; other damage stops the start, and --check and --salvage deal with it."""

import os
import re

import pytest

from harness.bulk import (assert_holds, bodies_of, bury_all, delete_all, distinct_bodies,
                          list_jobs, put_all)
from harness.daemon import LOG_REFUSED, run_to_exit
from harness.log_folder import MARK, contents, flip, locate, overwrite, segments, set_version
from harness.waiting import wait_until

FAILURE = 1
SEGMENT = 8192
BODY_SIZE = 500


@pytest.fixture
def jobs(start, binlog):
    """The jobs of a synced log of several segments, whose daemon has stopped."""
    daemon = start("-b", binlog, "-s", SEGMENT)
    bodies = put_all(daemon.connect(), distinct_bodies(60, BODY_SIZE))
    daemon.stop()
    return bodies


def find(folder, body):
    return locate(segments(folder), body.rstrip(b"."))


def run_unchanged(folder, *flags):
    before = contents(folder)
    result = run_to_exit(*flags)
    assert contents(folder) == before
    return result


def refusal(folder):
    """Checks that the start is refused. Returns the file and the offset named, and the rest."""
    result = run_unchanged(folder, "-b", folder)
    assert result.returncode == LOG_REFUSED, result.stderr
    match = re.search(rf"{re.escape(str(folder))}/(\S+), offset (\d+): (.*)", result.stderr)
    assert match, result.stderr
    return match[1], int(match[2]), match[3]


def ids_after(label, report):
    ids = set()
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", re.search(f"{label}.*:(.*)", report)[1]):
        ids.update(range(int(first), int(last or first) + 1))
    return ids


# A torn tail

def tear(start, folder):
    """Puts three jobs that are not synced, and loses part of the second as a power cut can."""
    daemon = start("-b", folder, "-F")
    bodies = distinct_bodies(3, 100, b"unsynced")
    whole, *_ = put_all(daemon.connect(), bodies).items()
    daemon.kill()
    path, offset = find(folder, bodies[1])
    overwrite(path, offset + 50, bytes(50))
    return dict([whole]), path


def test_a_torn_tail_is_cut_logged_and_kept_aside(start, binlog, jobs):
    spared, path = tear(start, binlog)
    daemon = start("-b", binlog)
    assert re.search(rf"{path.name}, offset \d+.*torn tail.*haricot\.torn\.1", daemon.log)
    cut = (binlog / "haricot.torn.1").read_bytes()
    assert b"<unsynced 1>" in cut and b"<unsynced 2>" in cut and b"<unsynced 0>" not in cut
    client = daemon.connect()
    assert_holds(client, jobs | spared)

    # This record ends just where the intact one behind the tear began.
    later = put_all(client, distinct_bodies(1, 100, b"later"))
    assert_holds(daemon.crash_and_restart(), jobs | spared | later)
    assert "torn" not in daemon.log.replace(str(binlog), "")


def test_a_file_that_ends_within_an_unsynced_record_is_a_torn_tail(start, binlog, jobs):
    daemon = start("-b", binlog, "-F")
    daemon.connect().put(b"<unsynced>")
    daemon.kill()
    path, offset = find(binlog, b"<unsynced>")
    os.truncate(path, offset + 4)
    daemon.start()
    assert "torn tail" in daemon.log
    later = put_all(daemon.connect(), distinct_bodies(30, BODY_SIZE, b"later"))
    assert_holds(daemon.crash_and_restart(), jobs | later)


def test_a_second_torn_tail_does_not_replace_the_first(start, binlog):
    for label in (b"first", b"second"):
        daemon = start("-b", binlog, "-F", "-s", SEGMENT)
        daemon.connect().put(label + b" tail")
        daemon.kill()
        path, offset = find(binlog, label)
        flip(path, offset + len(label))
    start("-b", binlog)
    assert b"first" in (binlog / "haricot.torn.1").read_bytes()
    assert b"second" in (binlog / "haricot.torn.2").read_bytes()


# Damage

@pytest.mark.parametrize("job", [1, 30, 60], ids=["first", "middle", "last"])
def test_one_changed_byte_of_a_synced_body_stops_the_start(binlog, jobs, job):
    path, offset = find(binlog, jobs[job])
    flip(path, offset + 2)
    name, reported, advice = refusal(binlog)
    assert name == path.name
    assert offset - 200 < reported <= offset
    assert f"haricotd --salvage {binlog} " in advice


@pytest.mark.parametrize("mode", ["-f0", "-f50"])
def test_damage_is_told_from_a_torn_tail_after_a_kill_too(start, binlog, mode):
    daemon = start("-b", binlog, mode, "-s", SEGMENT)
    client = daemon.connect()
    client.put(b"<first>")
    mark = (binlog / MARK).read_bytes()
    client.put(b"<second>")
    wait_until(lambda: (binlog / MARK).read_bytes() != mark, "a sync")
    daemon.kill()
    path, offset = find(binlog, b"<first>")
    flip(path, offset)
    assert refusal(binlog)[0] == path.name


FILE_DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: os.truncate(path, 0),
    "short": lambda path: os.truncate(path, 300),
    "zeroed": lambda path: path.write_bytes(bytes(SEGMENT)),
}


@pytest.mark.parametrize("damage", FILE_DAMAGE.values(), ids=FILE_DAMAGE)
@pytest.mark.parametrize("job", [1, 30, 60], ids=["first", "middle", "last"])
def test_a_lost_segment_stops_the_start(binlog, jobs, job, damage):
    path, _ = find(binlog, jobs[job])
    damage(path)
    name, _, advice = refusal(binlog)
    assert name == path.name
    assert "--salvage" in advice


def test_a_segment_of_another_log_stops_the_start(start, binlog, jobs, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    daemon = start("-b", other, "-s", SEGMENT)
    put_all(daemon.connect(), [*jobs.values()])
    daemon.stop()
    stranger = segments(other)[1]
    stranger.replace(binlog / stranger.name)
    assert refusal(binlog)[0] == stranger.name


@pytest.mark.parametrize("damage", ["missing", "empty", "zeroed"])
def test_a_lost_mark_stops_the_start_and_salvage_saves_all(start, binlog, jobs, tmp_path, damage):
    FILE_DAMAGE[damage](binlog / MARK)
    name, _, advice = refusal(binlog)
    assert name == MARK
    assert "--salvage" in advice
    assert run_unchanged(binlog, "--salvage", binlog, tmp_path / "new").returncode == 0
    assert_holds(start("-b", tmp_path / "new").connect(), jobs)


@pytest.mark.parametrize("file, header_size", [(MARK, 57), ("haricot.00000002", 40)])
def test_a_newer_format_is_neither_opened_nor_salvaged(binlog, jobs, tmp_path, file, header_size):
    set_version(binlog / file, header_size, 3)
    name, _, advice = refusal(binlog)
    assert name == file
    assert "version 3" in advice and "release" in advice
    assert run_unchanged(binlog, "--check", binlog).returncode == LOG_REFUSED
    assert run_unchanged(binlog, "--salvage", binlog, tmp_path / "new").returncode == LOG_REFUSED


# --check

def test_check_counts_jobs_and_bytes(start, binlog):
    daemon = start("-b", binlog, "-s", 1_000_000)
    client = daemon.connect()
    client.expect("use mail", "USING mail")
    ids = [*put_all(client, distinct_bodies(10, 10_000))]
    delete_all(client, ids[:4])
    bury_all(client, ids[4:5])
    put_all(client, [b"", b""], delay=600)
    client.put_with(b"", "tube=video")
    daemon.kill()

    result = run_unchanged(binlog, "--check", binlog)
    assert result.returncode == 0
    rows = [line.split() for line in result.stdout.splitlines()]
    assert rows[:3] == [["tube", "ready", "delayed", "buried"], ["mail", "5", "2", "1"],
                        ["video", "1", "0", "0"]]
    live, dead = map(int, re.search(r"(\d+) live bytes and (\d+) dead", result.stdout).groups())
    assert 60_000 < live < 63_000 and 40_000 < dead < 43_000


def test_check_reports_a_torn_tail_but_neither_cuts_it_nor_fails(start, binlog, jobs):
    _, path = tear(start, binlog)
    result = run_unchanged(binlog, "--check", binlog)
    assert result.returncode == 0
    assert f"torn tail: {path}" in result.stdout


def test_check_reports_every_damaged_place(binlog, jobs):
    paths = []
    for job in (5, 45):
        path, offset = find(binlog, jobs[job])
        flip(path, offset)
        paths.append(str(path))
    result = run_unchanged(binlog, "--check", binlog)
    assert result.returncode == LOG_REFUSED
    assert re.findall(r"damage: (\S+), offset \d+", result.stdout) == paths
    assert "--salvage" in result.stdout


def test_check_passes_no_folder_without_a_log_and_makes_nothing(binlog):
    assert run_unchanged(binlog, "--check", binlog).returncode == LOG_REFUSED
    assert run_unchanged(binlog, "--check", binlog / "absent").returncode == FAILURE
    assert not any(binlog.iterdir())


def test_a_folder_in_use_can_be_checked_but_not_salvaged(start, binlog, jobs, tmp_path):
    client = start("-b", binlog).connect()
    assert "a server is using" in run_to_exit("--check", binlog).stdout
    result = run_to_exit("--salvage", binlog, tmp_path / "new")
    assert (result.returncode, "Stop it" in result.stderr) == (FAILURE, True)
    assert_holds(client, jobs)


# --salvage

def salvage(start, folder):
    """Returns the report, and a connection to a daemon on the new log."""
    new = folder.with_name("salvaged")
    result = run_unchanged(folder, "--salvage", folder, new)
    assert result.returncode == 0, result.stderr
    return result.stdout, start("-b", new).connect()


def test_salvage_keeps_all_but_the_damaged_job_and_names_that(start, binlog, jobs):
    daemon = start("-b", binlog)
    client = daemon.connect()
    bury_all(client, [50, 20, 7])
    client.expect("configure-tube default max-attempts=4", "CONFIGURED")
    daemon.stop()
    flip(*find(binlog, jobs.pop(20)))

    report, client = salvage(start, binlog)
    assert ids_after("lost", report) == {20}
    assert_holds(client, jobs)
    assert [job["id"] for job in list_jobs(client, "default", "buried")] == [50, 7]
    assert client.stats_tube("default")["max-attempts"] == 4
    assert client.put() > 60


def test_salvage_names_the_jobs_that_a_lost_segment_may_have_deleted(start, binlog, jobs):
    daemon = start("-b", binlog, "-s", SEGMENT)
    client = daemon.connect()
    jobs |= put_all(client, distinct_bodies(20, BODY_SIZE, b"before"))
    client.expect("delete 3", "DELETED")
    lost = binlog / f"haricot.{client.stats()['binlog-current-index']:08}"
    later = put_all(client, distinct_bodies(40, BODY_SIZE, b"after"))
    client.expect("delete 4", "DELETED")
    daemon.stop()
    lost.unlink()

    report, client = salvage(start, binlog)
    assert lost.name in report
    saved = bodies_of(client, jobs | later)
    assert saved.items() <= (jobs | later).items()
    assert len(saved) >= len(jobs | later) - SEGMENT // BODY_SIZE - 2
    assert 3 in saved and 4 not in saved
    doubtful = ids_after("come back", report)
    assert 3 in doubtful and max(later) not in doubtful


def test_salvage_does_not_reuse_the_id_of_a_lost_last_job(start, binlog, jobs):
    flip(*find(binlog, jobs.pop(60)))
    _, client = salvage(start, binlog)
    assert_holds(client, jobs)
    assert client.put() > 60


def test_salvage_writes_over_nothing(binlog, jobs):
    result = run_unchanged(binlog, "--salvage", binlog, binlog)
    assert (result.returncode, "not empty" in result.stderr) == (FAILURE, True)
