"""The daemon's TLS listeners, with Python's client and with the haricot command."""

import shutil
import signal
import socket
import ssl

import pytest

from harness.bulk import assert_holds, distinct_bodies, put_all
from harness.daemon import refused_start
from harness.ports import Ports
from harness.usage import assert_idle
from harness.waiting import wait_until


def identity_flags(identity):
    return ["--tls-cert", identity.cert, "--tls-key", identity.key]


@pytest.fixture
def start_tls(start, certificates):
    """Starts a daemon with a plain listener and a TLS one."""
    return lambda *flags, identity=certificates.server: start(
        "--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0", *identity_flags(identity), *flags)


@pytest.fixture
def secure(certificates):
    """Connects through TLS."""
    def connect(daemon, identity=None, ca=certificates.ca, newest=ssl.TLSVersion.TLSv1_3):
        context = ssl.create_default_context(cafile=ca)
        context.set_ciphers("DEFAULT@SECLEVEL=0")
        context.minimum_version = context.maximum_version = newest
        if identity:
            context.load_cert_chain(*identity)
        return daemon.connect(daemon.tls_address, tls=context)

    return connect


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_jobs_of_all_sizes_travel_and_the_end_is_announced(start_tls, secure, binlog, version):
    daemon = start_tls("-b", binlog, "-f0", "-z", "4M")
    client = secure(daemon, newest=version)
    jobs = put_all(client, [*distinct_bodies(600, 100), *distinct_bodies(3, 3_000_000), b""])
    assert_holds(client, jobs)
    assert_holds(daemon.connect(), jobs)
    client.write(b"use last\r\nquit\r\n")
    assert client.read_to_end() == b"USING last\r\n"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_older_versions_are_refused(start_tls, secure):
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        secure(start_tls(), newest=ssl.TLSVersion.TLSv1_1)


@pytest.mark.parametrize("ending", ["close", "reset"])
def test_a_worker_waits_and_its_job_comes_back_when_it_goes(start_tls, secure, ending):
    daemon = start_tls()
    producer = daemon.connect()
    at_rest = producer.stats()["current-memory"]
    worker = secure(daemon)
    worker.write(b"reserve\r\nreserve\r\n")
    producer.wait_for("stats", "current-waiting", 1)
    job = producer.put(b"work")
    assert worker.read_job() == (job, b"work")
    assert_idle(daemon)
    getattr(worker, ending)()
    producer.wait_for(f"stats-job {job}", "state", "ready")
    producer.expect(f"delete {job}", "DELETED")
    producer.wait_for("stats", "current-memory", at_rest)


@pytest.mark.parametrize("name, cause", [
    (None, "did not return a certificate"),
    ("expired_client", "verify failed"),
    ("foreign_client", "verify failed"),
])
def test_only_a_good_client_certificate_gets_in(start_tls, secure, certificates, name, cause):
    daemon = start_tls("--tls-client-ca", certificates.ca)
    assert not secure(daemon, name and getattr(certificates, name)).is_served()
    daemon.wait_for_log(f"handshake with 127.0.0.1.*{cause}")
    stats = secure(daemon, certificates.client).stats()
    assert (stats["total-refused-connections"], stats["total-connections"]) == (1, 1)


def test_an_intermediate_authority_lets_in_its_own_clients_only(start_tls, secure, certificates):
    daemon = start_tls("--tls-client-ca", certificates.branch_ca)
    assert secure(daemon, certificates.branch_client).is_served()
    assert not secure(daemon, certificates.client).is_served()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("system, refused, taken", [("TLSv1.3", "TLSv1_2", "TLSv1_3"),
                                                    ("TLSv1", "TLSv1_1", "TLSv1_2")])
def test_the_systems_minimum_version_counts_if_it_is_stricter(start, certificates, secure, tmp_path,
                                                              system, refused, taken):
    policy = tmp_path / "openssl.cnf"
    policy.write_text("openssl_conf = start\n[start]\nssl_conf = ssl\n[ssl]\nsystem_default = all\n"
                      f"[all]\nMinProtocol = {system}\nCipherString = DEFAULT@SECLEVEL=0\n")
    daemon = Ports(start, certificates, "tls", wrapper=["env", f"OPENSSL_CONF={policy}"]).daemon
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        secure(daemon, newest=ssl.TLSVersion[refused])
    assert secure(daemon, newest=ssl.TLSVersion[taken]).is_served()


def read_to_notice(client):
    """Raises an error if the connection ends without close_notify."""
    return b"".join(iter(lambda: client.socket.recv(65536), b""))


