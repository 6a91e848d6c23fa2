"""systemd's protocols: inherited sockets, notifications, the watchdog and the journal."""

import os
import re
import signal
import socket
import ssl
import subprocess
import sys

import pytest

from harness.connection import Connection
from harness.programs import RELEASE, SANITIZED
from harness.waiting import PATIENCE, wait_until

# Passes on the listening socket that is its standard input, as systemd would.
PASS_ON = ["sh", "-c", 'exec 3<&0 </dev/null; LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"', "sh"]


@pytest.fixture
def manager(tmp_path):
    """The socket that takes notifications."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications:
        notifications.bind(str(tmp_path / "notify"))
        notifications.settimeout(PATIENCE)
        yield notifications


def notifying(manager, *variables):
    return ["env", f"NOTIFY_SOCKET={manager.getsockname()}", *variables]


def next_message(manager):
    return dict(line.split("=", 1) for line in manager.recv(4096).decode().splitlines())


def test_ready_reloading_and_stopping(start, manager):
    daemon = start(wrapper=notifying(manager))
    ready = {"READY": "1", "STATUS": f"listening on 127.0.0.1:{daemon.port}"}
    assert next_message(manager) == ready
    daemon.signal(signal.SIGHUP)
    assert next_message(manager).keys() == {"RELOADING", "MONOTONIC_USEC"}
    assert next_message(manager) == ready
    daemon.stop()
    assert next_message(manager)["STOPPING"] == "1"


def test_a_long_replay_asks_for_more_time_and_is_ready_only_after_it(start, manager, binlog):
    first = start("-b", binlog, "-s", 4096)
    first.connect().put(b"x" * 10_000)
    first.stop()
    slow_disk = ["strace", "-D", "-o", os.devnull, "-P", binlog / "haricot.00000001",
                 "-e", "inject=pread64:delay_enter=1100ms:when=1"]
    start("-b", binlog, program=RELEASE, wrapper=[*notifying(manager), *slow_disk])
    message = next_message(manager)
    assert int(message["EXTEND_TIMEOUT_USEC"]) > 10**7 and "%" in message["STATUS"]
    while "READY" not in message:
        assert "EXTEND_TIMEOUT_USEC" in message
        message = next_message(manager)


def test_the_watchdog_is_fed(start, manager):
    start(wrapper=notifying(manager, "WATCHDOG_USEC=100000"))
    assert "READY" in next_message(manager)
    assert [next_message(manager) for _ in range(3)] == [{"WATCHDOG": "1"}] * 3


@pytest.mark.parametrize("stream, line", [
    ('$(stat -Lc %d:%i /proc/$$/fd/2)', r"<4>--max-job-size.*\n<6>haricotd"),
    ("1:1", r"20\d\d-.* warning: --max-job-size"),
], ids=["journal", "inherited-variable"])
def test_the_journal_gets_levels_and_no_dates(start, stream, line):
    daemon = start("-z", "2G", wrapper=["sh", "-c", f'JOURNAL_STREAM={stream} exec "$@"', "sh"])
    assert re.match(line, daemon.log)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_activated_sockets_replace_the_listeners_of_their_kind(spawn, certificates, tmp_path):
    # An address of its own, so that no other test takes the ports meanwhile.
    plain, path, log = ("127.0.7.1", free_port()), str(tmp_path / "h.sock"), tmp_path / "log"
    tls = ("127.0.7.2", plain[1])
    with open(log, "wb") as errors:
        process = spawn(["systemd-socket-activate", "-l", "%s:%d" % plain, "-l", path,
                         "-l", "%s:%d" % tls, "--fdname=queue:queue:tls", SANITIZED,
                         "--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0",
                         "--tls-cert", certificates.server.cert,
                         "--tls-key", certificates.server.key], stderr=errors)
    wait_until(lambda: log.read_text().count("Listening on") == 3, "the sockets")
    context = ssl.create_default_context(cafile=certificates.ca)
    context.check_hostname = False
    clients = [Connection(plain), Connection(path), Connection(tls, tls=context)]
    assert [client.put() for client in clients] == [1, 2, 3]
    assert "127.0.0.1:" not in log.read_text().partition("info:")[2]
    for client in clients:
        client.close()
    process.terminate()
    assert process.wait(PATIENCE) == 0
    assert os.path.exists(path), "the file is systemd's"


def test_clients_wait_through_a_restart(spawn, binlog, cleanup):
    listening = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    for job in (1, 2):
        client = Connection(listening.getsockname())
        cleanup.callback(client.close)
        client.send("put 0 0 60 1", b"x")
        process = spawn([*PASS_ON, SANITIZED, "-b", binlog], stdin=listening, stderr=sys.stderr)
        assert client.read_status() == f"INSERTED {job}"
        process.kill()
        process.wait()


def test_a_socket_of_another_type_is_refused():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams:
        result = subprocess.run([*PASS_ON, SANITIZED], stdin=datagrams, capture_output=True,
                                text=True, timeout=PATIENCE)
    assert result.returncode == 2 and "ListenStream" in result.stderr
