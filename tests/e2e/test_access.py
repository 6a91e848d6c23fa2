"""Who gets in: --listen, --socket-mode and --allow."""

import re
import stat

import pytest

from harness.daemon import refused_start
from harness.programs import RELEASE

# A network of the daemon's own, in which listening on every address reaches nobody.
ALONE = ["unshare", "-rn"]


def test_listen_replaces_the_address_and_the_port(start, tmp_path):
    path = tmp_path / "h.sock"
    daemon = start("--listen", "[::1]:0", "--listen", f"unix:{path}", "--listen", "127.0.0.2:0",
                   "--socket-mode", "660")
    assert daemon.address[0] == "::1" and "127.0.0.1" not in daemon.log
    port = int(re.search(r"127\.0\.0\.2:(\d+)", daemon.log)[1])
    addresses = [daemon.address, str(path), ("127.0.0.2", port)]
    assert [daemon.connect(address).put() for address in addresses] == [1, 2, 3]
    assert stat.S_IMODE(path.stat().st_mode) == 0o660
    daemon.stop()
    assert not path.exists()


@pytest.mark.parametrize("flag, value", [
    ("--listen", "127.0.0.1"), ("--listen", "::1:0"), ("--listen", ":0"),
    ("--listen", "127.0.0.1:65536"), ("--listen", "tcp://127.0.0.1:0"), ("--socket-mode", "680"),
    ("--allow", "127.0.0/8"), ("--allow", "::1/129"), ("--allow", "127.0.0.1/"),
    ("--allow", "localhost"), ("--max-connections", "0"),
])
def test_a_bad_value_is_named(flag, value):
    assert f"{flag}: '{value}'" in refused_start(flag, value)


@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"], ids=["ipv4", "mapped"])
@pytest.mark.parametrize("network", ["127.0.1.4/30", "127.0.1.6/30", "::ffff:127.0.1.4/126"])
def test_allow_takes_a_network_to_its_edges(start, host, network):
    daemon = start("-l", host, "--allow", network, "--allow", "127.0.2.2")
    sources = ["127.0.1.3", "127.0.1.4", "127.0.1.7", "127.0.1.8", "127.0.2.2", "127.0.2.3"]
    served = [source for source in sources
              if daemon.connect(("127.0.0.1", daemon.port), source=source).is_served()]
    assert served == ["127.0.1.4", "127.0.1.7", "127.0.2.2"]


@pytest.mark.parametrize("network, served", [("::1", True), ("::/127", True), ("::2/127", False),
                                             ("0.0.0.0/0", False)])
def test_allow_with_ipv6(start, network, served):
    assert start("-l", "::1", "--allow", network).connect().is_served() == served


def test_a_stranger_is_closed_unread_and_a_unix_client_is_none(start, tmp_path):
    daemon = start("--listen", "127.0.0.1:0", "--listen", f"unix:{tmp_path}/h.sock",
                   "--allow", "127.0.0.2")
    assert not any(daemon.connect().is_served() for _ in range(10))
    stats = daemon.connect(f"{tmp_path}/h.sock").stats()
    assert (stats["total-refused-connections"], stats["total-connections"]) == (10, 1)
    assert stats["cmd-list-tube-used"] == 0
    daemon.wait_for_log("--allow")
    assert daemon.log.count("--allow") == 1


@pytest.mark.parametrize("flags, warnings", [
    ("--listen 0.0.0.0:1 --listen 0.0.0.0:2", 1),
    ("--listen 0.0.0.0:1 --allow 10.0.0.0/8", 0),
    ("--listen tls:0.0.0.0:1", 1),
    ("--listen tls:0.0.0.0:1 --tls-client-ca {ca}", 0),
    ("--listen tls:0.0.0.0:1 --listen 0.0.0.0:2 --tls-client-ca {ca}", 1),
])
def test_listening_for_anyone_is_warned_of_once(start, certificates, flags, warnings):
    cert, key = certificates.server
    daemon = start(*flags.format(ca=certificates.ca).split(), "--tls-cert", cert,
                   "--tls-key", key, program=RELEASE, wrapper=ALONE)
    assert daemon.log.count("anyone who can reach") == warnings
