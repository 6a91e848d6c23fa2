"""`haricot restore`: what comes back, what is refused, and a restore that does not finish."""

import gzip
import signal

import pytest

from harness.backups import PIECE, contents, put_backlog
from harness.bulk import assert_holds, bury_all, delete_all, job_count
from harness.command import address_of
from harness.handover import hand_over
from harness.programs import COMMAND, ROOT
from harness.small_disk import SmallDisk
from harness.stand_ins import StandIn, relay
from harness.waiting import wait_until

DUMP = ROOT / "tests/client/fixtures/dump-1.jsonl"
EVERY_BYTE = bytes(range(256))


def fill_with_every_field(client):
    """Returns the id of a delayed job, and the highest id, whose job is gone."""
    client.expect("configure-tube mail max-attempts=2 backoff=steps:600,900 jitter=10 "
                  "max-reserved=3", "CONFIGURED")
    client.expect("configure-tube idle max-jobs=0", "CONFIGURED")
    client.put(b"", pri=2**32 - 1)
    client.put(EVERY_BYTE * 2000, pri=7, ttr=1)
    delayed = client.put_with(b"later", "tube=mail delay=900.5 ttr=0.25 key=k:1 max-attempts=9 "
                                        "backoff=linear:5 jitter=1")
    retrying = client.put_with(b"retrying", "tube=mail")
    client.job(f"reserve-job {retrying}")
    assert client.fail(retrying, EVERY_BYTE).startswith("RETRYING")

    counted = client.put_with(b"counted", "ttr=0.05")
    client.job(f"reserve-job {counted}")
    client.wait_for(f"stats-job {counted}", "timeouts", 1)
    kicked, *buried = (client.put(b"buried %d" % number) for number in range(4))
    bury_all(client, [kicked, buried[1], buried[2], buried[0]])
    client.expect(f"kick-job {kicked}", "KICKED")
    client.job(f"reserve-job {kicked}")
    client.expect(f"release {kicked} 3 0", "RELEASED")

    client.expect("configure-tube mail max-jobs=1", "CONFIGURED")
    client.expect("pause-tube mail 700", "PAUSED")
    highest = client.put()
    delete_all(client, [highest])
    return delayed, highest


@pytest.fixture
def copy(command, tmp_path):
    def copy_queue(source, target):
        command(source)("backup", tmp_path / "copy")
        return command(target)("restore", tmp_path / "copy")

    return copy_queue


def test_every_field_goes_from_a_server_to_a_cluster_and_back(start, start_cluster, binlog, copy):
    source = start("-z", "1M")
    client = source.connect()
    delayed, highest = fill_with_every_field(client)
    expected = contents(client)
    # A cluster may shift a date by some milliseconds, and so into the next second.
    for _, jobs in expected.values():
        for job in jobs:
            job["failed-at"] = pytest.approx(job["failed-at"], abs=1)

    def check(server):
        restored = server.connect()
        assert contents(restored) == expected
        job = restored.stats_job(delayed)
        assert job["age"] >= 1 and 800_000 < job["time-left-ms"] < 899_600
        assert 600 < restored.stats_tube("mail")["pause-time-left"] < 700
        restored.expect("configure-tube mail max-jobs=default", "CONFIGURED")
        restored.expect("put-with 0 tube=mail key=k:1", f"EXISTS {delayed}", b"")
        restored.expect("configure-tube mail max-jobs=1", "CONFIGURED")
        new = restored.put()
        assert new > highest
        delete_all(restored, [new])

    cluster = start_cluster(size=2)
    nodes = "+".join(map(address_of, cluster.nodes))
    # So that a time that began again would show.
    wait_until(lambda: client.stats_job(delayed)["age"] >= 1, "the job to age")
    assert copy(source, nodes).startswith("Restored 9 jobs as of ")
    cluster.leader().stop()
    check(cluster.leader())

    durable = start("-b", binlog, "-s", "256K")
    copy(nodes, durable)
    durable.crash_and_restart()
    check(durable)

    in_memory = start()
    copy(durable, in_memory)
    check(in_memory)


