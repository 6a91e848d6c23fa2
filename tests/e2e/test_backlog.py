"""A backlog that is larger than memory: --max-disk. tests/backlog has the finer cases."""

import re
import signal
import subprocess

import pytest

from harness.bulk import assert_holds, distinct_bodies, expect_all, pipeline, put_all, put_command
from harness.daemon import LOG_REFUSED, refused_start, run_to_exit
from harness.handover import hand_over, try_handover
from harness.log_folder import disk_use, flip, locate, segments
from harness.old_server import OldServer
from harness.programs import RELEASE
from harness.stalls import Stall
from harness.syscalls import Trace
from harness.usage import MIB, assert_idle, peak_resident
from harness.waiting import PATIENCE, wait_until
from harness.web import HTTP, Web, read_response

SMALL_MEMORY = ("--max-disk", "1G", "--max-memory", "1M")


@pytest.fixture
def start_small(start, binlog):
    return lambda *flags, **keywords: start("-b", binlog, *SMALL_MEMORY, *flags, **keywords)


def fill(client, count=600, size=4000):
    jobs = put_all(client, distinct_bodies(count, size))
    assert client.stats()["current-bytes-on-disk"] > count * size / 2
    return jobs


def drain(worker, jobs):
    lines = (line for job in jobs for line in ("reserve-with-timeout 0", f"delete {job}"))
    replies = expect_all(worker, lines, "RESERVED", "DELETED")
    assert [reply.data for reply in replies[::2]] == [*jobs.values()]


def damage(binlog, body):
    path, offset = locate(segments(binlog), body[:20])
    flip(path, offset + 100)
    return path


@pytest.mark.parametrize("flags, cause", [
    (["--max-disk", "1G"], "needs -b"),
    (["--max-disk", "1G", "--etcd", "127.0.0.1:1"], "cannot go with --etcd"),
    (["--max-disk", "500", "-b", "."], "--max-disk"),
    (["--max-disk", "2M", "-z", "1M", "-b", "."], "too small .* at least 3M"),
])
def test_a_limit_that_cannot_work_is_refused(flags, cause):
    assert re.search(cause, refused_start(*flags))
    assert re.search(cause, refused_start(*flags, "--check-config"))


