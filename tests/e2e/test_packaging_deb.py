"""The .deb: lintian's verdict, and dpkg taking it through its life in a scratch root.

That root has no systemd; packaging/trial/ covers starting and stopping.
"""

import fcntl
import os
import subprocess

import pytest

from harness.programs import RELEASE, ROOT
from harness.waiting import PATIENCE

CONFIG = "etc/haricot/haricot.toml"
ENABLED = "etc/systemd/system/multi-user.target.wants/haricot.service"

# Runs a command while the port has a listener, on the address given before it.
_OCCUPY = """
import socket, subprocess, sys
family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
with socket.create_server((sys.argv[1], 11300), family=family):
    sys.exit(subprocess.call(sys.argv[2:]))
"""


def run(*command):
    result = subprocess.run([*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, timeout=10 * PATIENCE,
                            env={**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    """Built once, by whichever of pytest's processes needs it first."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    with open(folder / "deb.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(folder.glob("*.deb")):
            run(ROOT / "packaging/deb/build.sh", RELEASE.parent, folder)
    return next(folder.glob("*.deb"))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root/var/lib/dpkg").mkdir(parents=True)
    return tmp_path / "root"


def dpkg(root, *arguments, listener=None):
    """Runs in a network namespace, so that the state of port 11300 is the test's to choose."""
    wrapper = ["/usr/bin/python3", "-c", _OCCUPY, listener] if listener else []
    return run("unshare", "-rn", *wrapper, "dpkg", f"--root={root}", f"--log={root}.log",
               "--force-script-chrootless", "--force-depends", "--force-unsafe-io", *arguments)


def test_lintian_has_no_error_and_no_warning(deb):
    run("lintian", "--fail-on", "error,warning", deb)


def test_the_libraries_of_both_programs_are_dependencies(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    for library in ("libisal", "libspdlog", "libsystemd", "libssl", "libboost-json",
                    "libtomlplusplus", "libjemalloc", "libnghttp2", "libcctz", "tzdata"):
        assert library in depends


def test_the_libraries_that_are_compiled_in_have_their_notices(deb, tmp_path):
    run("dpkg-deb", "--extract", deb, tmp_path)
    for package in ("libcli11-dev", "libfmt-dev", "libjs-chart.js", "libspdlog-dev",
                    "libtomlplusplus-dev", "libprotozero-dev"):
        assert "Copyright" in (tmp_path / "usr/share/doc/haricot/notices" / package).read_text()


def test_installing_makes_the_users_and_enables_only_the_service(deb, root):
    dpkg(root, "--install", deb)
    users = [line.split(":")[0] for line in (root / "etc/passwd").read_text().splitlines()]
    assert users == ["haricot", "haricot-worker"]
    assert list(root.glob("etc/systemd/system/*/*")) == [root / ENABLED]


@pytest.mark.parametrize("listener", ["0.0.0.0", "::"])
def test_the_service_stays_off_if_the_port_is_taken(deb, root, listener):
    assert "port 11300 is taken" in dpkg(root, "--install", deb, listener=listener)
    assert not (root / ENABLED).is_symlink()


def test_the_service_stays_off_beside_beanstalkd_also_after_an_upgrade(deb, root):
    (root / "usr/bin").mkdir(parents=True)
    (root / "usr/bin/beanstalkd").touch()
    assert "beanstalkd is installed" in dpkg(root, "--install", deb)
    (root / "usr/bin/beanstalkd").unlink()
    dpkg(root, "--install", deb)
    assert not (root / ENABLED).is_symlink()


def test_jobs_outlive_the_package_and_the_configuration_all_but_a_purge(deb, root, start):
    dpkg(root, "--install", deb)
    edited = (root / CONFIG).read_text() + "max-job-size = 12345\n"
    (root / CONFIG).write_text(edited)
    binlog = root / "var/lib/haricot"
    binlog.mkdir()
    daemon = start("--config", root / CONFIG, "-b", binlog, program=root / "usr/bin/haricotd")
    daemon.connect().put(b"kept")
    daemon.stop()

    for step in (["--install", deb], ["--remove", "haricot"], ["--install", deb]):
        dpkg(root, *step)
        assert (root / CONFIG).read_text() == edited
    assert (root / ENABLED).is_symlink()

    assert "Keeping /var/lib/haricot" in dpkg(root, "--purge", "haricot")
    assert not list(root.glob("etc/**/haricot*"))
    dpkg(root, "--install", deb)
    daemon.start()
    assert daemon.connect().reserve().body == b"kept"
