"""The programs in docs/examples do what the manual says."""

import subprocess

import pytest

from harness.php import EXAMPLES, SCRIPTS, php_command, run_php
from harness.waiting import PATIENCE


def test_worker(start, spawn, tmp_path):
    daemon = start("--tube", "emails max-attempts=2 backoff=steps:0.05")
    client = daemon.connect()
    client.expect("use emails", "USING emails")
    client.put(b"ada@example.com")
    bad = client.put(b"nobody")
    with open(tmp_path / "output", "w") as output:
        spawn(php_command(EXAMPLES / "worker.php", daemon), stdout=output)

    client.wait_for(f"stats-job {bad}", "state", "buried")
    assert (tmp_path / "output").read_text().splitlines() == [
        "sent to ada@example.com", *[f"job {bad} failed: cannot send to nobody"] * 2]
    assert client.stats_tube("emails")["cmd-delete"] == 1


def test_custom_commands(daemon, client):
    assert run_php(EXAMPLES / "custom_commands.php", daemon).splitlines() == [
        "INSERTED 1", "EXISTS 1", "next attempt in 30 s"]
    assert client.job("peek-error 1").body == b"the printer is out of paper"
    assert client.stats_job(1)["state"] == "delayed"


@pytest.fixture
def start_tls(start, certificates):
    return lambda *flags: start("--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0",
                                "--tls-cert", certificates.server.cert,
                                "--tls-key", certificates.server.key, *flags)


def php(*words):
    return subprocess.run(["php", *map(str, words)], capture_output=True, text=True,
                          timeout=PATIENCE)


def test_tls_with_a_client_certificate(start_tls, certificates):
    daemon = start_tls("--tls-client-ca", certificates.ca)
    example = EXAMPLES / "tls.php", *daemon.tls_address
    assert php(*example, certificates.foreign_ca, *certificates.client).returncode != 0
    assert php(*example, certificates.ca, *certificates.foreign_client).returncode != 0
    assert php(*example, certificates.ca, *certificates.client).stdout == "put job 1\n"
    assert daemon.connect().reserve().body == b"hello"


def test_tls_through_pheanstalks_own_socket(start_tls, certificates):
    program = SCRIPTS / "fsockopen.php", "tls://127.0.0.1", start_tls().tls_address[1]
    assert php("-d", f"openssl.cafile={certificates.foreign_ca}", *program).returncode != 0
    assert php("-d", f"openssl.cafile={certificates.ca}", *program).stdout == "1"
