"""`haricot backup`: what it writes, where, and what a failure leaves."""

import json
import os
import random
import re
import signal
import stat
import subprocess
import threading

import pytest

from harness.backups import PIECE, meddling, put_backlog
from harness.bulk import assert_holds, delete_all, expect_all
from harness.command import address_of
from harness.handover import hand_over
from harness.history import History
from harness.programs import COMMAND
from harness.small_disk import SmallDisk
from harness.stand_ins import StandIn, greet, relay
from harness.waiting import PATIENCE

OLDER = b"last night's backup"


@pytest.fixture
def file(tmp_path):
    """An older backup, alone in its folder."""
    (tmp_path / "back ups").mkdir()
    path = tmp_path / "back ups/queue.backup"
    path.write_bytes(OLDER)
    return path


def assert_untouched(file):
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == OLDER


def jobs_in(haricot, backup):
    return haricot.json("restore", "--check", "-", input=backup)[0]["jobs"]


def test_it_replaces_the_file_with_a_private_one_and_says_what_that_holds(haricot, client, file):
    client.put(delay=600)
    client.put_with(b"x", "state=buried")
    client.job(f"reserve-job {client.put()}")
    delete_all(client, [client.put()])
    assert re.fullmatch(rf"Saved 3 jobs as of [\d :-]+ to {file} \(\d+ B\)\.\n",
                        haricot("backup", file))
    assert list(file.parent.iterdir()) == [file] and stat.S_IMODE(file.stat().st_mode) == 0o600

    [saved] = haricot.json("backup", file)
    assert saved.pop("server") and haricot.json("restore", "--check", file) == [saved]
    assert abs(saved.pop("taken_at") - file.stat().st_mtime) < 3 * PATIENCE
    assert saved == {"file": str(file), "bytes": file.stat().st_size, "jobs": 3, "ready": 0,
                     "delayed": 1, "reserved": 1, "failed": 1, "highest_id": 4}


@pytest.mark.parametrize("words", [["status"], ["--", "--all"]])
def test_a_file_may_be_named_like_a_command_or_a_flag(haricot, tmp_path, words):
    haricot("backup", *words)
    assert jobs_in(haricot, (tmp_path / words[-1]).read_bytes()) == 0


def test_the_file_is_synced_before_it_gets_its_name_and_the_folder_after(command, daemon, file,
                                                                         tmp_path):
    strace = command(daemon, program="strace", ASAN_OPTIONS="detect_leaks=0")
    strace("-y", "-e", "trace=fsync,/^rename", "-o", "calls", COMMAND, "backup", file)
    assert re.match(rf"fsync\(\d+<({file.parent}/[^>]+)>\) += 0\n"
                    rf'rename.*"\1".*"{file}".* = 0\n'
                    rf"fsync\(\d+<{file.parent}>\) += 0\n", (tmp_path / "calls").read_text())


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_on_stdout_there_is_only_the_backup(haricot, client, name):
    client.put()
    result = haricot.run("backup", name, "--json")
    assert jobs_in(haricot, result.stdout) == json.loads(result.stderr)["jobs"] == 1


def test_a_link_and_a_fifo_stay_what_they_are(haricot, file, tmp_path):
    link, fifo = tmp_path / "latest", tmp_path / "fifo"
    link.symlink_to(file)
    haricot("backup", link)
    assert link.is_symlink() and jobs_in(haricot, file.read_bytes()) == 0
    file.unlink()
    assert "is a link to a file that does not exist" in haricot.error(1, "backup", link)

    os.mkfifo(fifo)
    backup = haricot.start("backup", fifo)
    assert "is whole: 0 jobs" in haricot("restore", "--check", fifo)
    assert backup.wait_for_exit() == 0 and fifo.is_fifo()


def test_a_place_that_will_not_do_is_named_before_any_connection(command, tmp_path):
    haricot = command(f"unix:{tmp_path}/none")
    assert f"such as {tmp_path}/queue.backup" in haricot.error(2, "backup", tmp_path)
    assert "cannot write to no/file: No such file" in haricot.error(1, "backup", "no/file")
    assert "FILE is required" in haricot.error(2, "backup", "")
    assert b"stdout is a terminal" in haricot.on_terminal("backup", "-").finish(2)
    assert b"stdin is a terminal" in haricot.on_terminal("restore", "-").finish(2)


def test_a_terminal_shows_progress_until_the_last_line(command, daemon, client, file, cleanup):
    put_backlog(client)
    # Work that ends within half a second shows none.
    slow = meddling(daemon, cleanup, lambda: threading.Event().wait(0.6))
    screen = command(slow).on_terminal("backup", file).finish()
    assert re.search(rb"KiB of about 1\.\d MiB saved.*\r\x1b\[KSaved 150 jobs[^\n]*\n$", screen)


# Under load

@pytest.mark.parametrize("kind", ["memory", "binlog", "cluster"])
def test_each_backup_is_a_state_that_the_queue_passed_through(command, start, start_cluster, binlog,
                                                              cleanup, kind):
    source = (start_cluster(size=2).followers()[0] if kind == "cluster"
              else start("-b", binlog, "-s", "256K") if kind == "binlog" else start())
    history = History(source.connect(), random.Random(kind))
    history.put(800)

    def go_on(_):
        history.change(25)
        history.put(10)

    busy = command(StandIn(lambda peer: relay(peer, source, cuts=go_on), cleanup))
    for _ in range(3):
        began, copy = len(history.steps), start()
        command(copy)("restore", "-", input=busy.run("backup", "-").stdout)
        # The greeting, the start and the first piece each set off a round of changes. The backup
        # ends after those.
        assert history.moment_of(copy.connect(), earliest=began + 3 * 35) is not None


