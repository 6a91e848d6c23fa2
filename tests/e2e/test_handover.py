"""SIGUSR2 hands everything to a new process, and clients notice nothing."""

import itertools
import re
import signal
import socket
import ssl
import subprocess
import time

import pytest

from harness.bulk import assert_holds, distinct_bodies, expect_all, list_jobs, put_all
from harness.connection import frame
from harness.daemon import refused_start, run_to_exit
from harness.handover import Program, hand_over
from harness.php import SCRIPTS, php_command
from harness.programs import RELEASE
from harness.waiting import PATIENCE, wait_until
from harness.web import HTTP, Web, read_response


@pytest.fixture(params=["memory", "binlog"])
def flags(request, binlog):
    return ["-b", binlog, "-f0"] if request.param == "binlog" else []


def without(document, *keys):
    return {key: value for key, value in document.items() if key not in keys}


def test_clients_keep_their_tubes_their_jobs_and_their_place_in_line(start, flags, tmp_path):
    path = tmp_path / "h.sock"
    daemon = start(*flags, "--listen", "127.0.0.1:0", "--listen", f"unix:{path}")
    producer, holder = daemon.connect(), daemon.connect(str(path))
    held = producer.put(b"held", ttr=1000)
    assert holder.reserve().id == held
    producer.expect("use mail", "USING mail")
    waiters = [daemon.connect() for _ in range(4)][::-1]
    for count, waiter in enumerate(waiters, 1):
        expect_all(waiter, ["watch z", "watch mail", "ignore default"], "WATCHING")
        waiter.send("reserve")
        producer.wait_for("stats", "current-waiting", count)
    old = daemon.pid

    hand_over(daemon)
    assert producer.stats()["pid"] == daemon.pid != old
    jobs = [producer.put() for _ in waiters]
    assert [waiter.read_job().id for waiter in waiters] == jobs
    assert waiters[0].document("list-tubes-watched") == ["z", "mail"]
    producer.expect(f"delete {held}", "NOT_FOUND")
    stats = holder.stats_job(held)
    assert (stats["state"], stats["reserves"]) == ("reserved", 1)
    assert 900 < stats["time-left"] < 1000
    holder.expect(f"delete {held}", "DELETED")
    assert daemon.connect().is_served() and daemon.connect(str(path)).is_served()
    daemon.stop()
    assert not path.exists()


def test_timers_run_on(start):
    daemon = start()
    client, holder, waiter = (daemon.connect() for _ in range(3))
    held = client.put(ttr=2)
    holder.reserve()
    expect_all(waiter, ["watch none", "ignore default"], "WATCHING")
    waiter.send("reserve-with-timeout 2")
    delayed = client.put(delay=2)
    hand_over(daemon)
    assert {client.reserve().id, daemon.connect().reserve().id} == {held, delayed}
    assert client.stats_job(held)["timeouts"] == 1
    assert waiter.read_status() == "TIMED_OUT"


def test_half_sent_requests_and_unsent_replies_go_on(start, flags):
    daemon = start(*flags, "-z", "10M")
    client = daemon.connect()
    [large] = distinct_bodies(1, 9_000_000)
    job, failing = client.put(large), daemon.connect()
    failing.job(f"reserve-job {job}")
    requests = [
        (daemon.connect(), b"use half\r\n", 5, "USING half"),
        (daemon.connect(), frame("put 0 0 9 5", b"hello"), 15, "INSERTED 2"),
        (daemon.connect(), frame(f"put 0 0 9 {len(large)}", large), 8_000_000, "INSERTED 3"),
        (daemon.connect(), frame("put 0 0 9 11000000", bytes(11_000_000)) + b"use next\r\n", 100,
         "JOB_TOO_BIG"),
        (failing, frame(f"fail {job} 90000", b"e" * 90_000), 50_000, "BURIED"),
    ]
    for connection, request, cut, _ in requests:
        connection.write(request[:cut])
    reader = daemon.connect()
    reader.write(f"peek {job}\r\npeek {job}\r\nuse last\r\n".encode())
    reader.half_close()
    wait_until(lambda: client.stats()["cmd-peek"] > 0, "a reply to be under way")

    hand_over(daemon)
    for connection, request, cut, status in requests:
        connection.write(request[cut:])
        assert connection.read_status() == status
    assert requests[3][0].read_status() == "USING next"
    assert_holds(client, {job: large, 2: b"hello", 3: large})
    assert client.request(f"peek-error {job}").data == b"e" * 16384
    assert [reader.read_job().body, reader.read_job().body] == [large, large]
    assert reader.read_to_end() == b"USING last\r\n"


