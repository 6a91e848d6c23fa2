"""The fixtures. Whatever one starts, it also ends."""

import contextlib
import itertools
import resource
import subprocess

import pytest

pytest.register_assert_rewrite("harness")

from harness.beanstalkd import Beanstalkd  # noqa: E402
from harness.browser import Browser  # noqa: E402
from harness.certificates import Certificates  # noqa: E402
from harness.cluster import Cluster  # noqa: E402
from harness.command import Command  # noqa: E402
from harness.daemon import Daemon  # noqa: E402
from harness.etcd import Etcd  # noqa: E402
from harness.faulty_proxy import FaultyProxy  # noqa: E402
from harness.web import HTTP, Web  # noqa: E402

BINLOG_MODES = {"never-sync": ["-F"], "timed-sync": [], "always-sync": ["-f", "0"]}


def pytest_configure():
    # Some tests hold thousands of connections. The daemons inherit the limit.
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, cleanup):
    """Starts a haricotd with the given flags. The keywords are those of Daemon."""
    numbers = itertools.count(1)

    def start_daemon(*flags, **keywords):
        daemon = Daemon(tmp_path / f"haricotd-{next(numbers)}.log", flags, **keywords)
        cleanup.callback(daemon.close)
        daemon.start()
        return daemon

    return start_daemon


@pytest.fixture
def daemon(start):
    """A daemon without a binlog."""
    return start()


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture
def binlog(tmp_path):
    """An empty folder for -b."""
    folder = tmp_path / "binlog"
    folder.mkdir()
    return folder


@pytest.fixture(params=BINLOG_MODES)
def binlog_flags(request, binlog):
    """The flags for a binlog. The test runs once in each mode."""
    return ["-b", binlog, *BINLOG_MODES[request.param]]


@pytest.fixture
def durable(start, binlog_flags):
    """A daemon with a binlog, in each mode."""
    return start(*binlog_flags)


@pytest.fixture
def beanstalkd(tmp_path, cleanup):
    server = Beanstalkd(tmp_path / "b.sock")
    cleanup.callback(server.close)
    return server


@pytest.fixture
def command(tmp_path, cleanup):
    """Makes a `haricot` command for the given servers."""
    return lambda *servers, **keywords: Command(servers, tmp_path, cleanup, **keywords)


@pytest.fixture
def haricot(command, daemon):
    return command(daemon)


@pytest.fixture(params=["daemon", "beanstalkd"])
def either(request):
    """The test runs against haricotd, and again against beanstalkd."""
    server = request.getfixturevalue(request.param)
    server.connect().close()
    return server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def spawn(cleanup):
    """Like subprocess.Popen, for a program that may still run when the test ends."""
    def spawn_process(command, **keywords):
        process = cleanup.enter_context(subprocess.Popen(command, **keywords))
        cleanup.callback(process.kill)
        return process

    return spawn_process


@pytest.fixture
def start_web(start):
    """Starts a haricotd with --http, and returns a client for that."""
    return lambda *flags, **keywords: Web(start(*HTTP, *flags, **keywords))


@pytest.fixture
def web(start_web):
    return start_web()


@pytest.fixture
def start_proxy(cleanup):
    """Puts a proxy that can spoil answers in front of a Web's port."""
    return lambda web: cleanup.enter_context(FaultyProxy(web.port))


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    """A page that throws, or breaks its Content-Security-Policy, fails the test."""
    yield chromium
    faults = [line for line in chromium.console()
              if "Failed to load resource" not in line and "[DOM]" not in line]
    chromium.reset()
    assert faults == []


@pytest.fixture(scope="session")
def etcd(tmp_path_factory):
    """One member that many tests share, so none may harm it."""
    with contextlib.ExitStack() as stack:
        yield Etcd(tmp_path_factory.mktemp("etcd"), stack).start()


@pytest.fixture
def own_etcd(tmp_path, cleanup):
    """Makes one etcd for this test alone, not yet started. The keywords are those of Etcd."""
    return lambda **keywords: Etcd(tmp_path, cleanup, **keywords)


@pytest.fixture
def start_cluster(request, tmp_path, cleanup):
    """Starts `size` nodes with the given flags, and waits for their leader. They use the shared
    etcd unless they are given another."""
    def start_nodes(*flags, size=3, etcd=None, **keywords):
        cluster = Cluster(tmp_path, cleanup, etcd or request.getfixturevalue("etcd"), flags)
        for _ in range(size):
            cluster.add(**keywords)
        if size:
            cluster.leader()
        return cluster

    return start_nodes


@pytest.fixture
def cluster(start_cluster):
    """Three nodes."""
    return start_cluster()