def test_memory_is_bounded_through_a_fill_a_restart_and_a_drain(start, binlog):
    limit = 16 * MIB
    daemon = start("-b", binlog, "--max-disk", "1G", "--max-memory", limit, program=RELEASE)
    client = daemon.connect()
    jobs = {}
    for size in (60_000, 700, 9000):
        jobs |= put_all(client, distinct_bodies(min(40 * MIB // size, 20_000), size))
    assert peak_resident(daemon) < 1.15 * limit + 32 * MIB
    client = daemon.crash_and_restart()
    drain(client, jobs)
    assert peak_resident(daemon) < 1.15 * limit + 32 * MIB
    assert_idle(daemon)


def test_an_import_a_check_and_a_salvage_need_no_room_for_the_bodies(start, binlog, tmp_path):
    with OldServer(binlog) as old:
        jobs = put_all(old, distinct_bodies(1500, 60_000))

    def run_in_little_memory(*flags):
        result = subprocess.run(["prlimit", f"--data={64 * MIB}", RELEASE, *flags],
                                capture_output=True, text=True, timeout=PATIENCE)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "1500 jobs in all" in run_in_little_memory("--check", binlog)
    daemon = start("-b", binlog, *SMALL_MEMORY, program=RELEASE)
    assert peak_resident(daemon) < 34 * MIB
    daemon.stop()
    assert "the log is sound" in run_in_little_memory("--check", binlog)
    run_in_little_memory("--salvage", binlog, tmp_path / "saved")
    drain(start("-b", tmp_path / "saved", *SMALL_MEMORY, program=RELEASE).connect(), jobs)


def test_large_bodies_are_imported_and_served_within_the_bound(start, binlog):
    with OldServer(binlog, "-z", 30 * MIB, "-s", 64 * MIB) as old:
        jobs = put_all(old, distinct_bodies(4, 30 * MIB))
    daemon = start("-b", binlog, "--max-disk", "1G", "--max-memory", "40M", program=RELEASE)
    workers = [daemon.connect() for _ in jobs]
    for taken, worker in enumerate(workers, 1):
        worker.send("reserve")
        daemon.connect().wait_for("stats", "current-jobs-reserved", taken)
    assert dict(worker.read_job() for worker in workers) == jobs
    assert peak_resident(daemon) < 1.15 * 40 * MIB + 32 * MIB


def test_an_import_that_would_pass_the_limit_names_it(binlog):
    with OldServer(binlog) as old:
        put_all(old, distinct_bodies(300, 4000))
    assert "--max-disk has no room" in refused_start("-b", binlog, "--max-disk", "1M")


def test_at_the_limit_puts_are_refused_and_the_cause_is_named(start, binlog):
    web = Web(start(*HTTP, "-b", binlog, "--max-disk", "4M", "--max-memory", "1M"))
    client = web.daemon.connect()
    replies = pipeline(client, [put_command(b"x" * 4000)] * 1100)
    assert replies[-1].status == "OUT_OF_MEMORY"
    assert 2 * MIB < client.stats()["current-bytes"] < disk_use(binlog) <= 4 * MIB
    web.daemon.wait_for_log("--max-disk is reached")
    assert "--max-disk" in web.post("tubes/t/jobs", b"x" * 9000).json["error"]["message"]
    assert web.get("/readyz").status == 503
    assert_idle(web.daemon)

    web.daemon.flags += ("--max-disk", "2M")
    assert web.daemon.crash_and_restart().ask("put 0 0 60 1", b"x") == "OUT_OF_MEMORY"
    assert "more than --max-disk" in web.daemon.log


def test_only_other_threads_read_and_none_of_them_syncs(start_small, tmp_path):
    trace = Trace(tmp_path / "trace", ["pread64", "fdatasync", "accept"])
    daemon = start_small(program=RELEASE, wrapper=trace.wrapper)
    client = daemon.connect()
    drain(client, fill(client))
    served = (tmp_path / "trace").read_text().partition("accept(")[2]
    readers, syncers = (set(re.findall(rf"^(\d+) +{call}\(", served, re.M))
                        for call in ("pread64", "fdatasync"))
    assert readers and syncers
    assert not readers & {*syncers, str(daemon.pid)}


def test_a_read_that_hangs_holds_up_nobody_else_nor_a_stop_of_http(start_small, binlog):
    stall = Stall(binlog / "haricot.00000001", "pread64", "1+")
    web = Web(start_small(*HTTP, program=RELEASE, wrapper=stall.wrapper))
    try:
        client, looker = web.daemon.connect(), web.daemon.connect()
        fill(client)
        looker.send("peek 500")
        visitor = web.dial(b"GET /api/v1/jobs/400 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        client.expect("use hot", "USING hot")
        assert client.job(f"reserve-job {client.put(b'h' * 4000)}").body == b"h" * 4000
        assert web.get("server").json["body_reads"] == 0
        web.daemon.signal(signal.SIGTERM)
        assert read_response(visitor).refusal == (503, "stopping")
    finally:
        stall.end(web.daemon.pid)
    assert web.daemon.wait_for_exit() == 0


def test_a_group_shows_its_jobs_whose_bodies_are_on_disk(start_small):
    web = Web(start_small(*HTTP))
    client, bodies = web.daemon.connect(), [*distinct_bodies(600, 4000)]
    for body in bodies:
        client.put_with(body, "group=g")
    assert web.get("server").json["bytes_on_disk"] > 0
    assert [job["body_preview"].encode() for job in web.get("groups/g?limit=600").json["jobs"]] == \
        [body[:200] for body in bodies]


def test_http_and_the_command_see_jobs_on_disk_as_any_others(start_small, start, command, tmp_path):
    web = Web(start_small(*HTTP))
    jobs = fill(web.daemon.connect())
    assert web.get("jobs/500/body").body == jobs[500]
    assert web.get("jobs/400").json["body_preview"] == jobs[400][:200].decode()
    listed = web.pages("tubes/default/jobs?state=ready&limit=250", "jobs")
    assert [job["body_preview"].encode() for job in listed] == [b[:200] for b in jobs.values()]

    server = web.get("server").json
    assert server["bytes_in_memory"] + server["bytes_on_disk"] == server["bytes"]
    metrics = web.get("/metrics").body.decode()
    assert f"haricot_body_disk_bytes {server['bytes_on_disk']}\n" in metrics
    assert f"haricot_binlog_limit_bytes {2**30}\n" in metrics
    assert re.search(r"haricot_body_wait_seconds_count [1-9]", metrics)

    haricot, loaded, restored = command(web.daemon), start(), start()
    command(loaded).run("load", input=haricot.run("dump").stdout)
    assert_holds(loaded.connect(), jobs)
    haricot.run("backup", tmp_path / "queue.backup")
    command(restored).run("restore", tmp_path / "queue.backup")
    assert_holds(restored.connect(), jobs)


def test_a_damaged_body_is_reported_everywhere_and_served_nowhere(start_small, binlog, command):
    web = Web(start_small(*HTTP))
    client, haricot = web.daemon.connect(), command(web.daemon)
    jobs = fill(client)
    path = damage(binlog, jobs.pop(500))

    assert f"the body is lost: {path.name}, offset" in haricot("show", 500)
    web.daemon.wait_for_log(f"job 500 of tube default is buried.*{path.name}, offset")
    assert "the body is lost" in haricot.error(1, "show", 500, "--body")
    assert haricot.json("show", 500)[0]["body"] is None
    assert "can only be deleted" in haricot.error(1, "retry", 500)
    said = haricot.error(1, "dump")
    assert "job 500 of" in said and "a new one with `haricot edit`" in said
    assert web.get("jobs/500").json["body_lost"]
    assert web.get("jobs/500/body").refusal == (500, "body_lost")
    assert "Give it a new one" in web.post("jobs/500/retry").json["error"]["message"]
    assert "haricot_lost_bodies_total 1\n" in web.get("/metrics").body.decode()

    web.daemon.stop()
    web.daemon.start()
    client = web.daemon.connect()
    drain(client, jobs)
    client.expect("peek 500", "INTERNAL_ERROR")
    client.expect("delete 500", "DELETED")


def test_an_edit_mends_a_job_whose_body_is_lost(start_small, binlog):
    daemon = start_small()
    client = daemon.connect()
    jobs = fill(client)
    damage(binlog, jobs[500])
    client.expect("peek 500", "INTERNAL_ERROR")
    client.expect("kick-job 500", "NOT_FOUND")

    jobs[500] = b"written again".ljust(4000, b".")
    client.expect("edit-job 500 4000", "EDITED", jobs[500])
    daemon.stop()
    daemon.start()
    client = daemon.connect()
    stats = client.stats_job(500)
    assert stats["state"] == "buried" and "body-lost" not in stats
    client.expect("kick 10", "KICKED 1")
    drain(client, jobs)


def test_a_check_finds_a_damaged_body_and_a_start_buries_its_job(start_small, binlog):
    daemon = start_small()
    jobs = fill(daemon.connect())
    daemon.stop()
    damage(binlog, jobs.pop(7))
    check = run_to_exit("--check", binlog)
    assert check.returncode == LOG_REFUSED
    assert "job 7 has lost its body" in check.stdout and "a server starts on it" in check.stdout
    daemon.start()
    assert "job 7 of tube default is buried" in daemon.log
    drain(daemon.connect(), jobs)


def test_a_handover_keeps_the_backlog_the_counters_and_a_worker_that_awaits(start_small, binlog):
    stall = Stall(binlog / "haricot.00000001", "pread64", "1+")
    daemon = start_small(program=RELEASE, wrapper=stall.wrapper)
    try:
        client, worker = daemon.connect(), daemon.connect()
        jobs = fill(client)
        late = client.put(b"l" * 4000, pri=0, delay=600)
        expect_all(client, [f"delete {job}" for job in range(1, 400)], "DELETED")
        worker.send("reserve")
        client.wait_for("stats", "current-jobs-reserved", 1)
        old = daemon.pid

        def end_the_stall_once_handed_over():
            wait_until(lambda: "handed over to" in daemon.log, "the handover")
            stall.end(old)

        hand_over(daemon, meanwhile=end_the_stall_once_handed_over)
    finally:
        stall.end(daemon.pid)
    assert worker.read_job() == (400, jobs[400])
    reads = client.stats()["total-body-reads"]
    hand_over(daemon)
    assert client.stats()["total-body-reads"] >= reads > 0
    drain(client, {job: jobs[job] for job in range(401, 601)})
    assert client.job(f"peek {late}").body == b"l" * 4000


def test_a_handover_can_change_the_limit_but_not_add_or_remove_it(start, binlog, tmp_path):
    config = tmp_path / "haricot.toml"
    config.write_text('max-disk = "1G"\n')
    daemon = start("-b", binlog, "--config", config)
    config.write_text('max-disk = "2G"\n')
    hand_over(daemon)
    assert daemon.connect().stats()["max-disk"] == 2**31
    config.write_text("")
    assert "'max-disk' has been removed, which needs a restart" in try_handover(daemon)