def test_jobs_settings_counters_marks_and_drain_mode_carry_over(start, flags):
    daemon = start(*flags, *HTTP)
    client = daemon.connect()
    client.expect("configure-tube set max-attempts=3", "CONFIGURED")
    for tube in ("z", "gone", "a", "a", "a"):
        job = client.put_with(b"x", f"tube={tube} key=k{client.stats()['total-jobs']}")
        client.job(f"reserve-job {job}")
        client.ask(f"delete {job}") if tube == "gone" else client.ask(f"release {job} 1 900")
    for job in (5, 3):
        client.job(f"reserve-job {job}")
        assert client.fail(job, b"why") == "BURIED"
    client.expect("pause-tube z 900", "PAUSED")
    mark = client.ask("mark").split()[-1]
    client.job("reserve-job 4")
    client.expect("bury 4 0", "BURIED")
    client.expect("drain on", "DRAINING")

    def picture():
        changing = ("age", "time-left", "time-left-ms", "pause-time-left", "next-job-wait")
        metrics = Web(daemon).get("/metrics").body.decode()
        return (client.document("list-tubes"),
                [without(client.stats_tube(tube), *changing) for tube in ("set", "z", "a")],
                [without(client.stats_job(job), *changing) for job in (1, 3, 4, 5)],
                [job["id"] for job in list_jobs(client, "a", "buried")],
                re.findall(r"(?m)^haricot_(?:tube_\w+_total|job_\w+_(?:bucket|count)).*", metrics))

    before, stats = picture(), client.stats()
    hand_over(daemon)
    after = client.stats()
    own = ("pid", "id", "uptime", "rusage-utime", "rusage-stime", "current-memory", "binlog-bytes")
    assert without(after, *own) == without(stats, *own) | {
        "cmd-stats": stats["cmd-stats"] + 1, "total-handovers": 1}
    assert picture() == before and 'tube="gone"' in "".join(before[-1])
    client.expect("put 0 0 9 0", "DRAINING", b"")
    client.expect("put-with 0 tube=a key=k2", "EXISTS 3", b"")
    client.expect(f"kick-tube a buried mark={mark}", "KICKED 2")


def test_the_new_program_reads_the_config_afresh(start, tmp_path):
    config, program = tmp_path / "haricot.toml", Program(tmp_path)
    config.write_text("max-job-size = 10\ntube = ['mail max-attempts=3', 'same max-reserved=5']")
    daemon = start("--config", config, program=program.path)
    client = daemon.connect()
    client.expect("configure-tube same max-reserved=0", "CONFIGURED")
    config.write_text("max-job-size = 20\ntube = ['mail max-attempts=4', 'same max-reserved=5']")
    program.install(f'echo the next release >&2; exec {program.real} "$@"')
    hand_over(daemon)
    assert "the next release" in daemon.log
    assert (client.stats()["max-job-size"], client.stats_tube("mail")["max-attempts"]) == (20, 4)
    assert client.stats_tube("same")["max-reserved"] == 0


def test_the_log_stays_locked_and_goes_on(start, binlog_flags, binlog):
    daemon = start(*binlog_flags, "-s", 4096, "-z", "1M")
    client = daemon.connect()
    jobs = put_all(client, [*distinct_bodies(50, 100), *distinct_bodies(2, 20_000)])
    for _ in range(2):
        hand_over(daemon)
        assert "is locked" in refused_start("-b", binlog)
        oldest = client.stats()["binlog-current-index"]
        while client.stats()["binlog-oldest-index"] <= oldest:
            passing = put_all(client, distinct_bodies(20, 2000))
            expect_all(client, [f"delete {job}" for job in passing], "DELETED")
    assert_holds(daemon.crash_and_restart(), jobs)
    daemon.stop()
    assert run_to_exit("--check", binlog).returncode == 0


