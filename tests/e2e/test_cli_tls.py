"""The client's TLS: whom it trusts, which versions it takes, and how it ends a connection."""

import queue
import ssl
import subprocess

import pytest

from harness.certificates import LOOPBACK_NAMES
from harness.handover import hand_over
from harness.stand_ins import StandIn, greet, linger, tls_front
from harness.waiting import PATIENCE

VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]
SYSTEM_MINIMUM = """openssl_conf = init
[init]
ssl_conf = ssl
[ssl]
system_default = defaults
[defaults]
CipherString = DEFAULT@SECLEVEL=0
MinProtocol = {}
"""


def issue(folder, name, issuer, *extensions):
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-out", cert,
                    "-keyout", key, "-CA", issuer, "-CAkey", issuer.with_suffix(".key"),
                    *(word for each in extensions for word in ("-addext", each))],
                   check=True, capture_output=True)
    return cert


def test_an_intermediate_ca_can_be_the_authority(command, daemon, certificates, cleanup, tmp_path):
    ours, other = (issue(tmp_path, name, certificates.ca, "keyUsage=keyCertSign")
                   for name in ("ours", "other"))
    leaf = issue(tmp_path, "leaf", ours, "basicConstraints=CA:FALSE",
                 f"subjectAltName={LOOPBACK_NAMES}")
    leaf.write_text(leaf.read_text() + ours.read_text())
    front = StandIn(tls_front(daemon, (leaf, leaf.with_suffix(".key"))), cleanup)
    haricot = command(f"tls:127.0.0.1:{front.port}")
    assert "not signed by a trusted CA" in haricot.error(3, "put", "a", "x", "--tls-ca", other)
    assert haricot("put", "a", "x", "--tls-ca", ours) == "1\n"
    assert haricot("put", "a", "x", "--tls-ca", certificates.ca) == "2\n"


@pytest.fixture
def serve_tls(command, certificates, cleanup):
    """Gives a `haricot` for a server that runs `serve`, and a function that waits for its result,
    or for the name of its TLS error."""
    def make(serve, version=ssl.TLSVersion.TLSv1_3, **variables):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_ciphers("DEFAULT@SECLEVEL=0")
        context.load_cert_chain(*certificates.server)
        context.minimum_version = context.maximum_version = version
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        results = queue.Queue()

        def run(peer):
            try:
                with context.wrap_socket(peer.dup(), server_side=True,
                                         suppress_ragged_eofs=False) as secure:
                    greet(secure)
                    results.put(serve(secure))
            except ssl.SSLError as error:
                results.put(error.reason)
            linger(peer)

        haricot = command(f"tls:127.0.0.1:{StandIn(run, cleanup).port}",
                          HARICOT_TLS_CA=certificates.ca, **variables)
        return haricot, lambda: results.get(timeout=PATIENCE)

    return make


def drain_and_wait(secure):
    secure.recv(100)
    secure.sendall(b"DRAINING\r\n")
    return secure.recv(100)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1_1 is deprecated")
@pytest.mark.parametrize("minimum, offered, complaint", [
    ("TLSv1.3", ssl.TLSVersion.TLSv1_2, "does not offer TLS 1.3, which this system's"),
    ("TLSv1", ssl.TLSVersion.TLSv1_1, "does not offer TLS 1.2 or later")])
def test_the_stricter_minimum_version_holds(serve_tls, tmp_path, minimum, offered, complaint):
    config = tmp_path / "openssl.cnf"
    config.write_text(SYSTEM_MINIMUM.format(minimum))
    haricot, _ = serve_tls(drain_and_wait, offered, OPENSSL_CONF=config)
    assert complaint in haricot.error(3, "drain", "on")
    haricot, _ = serve_tls(drain_and_wait, OPENSSL_CONF=config)
    haricot("drain", "on")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_close_sends_close_notify(serve_tls, version):
    haricot, result = serve_tls(drain_and_wait, version)
    haricot("drain", "on")
    assert result() == b""


@pytest.mark.parametrize("version", VERSIONS)
def test_the_servers_close_notify_is_answered_and_ends_the_wait(serve_tls, version):
    def hang_up(secure):
        secure.recv(100)
        secure.unwrap()
        return "answered"

    haricot, result = serve_tls(hang_up, version)
    assert "the server closed it" in haricot.error(3, "drain", "on", "--server-timeout", 10)
    assert result() == "answered"


def test_a_producer_goes_on_after_a_handover_has_closed_its_connection(start, command,
                                                                       certificates):
    daemon = start("--listen", "tls:127.0.0.1:0", "--tls-cert", certificates.server.cert,
                   "--tls-key", certificates.server.key)
    haricot = command(f"tls:127.0.0.1:{daemon.tls_address[1]}", HARICOT_TLS_CA=certificates.ca)
    producer = haricot.start("put", "mail", "--lines")
    producer.feed(b"before\n")
    producer.wait_for_log("1\n")
    hand_over(daemon)
    producer.feed(b"after\n")
    assert (producer.wait_for_exit(), producer.log) == (0, "1\n2\n")


def test_the_server_is_told_why_its_certificate_is_refused(serve_tls, certificates):
    haricot, result = serve_tls(drain_and_wait)
    haricot.error(3, "status", "--tls-ca", certificates.foreign_ca)
    assert result() == "TLSV1_ALERT_UNKNOWN_CA"
