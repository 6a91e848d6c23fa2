"""The kinds of address that the daemon listens on."""

import os
import socket

import pytest

from harness.daemon import refused_start
from harness.programs import RELEASE


def assert_serves(daemon):
    client = daemon.connect()
    job = client.put(b"hello")
    assert client.reserve() == (job, b"hello")


@pytest.mark.parametrize("address, logged", [
    ("127.0.0.1", r"127\.0\.0\.1"),
    ("::1", r"\[::1\]"),
    ("localhost", r"(127\.0\.0\.1|\[::1\])"),
])
def test_tcp(start, address, logged):
    daemon = start("-l", address)
    daemon.wait_for_log(f"listening on {logged}:{daemon.port}")
    assert_serves(daemon)


def test_a_restart_gets_its_port_back_while_old_connections_linger(daemon, client):
    port = daemon.port
    client.put()
    daemon.flags = ["-p", port]
    assert daemon.crash_and_restart().put() == 1
    assert daemon.port == port


def test_unix_socket(start, tmp_path):
    daemon = start("-l", f"unix:{tmp_path}/h.sock")
    assert daemon.address == f"{tmp_path}/h.sock"
    assert_serves(daemon)


def test_a_stale_unix_socket_is_replaced(start, tmp_path):
    daemon = start("-l", f"unix:{tmp_path}/h.sock")
    daemon.kill()
    assert (tmp_path / "h.sock").is_socket()
    daemon.start()
    assert_serves(daemon)


def test_a_live_unix_socket_is_not_taken_over(start, tmp_path):
    daemon = start("-l", f"unix:{tmp_path}/h.sock")
    assert "h.sock" in refused_start("-l", f"unix:{tmp_path}/h.sock")
    assert_serves(daemon)


def test_a_file_that_is_no_socket_is_left_alone(tmp_path):
    path = tmp_path / "notes"
    path.write_text("precious")
    assert str(path) in refused_start("-l", f"unix:{path}")
    assert path.read_text() == "precious"


@pytest.mark.parametrize("name", ["missing/h.sock", "x" * 120], ids=["no-folder", "too-long"])
def test_an_impossible_unix_path_stops_the_start(tmp_path, name):
    assert name in refused_start("-l", f"unix:{tmp_path}/{name}")


def test_a_unix_socket_with_a_full_backlog_is_not_waited_for(tmp_path):
    path = str(tmp_path / "h.sock")
    with socket.socket(socket.AF_UNIX) as busy, socket.socket(socket.AF_UNIX) as queued:
        busy.bind(path)
        busy.listen(0)
        queued.connect(path)
        assert "already in use" in refused_start("-l", f"unix:{path}")


@pytest.mark.parametrize("error", ["ECONNABORTED", "EPROTO", "ENETDOWN", "EHOSTUNREACH"])
def test_a_connection_that_fails_as_it_is_accepted_harms_no_other(start, error):
    # The first call gets the client, and so the second finds nobody behind the one that failed.
    daemon = start(program=RELEASE, wrapper=["strace", "-D", "-o", os.devnull, "-e",
                                             f"inject=accept,accept4:error={error}:when=2"])
    assert_serves(daemon)
    assert daemon.connect().is_served()
    daemon.stop()
    assert "cannot accept" not in daemon.log
