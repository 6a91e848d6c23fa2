"""The C++ library: its calls against real servers, and its example on an installed copy."""

import itertools
import os
import re
import subprocess

import pytest

from harness.before_schedules import before_schedules
from harness.command import address_of
from harness.log_folder import flip, locate, segments
from harness.php import EXAMPLES
from harness.programs import COMMAND_RELEASE, LIBRARY_PROBE, ROOT
from harness.ruled_server import RuledServer
from harness.stand_ins import StandIn, linger, relay
from harness.waiting import PATIENCE

PROBES = [probe for source in sorted((ROOT / "tests/client").glob("*_probe.cpp"))
          for probe in re.findall(r"^TEST\((\w+), (\w+)\)", source.read_text(), re.MULTILINE)]
SERVERS = {"Either": ["daemon", "beanstalkd"], "Haricot": ["daemon"], "Beanstalkd": ["beanstalkd"],
           "TwoNodes": ["two_nodes"], "FirstBodyDamaged": ["first_body_damaged"],
           "EndlessCount": ["endless_count"], "ShopOperator": ["shop_operator"],
           "ShopProducer": ["shop_producer"], "DemotedToShop": ["demoted_to_shop"],
           "BeforeSchedules": ["older_haricot", "beanstalkd"],
           "FirstNodeDrops": ["first_node_drops"]}


@pytest.fixture
def ruled(start, tmp_path, cleanup):
    """Its job 1 is buried in `bank`."""
    server = RuledServer(start, tmp_path, cleanup)
    server.admin.put_with(b"", "tube=bank state=buried")
    return server


@pytest.fixture
def shop_operator(ruled):
    return ruled.port("operate")


@pytest.fixture
def shop_producer(ruled):
    return ruled.port("put")


@pytest.fixture
def demoted_to_shop(ruled, cleanup):
    """The first connection may do everything, and later ones only on shop-*."""
    rules = itertools.chain(["admin"], itertools.repeat("operate"))
    return StandIn(lambda peer: relay(peer, ruled.port(next(rules))), cleanup)


@pytest.fixture
def two_nodes(daemon, cleanup):
    first = StandIn(lambda peer: relay(peer, daemon, cuts=lambda reply: b"fatal" in reply), cleanup)
    return f"{address_of(first)}+{address_of(daemon)}"


@pytest.fixture
def first_node_drops(daemon, cleanup):
    """Two nodes. The first hangs up in place of a reply that says that something was changed."""
    changed = re.compile(rb"^(INSERTED|DELETED|PAUSED|change:)", re.MULTILINE)
    first = StandIn(lambda peer: relay(peer, daemon, cuts=changed.search), cleanup)
    return f"{address_of(first)}+{address_of(daemon)}"


@pytest.fixture
def older_haricot(daemon, cleanup):
    return before_schedules(daemon, cleanup)


@pytest.fixture
def endless_count(daemon, cleanup):
    """A server that answers all but `count-jobs`."""
    def serve(peer):
        relay(peer, daemon, cuts=lambda reply: b"groups:" in reply)
        linger(peer)

    return StandIn(serve, cleanup)


@pytest.fixture
def first_body_damaged(start, binlog):
    daemon = start("-b", binlog, "--max-disk", "1G")
    daemon.connect().put(b"a body that is about to be damaged")
    daemon.stop()
    flip(*locate(segments(binlog), b"to be damaged"))
    daemon.start()
    return daemon


def run(*words, **keywords):
    result = subprocess.run([*map(str, words)], capture_output=True, text=True, errors="replace",
                            timeout=10 * PATIENCE, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("probe, kind", [(f"{suite}.{name}", kind)
                                         for suite, name in PROBES for kind in SERVERS[suite]])
def test_calls(request, probe, kind):
    server = request.getfixturevalue(kind)
    if kind == "beanstalkd":
        server.connect()
    report = run(LIBRARY_PROBE, f"--gtest_filter={probe}",
                 env={**os.environ, "HARICOT_SERVER": address_of(server)})
    assert "[  PASSED  ] 1 test." in report


def test_the_example_builds_against_an_installed_copy(daemon, client, tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    run("cmake", "--install", COMMAND_RELEASE.parent, "--component", "library", "--prefix", prefix)
    run("cmake", "-G", "Ninja", "-S", EXAMPLES / "library", "-B", build,
        f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror")
    run("cmake", "--build", build)

    assert run(build / "mailer", address_of(daemon)) == "sent to ada@example.com\n"
    assert client.job("peek-error 2").body == b"not an address"
    assert client.stats_job(2)["delay"] == 30
    assert (EXAMPLES / "library/mailer.cpp").read_text() in (ROOT / "docs/library.md").read_text()

    headers = list(prefix.glob("include/haricot/*"))
    included = re.findall(r"#include (\S+)", "".join(path.read_text() for path in headers))
    assert len(headers) == 4
    assert [name for name in included if not re.fullmatch(r'<\w+>|"haricot/\w+.hpp"', name)] == []
