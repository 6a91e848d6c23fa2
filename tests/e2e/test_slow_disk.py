"""A disk whose syncs are slow, or hang, costs no setting, no job and no client its turn."""

import re
import signal
import ssl
import threading
import time

import pytest

from harness.bulk import assert_holds, delete_all, put_all
from harness.log_folder import disk_use
from harness.programs import RELEASE
from harness.usage import MIB
from harness.waiting import wait_until
from harness.web import Web


@pytest.fixture
def start_slow(start, binlog, tmp_path):
    """Starts a daemon whose syncs, of one file or of all, each take this much longer."""
    def start_daemon(seconds, *flags, path=None):
        wrapper = ["strace", "-D", "-f", "--seccomp-bpf", "-o", tmp_path / "trace",
                   "-e", "trace=fdatasync", *(["-P", path] if path else []),
                   "-e", f"inject=fdatasync:delay_enter={int(seconds * 1e6)}"]
        return start("-b", binlog, *flags, program=RELEASE, wrapper=wrapper)

    return start_daemon


@pytest.fixture
def churn():
    """Starts clients that put and delete jobs until `stop` is called, and counts those jobs."""
    class Churn:
        jobs = 0
        running = True
        threads = []

        def start(self, daemon, clients, size):
            self.threads += [threading.Thread(target=self.run, args=(daemon.connect(), size))
                             for _ in range(clients)]
            for thread in self.threads:
                thread.start()

        def run(self, client, size):
            client.expect("use churn", "USING churn")
            while self.running:
                delete_all(client, put_all(client, [b"c" * size]))
                self.jobs += 1

        def stop(self):
            self.running = False
            for thread in self.threads:
                thread.join()

    churner = Churn()
    yield churner
    churner.stop()


def test_settings_of_a_reload_under_load_are_stored(start_slow, churn, tmp_path):
    config = tmp_path / "haricot.toml"
    config.write_text("")
    daemon = start_slow(0.02, "--config", config, "-s", "256K")
    churn.start(daemon, 4, 60_000)
    client = daemon.connect()
    for number in range(1, 9):
        config.write_text(f'tube = ["t{number} max-jobs={number}"]')
        daemon.signal(signal.SIGHUP)
        wait_until(lambda: daemon.log.count("reloaded") == number, "the reload")
        client.expect(f"configure-tube t{number} max-jobs={number}", "CONFIGURED")
    churn.stop()
    assert "no room" not in daemon.log
    config.write_text("")
    client = daemon.crash_and_restart()
    assert [client.stats_tube(f"t{number}")["max-jobs"] for number in range(1, 9)] == [*range(1, 9)]


def test_a_delete_in_time_beats_the_ttr_while_a_sync_hangs(start_slow, binlog):
    daemon = start_slow(3, "-s", "64K", path=binlog / "haricot.00000012")
    producer, worker, rival = (daemon.connect() for _ in range(3))
    producer.expect("use other", "USING other")
    # The spare's first sync hangs. Meanwhile the log uses up the spares that it has.
    while not (binlog / "haricot.00000012").exists():
        producer.put(b"x" * 1000)
        if producer.stats()["binlog-current-index"] == 7 and worker.stats()["cmd-reserve"] == 0:
            job = worker.put(ttr=2)
            assert worker.reserve().id == job
    worker.write(b"put 0 0 60 60000\r\n%s\r\n" % (b"x" * 60_000) * 3 + b"delete %d\r\n" % job)
    assert [worker.read_status().split()[0] for _ in range(4)] == ["INSERTED"] * 3 + ["DELETED"]
    assert rival.stats()["job-timeouts"] == 0


@pytest.mark.parametrize("over_tls", [False, True])
def test_deletes_in_time_beat_the_ttr_while_the_server_is_held(start, certificates, over_tls):
    daemon = start("--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0",
                   "--tls-cert", certificates.server.cert, "--tls-key", certificates.server.key)
    rival = daemon.connect()
    secure = {"address": daemon.tls_address,
              "tls": ssl.create_default_context(cafile=certificates.ca)}
    worker = daemon.connect(**(secure if over_tls else {}))
    jobs = [worker.put(ttr=1) for _ in range(3)]
    assert [worker.reserve().id for _ in jobs] == jobs
    rival.send("reserve-with-timeout 2")
    worker.wait_for("stats", "current-waiting", 1)
    daemon.signal(signal.SIGSTOP)
    for job in jobs:
        worker.send(f"delete {job}")
    time.sleep(1.2)
    daemon.signal(signal.SIGCONT)
    assert [worker.read_status() for _ in jobs] == ["DELETED"] * 3
    assert rival.read_status() == "TIMED_OUT"


def test_a_large_put_gets_room_beside_small_ones(start_slow, churn):
    daemon = start_slow(0.02, "-s", "1M", "-z", "16M")
    churn.start(daemon, 4, 60_000)
    wait_until(lambda: churn.jobs > 50, "the churn to begin")
    before = churn.jobs
    daemon.connect().put(b"x" * (10 * MIB))
    assert churn.jobs > before


@pytest.mark.parametrize("way", ["put", "http"])
def test_a_large_body_is_written_in_slices_and_synced_elsewhere(start, binlog, tmp_path, way):
    trace = tmp_path / "trace"
    wrapper = ["strace", "-D", "-f", "--seccomp-bpf", "-o", trace, "-s", "0",
               "-e", "trace=fdatasync,pwrite64,epoll_wait"]
    daemon = start("-b", binlog, "-s", "1M", "-z", "32M", "--http", "127.0.0.1:0",
                   program=RELEASE, wrapper=wrapper)
    body = b"".join(b"%7d " % number for number in range(1024)) * (3 * 1024)
    if way == "put":
        daemon.connect().put(body)
    else:
        assert Web(daemon).request("POST", "/api/v1/tubes/default/jobs", body).status == 201
    calls = "".join(re.findall(rf"^{daemon.pid} .*\n", trace.read_text(), re.M))
    turns = calls.split("epoll_wait(")[1:]
    assert not any("fdatasync" in turn for turn in turns)
    written = [sum(map(int, re.findall(r'pwrite64\(\d+, ""\.*, (\d+)', turn))) for turn in turns]
    assert sum(written) > len(body) and max(written) < 3 * MIB
    assert_holds(daemon.crash_and_restart(), {1: body})


def test_the_files_stay_within_twice_one_large_job(start, binlog):
    daemon = start("-b", binlog, "-s", "256K", "-z", "8M", "-F", program=RELEASE)
    client = daemon.connect()
    jobs = put_all(client, [b"x" * (8 * MIB)], delay=600)
    most = 0
    while client.stats()["binlog-oldest-index"] < 100:
        delete_all(client, put_all(client, [b"c" * 60_000] * 4))
        most = max(most, disk_use(binlog))
    assert most < 2 * 8 * MIB + 4 * 256 * 1024
    assert_holds(daemon.crash_and_restart(), jobs)
