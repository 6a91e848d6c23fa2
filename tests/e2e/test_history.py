"""The history, attempts and repairs in a binlog: restarts, compaction, handovers and backups."""

import pytest

from harness.bulk import assert_holds, delete_all, distinct_bodies, put_all
from harness.daemon import run_to_exit
from harness.finished import (all_jobs, compact_all, count_jobs, edit, fail_all, find_ids,
                              finish_all, finish_one_of_each, finished_bodies, repair_one_of_each,
                              report, take)
from harness.handover import hand_over
from harness.log_folder import contents
from harness.usage import MIB
from harness.waiting import wait_until

SMALL_SEGMENTS = ("-s", "32K")
ON_DISK = ("--max-disk", "1G", "--max-memory", "4M")


@pytest.fixture(params=[(), ON_DISK], ids=["in-memory", "max-disk"])
def start_keeping(request, start, binlog):
    return lambda *flags: start("-b", binlog, "--history", "1h", *request.param, *flags)


def restart(daemon):
    daemon.stop()
    daemon.start()
    return daemon.connect()


def test_a_restart_keeps_how_each_job_ended(start_keeping):
    daemon = start_keeping()
    client = daemon.connect()
    jobs = finish_one_of_each(client)
    worker = "%s:%d" % client.socket.getsockname()
    before = all_jobs(client)
    client = restart(daemon)
    assert all_jobs(client) == before

    shown = {name: client.document(f"show-job {job}") for name, job in jobs.items()}
    assert {name: (job.get("outcome"), job["error"].partition("\n")[0],
                   [attempt["ending"] for attempt in job["last-attempts"] or []])
            for name, job in shown.items()} == {
        "done": ("done", "", ["done"]),
        "reported-before": ("failed", "Before", ["failed"]),
        "reported-after": ("failed", "After", ["failed"]),
        "retried": ("retried", "Again", ["retried"]),
        "deleted": ("deleted", "", []),
        "forced": ("deleted", "", ["taken"]),
        "third-time": ("done", "First", ["failed", "released", "done"]),
        "rerun": ("failed", "no luck", ["failed"]),
        "flushed": ("flushed", "", []),
        "its-rerun": (None, "", []),
    }
    assert (shown["rerun"]["rerun-as"], shown["done"]["worker"]) == (jobs["its-rerun"], worker)
    assert client.job(f"peek-finished {jobs['done']}").body == b"done".ljust(100, b".")
    client.expect(f"peek {jobs['done']}", "NOT_FOUND")
    assert client.document("rerun-jobs past")["count"] == 2


def test_a_kill_keeps_every_repair_that_was_answered(start_keeping):
    daemon = start_keeping("--history", 0)
    client = daemon.connect()
    jobs = repair_one_of_each(client)
    before = all_jobs(client)
    client = daemon.crash_and_restart()
    assert all_jobs(client) == before
    assert client.job(f"peek {jobs['edited']}").body.startswith(b"a new body")
    assert find_ids(client, "mended all") == [jobs[name] for name in
                                              ("delayed", "moved", "all-moved", "buried")]
    client.expect("put-with 1 tube=mended key=moved", f"EXISTS {jobs['moved']}", b"x")
    client.put_with(b"x", "tube=broken key=moved")
    client.expect("watch broken", "WATCHING 2")
    assert [client.reserve().id for _ in range(2)] == [jobs["set"], jobs["all-set"]]


def test_a_kill_keeps_the_history_that_has_reached_the_log(start_keeping, binlog):
    daemon = start_keeping("-s", "1M")
    client = daemon.connect()
    jobs = finish_one_of_each(client)
    report(client, jobs["done"], b"the last word")
    wait_until(lambda: b"the last word" in b"".join(contents(binlog).values()), "the write")
    before = all_jobs(client)
    assert all_jobs(daemon.crash_and_restart()) == before


@pytest.mark.parametrize("size", [100, 5000])
def test_compaction_keeps_the_history_and_the_repairs(start_keeping, binlog, size):
    daemon = start_keeping(*SMALL_SEGMENTS)
    client = daemon.connect()
    finish_one_of_each(client, size)
    repair_one_of_each(client, size)
    before = all_jobs(client)
    for _ in range(2):
        compact_all(client)
        client = daemon.crash_and_restart()
        assert all_jobs(client) == before


def test_jobs_that_were_flushed_together_are_all_found_after_compaction(start, binlog):
    daemon = start("-b", binlog, "--history", "1h", *SMALL_SEGMENTS)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(2000, 200))
    client.expect("flush-tube default ready", f"FLUSHED {len(jobs)}")
    compact_all(client)
    client = restart(daemon)
    assert count_jobs(client, "* finished") == client.stats()["history-jobs"] == len(jobs)
    assert sorted(find_ids(client, "* finished")) == [*jobs]


def test_a_restart_keeps_bodies_that_are_larger_than_a_segment(start_keeping):
    daemon = start_keeping(*SMALL_SEGMENTS, "-z", "1M")
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(5, 100_000))
    finish_all(client, jobs)
    for job in jobs:
        report(client, job, b"late")
    client = restart(daemon)
    assert sorted(find_ids(client, "* finished outcome=failed")) == [*jobs]
    assert finished_bodies(client, jobs) == jobs