def test_tls_and_http_connections_are_closed_between_requests(start, certificates):
    daemon = start("--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0", *HTTP, "--tls-cert",
                   certificates.server.cert, "--tls-key", certificates.server.key)
    context = ssl.create_default_context(cafile=certificates.ca)
    client, web = daemon.connect(), Web(daemon)
    worker, stuck = (daemon.connect(daemon.tls_address, tls=context) for _ in range(2))
    job = client.put()
    worker.reserve()
    stuck.write(b"put 0 0 9 5\r\nhe")
    idle = web.dial(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert read_response(idle).status == 200

    hand_over(daemon)
    assert worker.read_to_end() == b"" and idle.recv(1) == b"" and not stuck.is_served()
    stats = client.stats_job(job)
    assert (stats["state"], stats["attempts"]) == ("ready", 0)
    assert daemon.connect(daemon.tls_address, tls=context).reserve().id == job
    assert web.get("/healthz").status == 200
    idle.close()


def test_keys_that_cannot_be_read_again_are_handed_over(start, certificates, tmp_path):
    key, token = tmp_path / "key", tmp_path / "token"
    key.write_bytes(certificates.server.key.read_bytes())
    token.write_text("t" * 32)
    # Like the user that -u names, it may not read a file whose mode forbids that.
    unprivileged = ["unshare", "-r", "setpriv", "--bounding-set=-all"]
    daemon = start("--listen", "tls:127.0.0.1:0", "--tls-cert", certificates.server.cert,
                   "--tls-key", key, *HTTP, "--http-token-file", token, wrapper=unprivileged)
    key.chmod(0)
    token.chmod(0)
    for _ in range(2):
        hand_over(daemon)
    assert f"{key} cannot be read again" in daemon.log
    assert daemon.connect(tls=ssl.create_default_context(cafile=certificates.ca)).is_served()
    assert Web(daemon).get("tubes", Authorization="Bearer " + "t" * 32).status == 200
    assert Web(daemon).get("tubes").status == 401


def test_systemd_hears_of_the_new_process_before_that_speaks(start, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(PATIENCE)
        daemon = start(wrapper=[
            "env", f"NOTIFY_SOCKET={tmp_path}/notify", "WATCHDOG_USEC=200000", "sh", "-c",
            'WATCHDOG_PID=$$ exec "$@"', "sh"])
        messages = []

        def hear_until(word):
            while not (messages and messages[-1].startswith(word)):
                messages.append(manager.recv(4096).decode())

        hear_until("READY=1")
        hand_over(daemon, meanwhile=lambda: hear_until("MAINPID="))
        hear_until("READY=1")
        hear_until("WATCHDOG=1")
    status = f"STATUS=listening on 127.0.0.1:{daemon.port}"
    assert [message for message in messages if message != "WATCHDOG=1"] == [
        f"READY=1\n{status}", f"{status}; handing over", f"MAINPID={daemon.pid}",
        f"READY=1\n{status}"]


def test_a_signal_in_the_pause_reaches_the_new_process(start, tmp_path):
    program = Program(tmp_path)
    daemon = start(program=program.path)
    program.intercept("ending", "term-old")
    hand_over(daemon)
    assert daemon.wait_for_exit() == 0 and "stopping" in daemon.log


def test_a_signal_that_comes_with_the_start_of_the_pause_is_not_lost(start, tmp_path):
    gate, program = tmp_path / "gate", Program(tmp_path)
    daemon = start(program=program.path)
    program.intercept("loaded", f"wait:{gate}")

    def drain():
        wait_until(gate.exists, "the new process to load")
        daemon.signal(signal.SIGSTOP)
        gate.unlink()
        # It then wakes to the frame and the signal at once. A late frame does no harm.
        time.sleep(0.1)
        daemon.signal(signal.SIGUSR1)
        daemon.signal(signal.SIGCONT)

    hand_over(daemon, meanwhile=drain)
    client = daemon.connect()
    wait_until(lambda: client.stats()["draining"], "drain mode")


def test_a_reload_while_the_new_process_loads_is_not_lost(start, tmp_path):
    config, gate, program = tmp_path / "haricot.toml", tmp_path / "gate", Program(tmp_path)
    config.touch()
    daemon = start("--config", config, program=program.path)
    program.intercept("loaded", f"wait:{gate}")

    def reload():
        wait_until(gate.exists, "the new process to load")
        daemon.signal(signal.SIGUSR2)
        daemon.wait_for_log("SIGUSR2 is ignored")
        config.write_text("tube = ['mail max-attempts=4']\n")
        daemon.signal(signal.SIGHUP)
        daemon.wait_for_log("reloaded")
        gate.unlink()

    hand_over(daemon, meanwhile=reload)
    daemon.wait_for_log("(?s)reloaded.*reloaded")
    assert daemon.connect().stats_tube("mail")["max-attempts"] == 4


def test_laravel_notices_none_of_fifty_handovers(start, binlog, spawn, tmp_path):
    daemon = start("-b", binlog, "-s", 65536, program=RELEASE)
    client = daemon.connect()
    logs = [tmp_path / name for name in ("pushed", "ran-mail", "ran-both")]
    producer, *workers = (
        spawn(php_command(SCRIPTS / "laravel_steady.php", daemon, log, *queues),
              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        for log, queues in zip(logs, ([], ["mail"], ["video,mail"])))
    client.wait_for("stats", "current-workers", 2)
    for _ in range(50):
        hand_over(daemon)
        deleted = client.stats()["cmd-delete"]
        wait_until(lambda: client.stats()["cmd-delete"] > deleted + 5, "more work")

    assert producer.communicate(timeout=PATIENCE)[0] == b""
    pushed = logs[0].read_text().splitlines()
    client.wait_for("stats", "cmd-delete", len(pushed))
    for worker in workers:
        worker.terminate()
        assert worker.communicate(timeout=PATIENCE)[0] == b""
    ran = itertools.chain.from_iterable(log.read_text().splitlines() for log in logs[1:])
    assert sorted(ran) == sorted(f"{line} attempt 1" for line in pushed)
    assert client.stats()["total-connections"] == 4, "a client has connected again"
    print(len(pushed), "jobs")