@pytest.mark.parametrize("kind, sent, last", [
    ("tls", b"GET / HTTP/1.1\r\n", b""),
    ("tls", b"reserve\r\n", b"TIMED_OUT\r\n"),
    ("https", b"GET /metrics HTTP/1.0\r\n\r\n", b"\n"),
    ("https", b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", b"ok\n"),
    ("https", b"POST /api/v1/tubes/t/jobs HTTP/1.0\r\nContent-Length: 4000000\r\n\r\n" +
     bytes(4_000_000), b'bytes"}}'),
    ("https", b"GET /", b""),
], ids=["wrong-protocol", "half-close", "http-1.0", "connection-close", "refusal", "given-up"])
def test_every_kind_of_close_is_announced(start, certificates, kind, sent, last):
    ports = Ports(start, certificates, kind)
    ports.tls.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    client = ports.connect()
    client.write(sent)
    # Of TCP alone: the method of the TLS socket would also stop decrypting.
    socket.socket.shutdown(client.socket, socket.SHUT_WR)
    assert read_to_notice(client).rstrip().endswith(last.rstrip())


@pytest.mark.parametrize("kind", ["tls", "https"])
def test_a_stop_is_announced(start, certificates, kind):
    ports = Ports(start, certificates, kind)
    ports.tls.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    client = ports.connect()
    client.write(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n" if ports.is_http else
                 b"use a\r\n")
    assert client.socket.recv(4096)
    ports.daemon.stop()
    assert read_to_notice(client) == b""


def test_a_handshake_has_a_deadline_and_counts_as_a_connection(start_tls):
    daemon = start_tls("--max-connections", 2)
    client = daemon.connect()
    at_rest = client.stats()["current-memory"]
    silent = daemon.connect(daemon.tls_address)
    wait_until(lambda: client.stats()["current-memory"] > at_rest, "the handshake to begin")
    assert not daemon.connect().is_served()
    assert silent.read_to_end() == b""
    daemon.wait_for_log("handshake.*timed out")
    assert daemon.connect().is_served()


def test_plain_text_on_the_tls_port_runs_no_command(start_tls):
    daemon = start_tls()
    assert not daemon.connect(daemon.tls_address).is_served()
    assert daemon.connect().stats()["cmd-list-tube-used"] == 0


def test_a_stop_ends_tls_connections_in_good_order(start_tls, secure):
    daemon = start_tls()
    worker = secure(daemon)
    worker.send("reserve")
    daemon.connect(daemon.tls_address)
    daemon.connect().wait_for("stats", "current-waiting", 1)
    daemon.stop()
    assert worker.read_to_end() == b""


def test_unusable_files_stop_the_start_and_are_named(certificates):
    good, other = certificates.server, certificates.foreign
    for flags, named in [
        ([], "TLS needs --tls-cert"),
        (["--tls-cert", good.cert], "TLS needs --tls-key"),
        (["--tls-cert", "none.pem", "--tls-key", good.key], "none.pem: No such file"),
        (["--tls-cert", good.key, "--tls-key", good.key], "--tls-cert"),
        (["--tls-cert", good.cert, "--tls-key", other.key], str(other.key)),
        ([*identity_flags(good), "--tls-client-ca", good.key], "--tls-client-ca"),
    ]:
        for task in ([], ["--check-config"]):
            assert named in refused_start("--listen", "tls:127.0.0.1:0", *flags, *task)


def test_sighup_takes_new_certificates_unless_they_are_bad(start_tls, secure, certificates,
                                                           tmp_path):
    in_use = type(certificates.server)(tmp_path / "cert.pem", tmp_path / "key.pem")

    def install(cert, key):
        shutil.copy(cert, in_use.cert)
        shutil.copy(key, in_use.key)

    install(*certificates.server)
    daemon = start_tls(identity=in_use)
    early = secure(daemon)
    for files, cause in [((certificates.foreign.cert, certificates.server.key), "--tls-key"),
                         (certificates.expired, "expired")]:
        install(*files)
        daemon.signal(signal.SIGHUP)
        daemon.wait_for_log(f"nothing was reloaded.*{cause}")
        assert secure(daemon).is_served()

    install(*certificates.foreign)
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log("reloaded the certificates")
    assert secure(daemon, ca=certificates.foreign_ca).is_served()
    assert early.is_served()


def test_the_command_works_a_job_over_tls(start_tls, command, certificates):
    daemon = start_tls("--tls-client-ca", certificates.ca)
    haricot = command("tls:localhost:%d" % daemon.tls_address[1], HARICOT_TLS_CA=certificates.ca,
                      HARICOT_TLS_CERT=certificates.client.cert,
                      HARICOT_TLS_KEY=certificates.client.key)
    assert haricot("put", "mail", "hello") == "1\n"
    haricot("work", "mail", "--stop-when-empty", "--", "grep", "-q", "hello")
    daemon.connect().expect("peek 1", "NOT_FOUND")


@pytest.mark.parametrize("name, cause", [("expired", "expired"), ("foreign", "trusted CA"),
                                         ("wrong_name", "not for localhost")])
def test_the_command_refuses_a_bad_server(start_tls, command, certificates, name, cause):
    daemon = start_tls(identity=getattr(certificates, name))
    haricot = command("tls:localhost:%d" % daemon.tls_address[1], HARICOT_TLS_CA=certificates.ca)
    assert cause in haricot.error(3, "put", "mail", "secret")
    assert daemon.connect().stats()["total-jobs"] == 0
    assert ("has expired" in daemon.log) == (name == "expired")
