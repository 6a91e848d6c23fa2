"""The client against wrong servers, lost replies and TLS."""

import socket
import ssl
import threading
from pathlib import Path

import pytest

from harness.stand_ins import StandIn, greet, linger, relay, tls_front
from harness.waiting import PATIENCE, wait_until


@pytest.fixture
def stand_in(cleanup):
    return lambda serve: StandIn(serve, cleanup)


@pytest.mark.parametrize("reply, complaint", [
    (b"HTTP/1.1 400 Bad Request\r\n", "sent 'HTTP/1.1 400 Bad Request'; is it a Haricot"),
    (b"\x1b[2J" * 100, r"sent '\x1b[2J"),
    (b"DELETED\r\n", "an unexpected DELETED"),
    (b"OK 18446744073709551615\r\n", "over the limit"),
    (b"OK 3\r\n---\na: 1\r\n", "longer than it announced"),
    (b"OK 4\r\njunk\r\n", "a malformed document"),
    (b"OK 100\r\n---\n", "did not reply within 1 s"),
    (b"", "did not reply within 1 s"),
])
def test_a_broken_server_is_an_error(command, stand_in, reply, complaint):
    server = stand_in(lambda peer: (peer.sendall(reply), linger(peer)))
    timeout = 1 if "did not reply" in complaint else 60
    said = command(server).error(3, "put", "a", "x", "--server-timeout", timeout)
    assert complaint in said and f"127.0.0.1:{server.port}" in said


def test_a_server_that_closes_at_once_leaves_no_put_in_doubt(command, stand_in):
    said = command(stand_in(lambda peer: None)).error(3, "put", "a", "x")
    assert "limit of connections" in said


def test_a_server_that_stops_reading(command, stand_in, cleanup):
    over = threading.Event()
    cleanup.callback(over.set)
    haricot = command(stand_in(lambda peer: (greet(peer), over.wait())))
    assert "stopped reading" in haricot.error(5, "put", "a", "--server-timeout", 2,
                                              input=bytes(32 << 20))


def test_a_server_with_no_room_for_a_tube(command, stand_in):
    def serve(peer):
        greet(peer)
        while peer.recv(1000):
            peer.sendall(b"OUT_OF_MEMORY\r\n")

    haricot = command(stand_in(serve))
    assert "--max-tubes" in haricot.error(1, "configure", "a", "jitter=1")
    assert "no room" in haricot.error(1, "put", "a", "x")
    haricot.start("work", "a", "--", "true").wait_for_log("--max-tubes.*trying again")


def test_a_full_unix_backlog_is_waited_for(command, daemon, cleanup, tmp_path):
    path = str(tmp_path / "q.sock")
    listener, first = (cleanup.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(2))
    listener.settimeout(PATIENCE)
    listener.bind(path)
    listener.listen(0)
    first.connect(path)
    haricot = command(f"unix:{path}")
    assert "backlog of connections was full" in haricot.error(3, "status", "--server-timeout", 0.1)

    put = haricot.start("put", "a", "x", "--server-timeout", 60)
    wait_until(lambda: ") S " in Path(f"/proc/{put.pid}/stat").read_text(), "the command to wait")
    listener.accept()[0].close()
    with listener.accept()[0] as peer:
        relay(peer, daemon)
    assert (put.wait_for_exit(), put.log) == (0, "1\n")


def losing_put_replies(daemon, count):
    losses = iter(range(count))
    return lambda peer: relay(peer, daemon, cuts=lambda reply: (
        reply.startswith((b"INSERTED", b"EXISTS")) and next(losses, None) is not None))


@pytest.mark.parametrize("words, losses, status, puts", [
    ([], 1, 5, 1), (["--key", "k"], 1, 0, 2), (["--key", "k"], 2, 5, 2)])
def test_only_a_put_with_a_key_is_repeated(command, stand_in, daemon, client, words, losses,
                                           status, puts):
    haricot = command(stand_in(losing_put_replies(daemon, losses)))
    result = haricot.run("put", "a", "x", *words, status=status)
    assert ("may or may not" in result.stderr) == (status == 5)
    assert (client.stats()["total-jobs"], client.stats()["cmd-put-with"]) == (1, puts)


def test_lines_whose_replies_are_lost_are_named(command, stand_in, daemon):
    haricot = command(stand_in(losing_put_replies(daemon, 1)))
    said = haricot.error(5, "put", "a", "--lines", input=b"a\nb\n\nc\n")
    assert "replies were lost: lines 1-2, 4." in said


@pytest.mark.parametrize("host, newest", [("localhost", ssl.TLSVersion.TLSv1_3),
                                          ("127.0.0.1", ssl.TLSVersion.TLSv1_2)])
def test_jobs_travel_over_tls(command, stand_in, start, certificates, host, newest):
    daemon = start("-z", 1 << 20)
    front = stand_in(tls_front(daemon, certificates.server, certificates.ca, newest))
    haricot = command(f"tls:{host}:{front.port}", HARICOT_TLS_CA=certificates.ca,
                      HARICOT_TLS_CERT=certificates.client.cert,
                      HARICOT_TLS_KEY=certificates.client.key)
    worker = haricot.start("work", "a", "--max-jobs", 1, "--", "wc", "-c")
    daemon.connect().wait_for("stats", "current-waiting", 1)
    assert haricot("put", "a", input=bytes(1 << 20)) == "1\n"
    assert worker.wait_for_exit() == 0
    assert "1048576\na job 1, attempt 1: done" in worker.log


def test_the_systems_roots_are_the_default(command, stand_in, daemon, certificates):
    address = f"tls:localhost:{stand_in(tls_front(daemon, certificates.server)).port}"
    assert "not signed by a trusted CA" in command(address).error(3, "status")
    assert command(address, SSL_CERT_FILE=certificates.ca)("put", "a", "x") == "1\n"


@pytest.mark.parametrize("host, server, own, complaint", [
    ("localhost", "expired", "client", "has expired"),
    ("localhost", "foreign", "client", "not signed by a trusted CA"),
    ("localhost", "wrong_name", "client", "is not for localhost"),
    ("127.0.0.1", "wrong_name", "client", "is not for 127.0.0.1"),
    ("localhost", "server", None, "requires a client certificate"),
    ("localhost", "server", "foreign_client", "does not trust the CA of the client"),
    ("localhost", "server", "expired_client", "the client certificate has expired"),
])
def test_what_is_wrong_with_a_certificate(command, stand_in, daemon, client, certificates, host,
                                          server, own, complaint):
    front = stand_in(tls_front(daemon, getattr(certificates, server), certificates.ca))
    words = ["--tls-ca", certificates.ca]
    if own:
        cert, key = getattr(certificates, own)
        words += ["--tls-cert", cert, "--tls-key", key]
    assert complaint in command(f"tls:{host}:{front.port}").error(3, "put", "a", "x", *words)
    assert client.stats()["total-jobs"] == 0


def test_tls_files_and_ports_that_are_wrong(command, stand_in, certificates):
    plain = stand_in(lambda peer: (peer.sendall(b"UNKNOWN_COMMAND\r\n"), linger(peer)))
    haricot = command(f"tls:127.0.0.1:{plain.port}")
    assert "does not speak TLS" in haricot.error(3, "status")
    assert "'none.pem' as the TLS CA: No such" in haricot.error(2, "status", "--tls-ca", "none.pem")
    assert "key values mismatch" in haricot.error(
        2, "status", "--tls-cert", certificates.client.cert, "--tls-key", certificates.server.key)