def test_reserved_jobs_come_back_ready_and_new_ids_are_above_both_sides(daemon, client, start,
                                                                        copy):
    client.job(f"reserve-job {client.put(b'held')}")
    target = start()
    restored = target.connect()
    delete_all(restored, [restored.put() for _ in range(5)])
    copy(daemon, target)
    assert restored.job("reserve-with-timeout 0") == (1, b"held")
    assert restored.put() > 5


@pytest.fixture
def saved(command, start, tmp_path):
    """A backup of several pieces: its file, and its bodies by id."""
    source = start()
    jobs = put_backlog(source.connect())
    command(source)("backup", tmp_path / "saved")
    return tmp_path / "saved", jobs


def test_a_server_that_has_jobs_refuses(haricot, client, saved):
    job = client.put(b"mine")
    said = haricot.error(1, "restore", saved[0])
    assert "the server has jobs" in said and "unfinished" not in said
    assert_holds(client, {job: b"mine"})
    assert "has no unfinished restore" in haricot.error(1, "restore", "--abandon")


def test_a_flawed_file_is_named_before_the_server_is_touched(haricot, client, saved, tmp_path):
    whole = saved[0].read_bytes()
    flawed = {
        "the backup is damaged at offset": whole[:-200] + bytes([whole[-200] ^ 1]) + whole[-199:],
        f"the backup is damaged at offset {len(whole)}": whole + b"\n",
        f"the backup is cut short: it ends at offset {len(whole) - 1}": whole[:-1],
        f"the backup is cut short: it ends at offset {PIECE}": whole[:PIECE],
        "the backup is cut short: it is empty": b"",
        "the file is not a Haricot backup": whole.replace(b"\r\n", b"\n"),
    }
    for message, data in flawed.items():
        (tmp_path / "bad").write_bytes(data)
        assert f"bad: {message}" in haricot.error(2, "restore", "bad")
        assert f"stdin: {message}" in haricot.error(2, "restore", "--check", "-", input=data)
    assert "cmd-restore-begin" not in client.stats()


def test_a_file_on_stdin_is_verified_first_too(command, daemon, client, saved, tmp_path):
    (tmp_path / "cut").write_bytes(saved[0].read_bytes()[:-1])
    shell, restore = command(daemon, program="sh"), ["-c", '"$0" restore - <"$1"', COMMAND]
    assert "stdin: the backup is cut short" in shell.error(2, *restore, "cut")
    assert "cmd-restore-begin" not in client.stats()
    shell(*restore, saved[0])
    assert_holds(client, saved[1])


def test_the_wrong_kind_of_file_gets_the_right_command(haricot, client, saved, tmp_path):
    whole = saved[0].read_bytes()
    assert "give it to `haricot load`" in haricot.error(2, "restore", DUMP)
    assert "`haricot load`" in haricot.error(2, "restore", "-",
                                             input=b"\xef\xbb\xbf\r\n" + DUMP.read_bytes())
    assert "give it to `haricot restore`" in haricot.error(2, "load", input=whole)
    assert "gzip -dc" in haricot.error(2, "restore", "-", input=gzip.compress(whole))
    assert "is a folder" in haricot.error(2, "restore", tmp_path)
    assert "cannot read none: No such file" in haricot.error(1, "restore", "none")
    assert "takes no FILE" in haricot.error(2, "restore", "--abandon", saved[0])
    assert "cmd-restore-begin" not in client.stats() and job_count(client) == 0


def begin_restore(haricot, client, file):
    """A restore that has sent some jobs, and waits for the rest of its input."""
    restore = haricot.start("restore", "-")
    restore.feed(file.read_bytes()[:3 * PIECE])
    wait_until(lambda: client.stats().get("cmd-restore-write") == 3, "three pieces")
    # Unlike `stats`, this waits until they are committed.
    wait_until(lambda: client.ask("peek 1") != "NOT_FOUND", "the first job")
    return restore


def assert_unfinished(haricot, client):
    client.expect("reserve-with-timeout 0", "TIMED_OUT")
    client.expect("put 0 0 60 1", "DRAINING", b"x")
    assert "has an unfinished restore" in haricot.run("status").stderr
    assert "has an unfinished restore" in haricot.error(1, "put", "a", "x")
    assert "unfinished restore" in haricot.error(1, "backup", "-")