def test_a_finished_job_that_is_larger_than_a_segment_does_not_pin_the_log(start, binlog):
    daemon = start("-b", binlog, "--history", "1h", *SMALL_SEGMENTS)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(1, 60_000))
    finish_all(client, jobs)
    for _ in range(3):
        compact_all(client)
    assert finished_bodies(restart(daemon), jobs) == jobs


def test_a_body_over_a_mebibyte_is_not_kept_but_its_job_is(start, binlog):
    daemon = start("-b", binlog, "--history", "1h", "-z", "2M")
    client = daemon.connect()
    kept, lost = client.put(b"k" * MIB), client.put(b"l" * (MIB + 1))
    fail_all(client, [kept, lost])
    client = restart(daemon)
    assert finished_bodies(client, [kept, lost]) == {kept: b"k" * MIB, lost: None}
    shown = client.document(f"show-job {lost}")
    assert (shown["body-lost"], shown["bytes"], shown["error"]) == (True, MIB + 1, "no luck")
    rerun = client.document("rerun-jobs *")
    assert (rerun["count"], rerun["no-body"]) == (1, 1)


def test_bodies_that_are_only_on_disk_reach_the_history(start, binlog):
    daemon = start("-b", binlog, "--history", "1h", *ON_DISK)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(1500, 4000))
    client = restart(daemon)
    delete_all(client, [1400])
    client.expect("force-delete 1300", "DELETED")
    client.expect("flush-tube * all contains=<job%20120", "FLUSHED 11")
    assert client.stats()["total-body-reads"] > 0
    gone = {job: jobs.pop(job) for job in (1400, 1300, 121, *range(1201, 1211))}
    client = restart(daemon)
    assert finished_bodies(client, gone) == gone
    assert_holds(client, jobs)


@pytest.mark.parametrize("storage", [None, (), ON_DISK], ids=["no-binlog", "binlog", "max-disk"])
def test_a_handover_keeps_it_all_and_the_new_process_goes_on(start, binlog, storage):
    flags = () if storage is None else ("-b", binlog, *SMALL_SEGMENTS, *storage)
    daemon = start("--history", "1h", *flags)
    client = daemon.connect()
    finish_one_of_each(client)
    repair_one_of_each(client)
    before = all_jobs(client)
    hand_over(daemon)
    assert all_jobs(client) == before
    if flags:
        compact_all(client)
        assert all_jobs(restart(daemon)) == before


def test_an_attempt_and_its_report_go_on_through_a_handover(start):
    daemon = start("--history", "1h")
    client, worker = daemon.connect(), daemon.connect()
    early, late = take(worker, client.put()), take(worker, client.put())
    report(client, early, b"before")
    hand_over(daemon)
    report(client, early, b"again")
    delete_all(worker, [early, late])
    report(client, late, b"after")
    for job, error in ((early, "again"), (late, "after")):
        [attempt] = client.document(f"show-job {job}")["last-attempts"]
        assert (attempt["ending"], attempt["error"]) == ("failed", error)
        assert attempt["worker"] == "%s:%d" % worker.socket.getsockname()
    assert client.stats_tube("default")["total-failures"] == 2


def test_a_job_that_was_reported_and_held_at_a_kill_can_still_succeed(start, binlog):
    daemon = start("-b", binlog, "--history", "1h")
    client = daemon.connect()
    job = take(client, client.put())
    report(client, job, b"just before the crash")
    client = daemon.crash_and_restart()
    finish_all(client, [job])
    shown = client.document(f"show-job {job}")
    assert shown["outcome"] == "done"
    assert [(attempt["ending"], attempt["error"]) for attempt in shown["last-attempts"]] == [
        ("interrupted", "just before the crash"), ("done", "")]


def test_a_check_finds_the_log_sound_and_a_salvage_keeps_it_all(start, binlog, tmp_path):
    daemon = start("-b", binlog, "--history", "1h", *SMALL_SEGMENTS)
    client = daemon.connect()
    finish_one_of_each(client)
    compact_all(client)
    repair_one_of_each(client)
    before = all_jobs(client)
    live = count_jobs(client, "* live")
    daemon.stop()
    check = run_to_exit("--check", binlog)
    assert check.returncode == 0
    assert "the log is sound" in check.stdout and f"{live} jobs in all" in check.stdout
    assert run_to_exit("--salvage", binlog, tmp_path / "saved").returncode == 0
    assert all_jobs(start("-b", tmp_path / "saved", "--history", "1h").connect()) == before


def test_a_backup_has_no_history_and_a_restore_clears_it(start, binlog, command, tmp_path):
    source = start("--history", "1h")
    client = source.connect()
    fail_all(client, [client.put(b"only in the history")])
    edit(client, client.put(b"first draft"), b"live")
    repair_one_of_each(client)
    live = [job for job in all_jobs(client) if job["state"] != "finished"]
    command(source).run("backup", tmp_path / "queue.backup")
    assert b"only in the history" not in (tmp_path / "queue.backup").read_bytes()

    target = start("-b", binlog, "--history", "1h")
    client = target.connect()
    fail_all(client, put_all(client, distinct_bodies(30, 20)))
    command(target).run("restore", tmp_path / "queue.backup")
    assert all_jobs(client) == live
    assert all_jobs(target.crash_and_restart()) == live
