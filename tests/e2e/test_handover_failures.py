"""A handover that fails or is refused leaves the old process serving. A kill loses nothing."""

import random
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bulk import assert_holds, delete_all, distinct_bodies, job_count, put_all
from harness.handover import (Orphan, Program, adopting_orphans, await_end, hand_over, new_pid,
                              try_handover)
from harness.small_disk import SmallDisk
from harness.traffic import Traffic
from harness.waiting import wait_until
from harness.web import HTTP, Web

STEPS = ["offer", "accepted", "caught-up", "loaded", "connection", "ending", "ready", "go"]


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)


def test_the_old_process_goes_on_and_says_why(start, program, binlog, tmp_path):
    config = tmp_path / "haricot.toml"
    config.touch()
    daemon = start("-b", binlog, "--config", config, *HTTP, program=program.path)
    holder = daemon.connect()
    job = holder.put()
    holder.reserve()

    def reject_config():
        program.restore()
        config.write_text("max-job-size = 'large'\n")

    def accept_config():
        config.write_text("")
        program.intercept("offer", "later-version")

    troubles = [
        (program.path.unlink, f"cannot start {program.path}: No such file or directory"),
        (lambda: program.install("exit 7"), "the new process exited with status 7"),
        (lambda: program.install("kill -KILL $$"), "the new process was killed by signal 9"),
        (reject_config, f"the new process refused: {config}"),
        (accept_config, "it is an older release"),
        (lambda: program.intercept("ready", "hang"), "the new process has not answered for 1 s"),
        *((lambda step=step: program.intercept(step, "kill-new"), "killed by signal 9")
          for step in STEPS[:-1]),
    ]
    for cause, reason in troubles:
        cause()
        assert reason in try_handover(daemon)
        holder.expect(f"touch {job}", "TOUCHED")
        assert Web(daemon).get("/healthz").status == 200
    assert holder.stats()["total-failed-handovers"] == len(troubles)
    program.restore()
    hand_over(daemon)
    holder.expect(f"delete {job}", "DELETED")


def test_a_new_program_that_hangs_is_killed_while_clients_are_served(start, program):
    daemon = start(program=program.path)
    program.install("exec sleep 600")
    reason = try_handover(daemon, meanwhile=lambda: new_pid(daemon) and daemon.connect().put())
    assert reason == "the new process has not answered for 10 s"
    await_end(new_pid(daemon))


def test_a_stop_ends_the_new_process_too(start, program):
    daemon = start(program=program.path)
    program.intercept("loaded", "hang")
    daemon.signal(signal.SIGUSR2)
    child = new_pid(daemon)
    daemon.stop()
    await_end(child)


def test_changed_listeners_or_storage_are_refused(start, tmp_path, binlog):
    config, base = tmp_path / "haricot.toml", "address = '127.0.0.1'\n"
    config.write_text(base + "port = 0\n")
    daemon = start("--config", config, loopback=())
    for lines, change in [
            ("port = 1", "'listen' has changed from 127.0.0.1:0 to 127.0.0.1:1"),
            ("port = 0\nhttp = '127.0.0.1:0'", "'http' has changed from none"),
            (f"port = 0\nbinlog = '{binlog}'", f"'binlog' has changed from none to {binlog}"),
            ("port = 0\netcd = ['http://127.0.0.1:1']", "'etcd' has changed")]:
        config.write_text(base + lines)
        assert change in try_handover(daemon)
    assert not any(binlog.iterdir())


def test_a_copy_of_the_folder_at_the_binlogs_path_is_refused(start, binlog):
    daemon = start("-b", binlog)
    job = daemon.connect().put()
    real = binlog.rename(binlog.with_name("real"))
    shutil.copytree(real, binlog)
    assert "has been moved or replaced" in try_handover(daemon)
    shutil.rmtree(binlog)
    real.rename(binlog)
    hand_over(daemon)
    assert_holds(daemon.crash_and_restart(), {job: b"job"})


def test_it_is_refused_if_memory_would_not_hold_both(start, tmp_path):
    meminfo = tmp_path / "meminfo"
    meminfo.write_text("MemTotal: 99999999 kB\nMemAvailable: 64 kB\n")
    daemon = start(wrapper=["unshare", "-rm", "sh", "-c",
                            f'mount --bind {meminfo} /proc/meminfo && exec "$@"', "sh"])
    assert "memory would not hold both" in try_handover(daemon)
    meminfo.write_text("MemAvailable: 9999999 kB\n")
    hand_over(daemon)


def test_process_1_refuses(start):
    daemon = start(wrapper=["unshare", "-rpf", "--mount-proc", "--kill-child"])
    with open(f"/proc/{daemon.pid}/task/{daemon.pid}/children") as children:
        inner = Orphan(int(children.read()))
    inner.signal(signal.SIGUSR2)
    daemon.wait_for_log("goes on serving: haricotd is process 1")
    assert daemon.connect().stats()["pid"] == 1
    inner.terminate()
    assert daemon.wait_for_exit() == 0


def test_a_full_disk_is_handed_over_and_can_be_drained(start, tmp_path, cleanup):
    small_disk = SmallDisk(tmp_path / "disk", 4 << 20)
    cleanup.callback(small_disk.close)
    daemon = start("-b", small_disk.folder, "-s", 65536)
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(200, 4000))
    small_disk.take_space()
    while (status := client.ask("put 0 0 9 4000", body := bytes(4000))) != "OUT_OF_MEMORY":
        jobs[int(status.split()[1])] = body
    hand_over(daemon)
    assert_holds(client, jobs)
    delete_all(client, jobs)
    assert job_count(daemon.crash_and_restart()) == 0


@pytest.mark.parametrize("victims", ["old", "both"])
def test_a_kill_at_any_step_loses_nothing(start, program, binlog, victims):
    generator = random.Random(1)
    clients = [Traffic(f"tube-{n}", random.Random(generator.random())) for n in range(2)]
    daemon = start("-b", binlog, "-s", 4096, program=program.path)
    for number, step in enumerate(STEPS):
        killed = threading.Event()
        with ThreadPoolExecutor(len(clients)) as pool:
            runs = [pool.submit(client.run, daemon.connect(), killed) for client in clients]
            try:
                goal = clients[0].acknowledged + 50
                hand_over(daemon)
                wait_until(lambda: clients[0].acknowledged > goal or runs[0].done(), "traffic")
                killed.set()
                kill_at(daemon, program, step, victims)
            finally:
                killed.set()
                daemon.end()
            for run in runs:
                run.result()
        program.restore()
        daemon.flags = ("-b", binlog, "-s", 4096, ["-f0", "-F", "-f50"][number % 3])
        daemon.start()
        for client in clients:
            client.check(daemon.connect())


def kill_at(daemon, program, step, victims):
    program.intercept(step, f"kill-{victims}")
    with adopting_orphans():
        daemon.signal(signal.SIGUSR2)
        # After its last word the old process may be quicker to leave than the signal is.
        assert daemon.wait_for_exit() == -signal.SIGKILL or step == "go"
    assert Orphan(new_pid(daemon)).wait() in (1, -signal.SIGKILL)