def test_it_stays_unfinished_through_a_crash_until_it_is_run_again(command, start, binlog, saved):
    file, jobs = saved
    daemon = start("-b", binlog, "-s", "256K")
    restore = begin_restore(command(daemon), daemon.connect(), file)
    client = daemon.crash_and_restart()
    restore.signal(signal.SIGKILL)

    haricot = command(daemon)
    assert_unfinished(haricot, client)
    haricot("restore", file)
    assert haricot.run("status").stderr == ""
    client = daemon.crash_and_restart()
    assert_holds(client, jobs)
    assert client.reserve().id == 1


@pytest.mark.parametrize("event", ["handed over", "lost the lead"])
def test_it_stays_unfinished_when_another_process_takes_over(command, start, start_cluster, saved,
                                                             event):
    file, jobs = saved
    cluster = start_cluster(size=2) if event == "lost the lead" else None
    server = cluster.followers()[0] if cluster else start()
    haricot, client = command(server), server.connect()
    restore = begin_restore(haricot, client, file)
    cluster.leader().kill() if cluster else hand_over(server)
    restore.feed(file.read_bytes()[3 * PIECE:4 * PIECE])
    assert restore.wait_for_exit() == 3 and event in restore.log
    assert_unfinished(haricot, client)
    haricot("restore", file)
    assert_holds(client, jobs)


def test_a_stream_that_is_cut_leaves_a_part_that_can_be_abandoned(haricot, client, saved):
    restore = begin_restore(haricot, client, saved[0])
    assert restore.wait_for_exit() == 2
    assert "stdin: the backup is cut short" in restore.log and "--abandon" in restore.log
    assert_unfinished(haricot, client)
    assert "has discarded" in haricot("restore", "--abandon")
    assert_holds(client, {client.put(b"new"): b"new"})


def test_one_that_another_has_displaced_does_not_call_the_server_unfinished(haricot, client, saved):
    first = begin_restore(haricot, client, saved[0])
    haricot("restore", saved[0])
    first.feed(saved[0].read_bytes()[3 * PIECE:4 * PIECE])
    assert first.wait_for_exit() == 3 and "--abandon" not in first.log


def test_a_signal_tells_what_it_leaves(haricot, client, saved):
    restore = begin_restore(haricot, client, saved[0])
    restore.signal(signal.SIGTERM)
    restore.wait_for_log("run the restore again")
    assert restore.wait_for_exit() == -signal.SIGTERM


def test_a_second_restore_ends_the_first(haricot, client, saved):
    file, jobs = saved
    first = begin_restore(haricot, client, file)
    haricot("restore", file)
    first.feed(file.read_bytes()[3 * PIECE:4 * PIECE])
    assert first.wait_for_exit() == 3 and "another restore has begun" in first.log
    assert_holds(client, jobs)


def test_it_goes_on_with_the_next_node(command, daemon, client, saved, cleanup):
    file, jobs = saved
    lost = StandIn(lambda peer: relay(peer, daemon, cuts=lambda reply: b"ACCEPTED" in reply),
                   cleanup)
    command(f"{address_of(lost)}+{address_of(daemon)}")("restore", file)
    assert_holds(client, jobs)
    assert client.stats()["cmd-restore-write"] == file.stat().st_size // PIECE + 2


def test_a_server_with_a_full_disk_says_so(command, start, saved, tmp_path, cleanup):
    file, jobs = saved
    disk = SmallDisk(tmp_path / "disk", 16 << 20)
    cleanup.callback(disk.close)
    daemon = start("-b", disk.folder, "-s", "64K")
    haricot = command(daemon)
    disk.take_space(leave=2 * PIECE)
    said = haricot.error(1, "restore", file)
    assert "disk is full" in said and "run the restore again" in said
    disk.give_space_back()
    # The server tries a full disk only twice a second.
    wait_until(lambda: haricot.start("restore", file).wait_for_exit() == 0, "room on the disk")
    assert_holds(daemon.connect(), jobs)


def test_a_server_without_memory_says_so(command, start, saved):
    haricot = command(start("--max-memory", "1M"))
    said = haricot.error(1, "restore", saved[0])
    assert "--max-memory" in said and "run the restore again" in said
    haricot("restore", "--abandon")
    haricot("put", "a", "x")