def test_a_slow_reader_fails_the_backup_and_not_the_server(command, start):
    daemon = start("--max-memory", "32M")
    client, haricot = daemon.connect(), command(daemon)
    jobs = put_backlog(client)
    backup = haricot.start("backup", "-", stdout=subprocess.PIPE)
    part = backup.process.stdout.read(1)
    expect_all(client, [f"configure-tube {'t' * 200} max-jobs={n}" for n in range(12000)],
               "CONFIGURED")
    part += backup.process.stdout.read()
    assert backup.wait_for_exit() == 1 and "read more slowly than the queue changed" in backup.log
    assert "cut short" in haricot.error(2, "restore", "--check", "-", input=part)
    assert_holds(client, jobs)
    assert jobs_in(haricot, haricot.run("backup", "-").stdout) == len(jobs)


# Failures

def test_a_full_disk_keeps_the_older_backup(haricot, client, tmp_path, cleanup):
    disk = SmallDisk(tmp_path / "disk", 2 * PIECE)
    cleanup.callback(disk.close)
    file = disk.folder / "queue.backup"
    file.write_bytes(OLDER)
    put_backlog(client)
    assert f"cannot write to {file}: No space left" in haricot.error(1, "backup", file)
    assert_untouched(file)
    assert client.stats()["cmd-backup-end"] == 1


def test_a_limit_on_the_size_of_files_does_too(command, daemon, client, file):
    put_backlog(client)
    limited = command(daemon, program="prlimit")
    assert "File too large" in limited.error(1, f"--fsize={PIECE}", COMMAND, "backup", file)
    assert_untouched(file)


def test_a_reader_that_leaves_is_an_error(haricot, client):
    put_backlog(client)
    backup = haricot.start("backup", "-", stdout=subprocess.PIPE)
    backup.process.stdout.close()
    assert backup.wait_for_exit() == 1 and "cannot write to stdout: Broken pipe" in backup.log


@pytest.mark.parametrize("number, server_hangs", [
    (signal.SIGINT, False), (signal.SIGHUP, False), (signal.SIGTERM, False),
    (signal.SIGTERM, True)])
def test_a_signal_leaves_nothing_behind(command, daemon, client, file, cleanup, number,
                                        server_hangs):
    put_backlog(client)
    midway, go_on = threading.Event(), threading.Event()
    cleanup.callback(go_on.set)
    way = meddling(daemon, cleanup, lambda: midway.set() or not go_on.wait())
    # The tests may themselves have been started with these signals ignored.
    backup = command(way, program="env").start("--default-signal", COMMAND, "backup", file)
    assert midway.wait(PATIENCE) and len(list(file.parent.iterdir())) == 2
    backup.signal(number)
    if not server_hangs:
        go_on.set()
    assert backup.wait_for_exit() == -number
    assert_untouched(file)


def test_a_signal_frees_the_backups_place_on_the_server(command, daemon, client):
    put_backlog(client)
    backup = command(daemon).start("backup", "-", stdout=subprocess.PIPE)
    backup.process.stdout.read(1)
    backup.signal(signal.SIGTERM)
    assert backup.wait_for_exit() == -signal.SIGTERM
    client.wait_for("stats", "current-connections", 1)
    assert client.stats()["cmd-backup-end"] == 1


def test_a_lost_server_keeps_the_older_backup(command, daemon, client, file, cleanup):
    put_backlog(client)
    haricot = command(meddling(daemon, cleanup, daemon.kill))
    assert "lost the connection" in haricot.error(3, "backup", file)
    assert_untouched(file)


def test_a_handover_ends_it_and_the_new_process_gives_the_next(command, daemon, client, file,
                                                               cleanup):
    put_backlog(client)
    said = command(meddling(daemon, cleanup, lambda: hand_over(daemon))).error(3, "backup", file)
    assert "handed over" in said and "Run it again" in said
    assert_untouched(file)
    assert "Saved 150 jobs" in command(daemon)("backup", file)


def test_a_lost_node_is_passed_over_but_a_change_of_leader_ends_it(command, start_cluster, file,
                                                                   cleanup):
    cluster = start_cluster(size=2)
    leader, [follower] = cluster.leader(), cluster.followers()
    client = follower.connect()
    put_backlog(client)

    def step_down():
        client.expect("step-down", "STEPPED_DOWN")

    said = command(meddling(follower, cleanup, step_down)).error(3, "backup", file)
    assert "lost the lead" in said and "Run it again" in said
    assert_untouched(file)

    lost = meddling(leader, cleanup, lambda: True)
    haricot = command(f"{address_of(lost)}+{address_of(follower)}")
    assert "Saved 150 jobs" in haricot("backup", file)


@pytest.mark.parametrize("words", [["backup", "-"], ["restore", "-"], ["restore", "--abandon"],
                                   ["pause", "--all"], ["resume", "--all"]], ids=" ".join)
def test_beanstalkd_and_an_older_haricot_are_named(haricot, command, beanstalkd, cleanup, words):
    def know_nothing(peer):
        greet(peer)
        while peer.recv(100):
            peer.sendall(b"UNKNOWN_COMMAND\r\n")

    backup = haricot.run("backup", "-").stdout
    beanstalkd.connect()
    assert "is beanstalkd" in command(beanstalkd).error(4, *words, input=backup)
    older = command(StandIn(know_nothing, cleanup))
    assert "needs a newer Haricot" in older.error(4, *words, input=backup)


def test_one_of_several_servers_must_be_chosen(command, daemon, start, file):
    haricot = command(daemon, start())
    for words in (["backup", file], ["restore", file], ["restore", "--abandon"]):
        assert "choose with --server" in haricot.error(2, *words)
    assert_untouched(file)
    haricot("-s", address_of(daemon), "backup", file)
    assert "is whole" in haricot("restore", "--check", file)
