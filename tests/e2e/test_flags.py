"""The command line, and the errors that stop a start."""

import os
import pwd
import re
import socket
from pathlib import Path

import pytest

from harness.daemon import refused_start, run_to_exit
from harness.programs import RELEASE
from harness.waiting import wait_until


@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help_names_every_flag_and_the_default_address(flag):
    result = run_to_exit(flag)
    assert result.returncode == 0
    for text in ("--address", "--port", "--binlog", "--sync-interval", "--no-sync",
                 "--segment-size", "--max-job-size", "--user", "--verbose", "--version", "--tube",
                 "0.0.0.0", "11300", "Examples"):
        assert text in result.stdout


@pytest.mark.parametrize("flag", ["-v", "--version"])
def test_version_names_the_release_that_stats_reports(client, flag):
    release = client.stats()["version"].partition("+haricot.")[2]
    result = run_to_exit(flag)
    assert result.returncode == 0
    assert release and release in result.stdout


def test_default_sizes_are_those_of_beanstalkd(client):
    stats = client.stats()
    assert (stats["max-job-size"], stats["binlog-max-size"]) == (65535, 10 * 1024 * 1024)


@pytest.mark.parametrize("flags", [
    "-z 10", "-z10", "--max-job-size 10", "--max-job-size=10", "-z 99 -z 10", "-c -n -z 10",
    "-VV -z10", "-Fz10",
])
def test_ways_to_write_a_flag(start, flags):
    client = start(*flags.split()).connect()
    assert client.put(b"x" * 10) == 1
    client.expect("put 0 0 60 11", "JOB_TOO_BIG", b"x" * 11)


@pytest.mark.parametrize("flags", [
    ["-z 524280"], ["-z   524280"], ["-z +524280"], ["-z", " 524280"], ["-Vz 524280"],
    ["--max-job-size 524280"],
])
def test_a_flag_and_its_value_as_one_argument(start, flags):
    assert start(*flags).connect().stats()["max-job-size"] == 524280


def test_every_flag_of_beanstalkd_as_one_argument_with_its_value(start, tmp_path):
    folder = tmp_path / "my jobs"
    folder.mkdir()
    daemon = start("-l 127.0.0.2", "-p 0", f"-b {folder}", "-f 70", "-s 8192",
                   f"-u {pwd.getpwuid(os.getuid()).pw_name}")
    assert daemon.address[0] == "127.0.0.2"
    assert daemon.connect().stats()["binlog-max-size"] == 8192
    assert f"binlog in {folder}:" in daemon.log and "70 ms" in daemon.log


def test_a_joined_value_keeps_its_spaces(start, tmp_path):
    folder = tmp_path / "my jobs"
    folder.mkdir()
    assert f"binlog in {folder}:" in start(f"-b{folder}").log


def test_two_flags_as_one_argument_are_refused():
    assert "'10 -s 8192'" in refused_start("-z 10 -s 8192")


def test_the_port_may_be_the_name_of_a_service(start):
    # On an address of its own, a fixed port is free whatever else is being tested.
    address = f"127.77.{os.getpid() >> 8 & 255}.{os.getpid() & 255}"
    assert start("-l", address, "-p", "venus").port == socket.getservbyname("venus", "tcp")


def test_sizes_may_be_written_as_for_kubernetes(start):
    stats = start("--max-memory", "512Mi", "-z", "2Ki").connect().stats()
    assert (stats["max-memory"], stats["max-job-size"]) == (512 << 20, 2048)


def test_long_names(start, binlog):
    daemon = start("--address", "::1", "--port", 0, "--binlog", binlog, "--no-sync",
                   "--sync-interval", 20, "--segment-size", 2_097_152, "--verbose")
    assert daemon.address[0] == "::1"
    assert daemon.connect().stats()["binlog-max-size"] == 2_097_152
    files = {"lock", "haricot.mark", "haricot.00000001"}
    wait_until(lambda: files <= set(os.listdir(binlog)), "the first segment")


def test_job_size_goes_up_to_a_gibibyte(start):
    assert start("-z", 2**30).connect().stats()["max-job-size"] == 2**30


def test_a_larger_job_size_is_cut_with_a_warning_as_by_beanstalkd(start):
    daemon = start("-z", 2**30 + 1)
    assert daemon.connect().stats()["max-job-size"] == 2**30
    assert "--max-job-size" in daemon.log


@pytest.mark.parametrize("flags, culprit", [
    ("--frobnicate", "--frobnicate"),
    ("-x", "-x"),
    ("stray", "stray"),
    ("-p 65536", "65536"),
    ("-p eleven", "eleven"),
    ("-z -1", "-1"),
    ("-f soon", "soon"),
    ("-s big", "big"),
    ("-b", "-b"),
    ("-u no-such-user", "no-such-user"),
])
def test_a_bad_flag_stops_the_start_and_is_named(flags, culprit):
    assert culprit in refused_start(*flags.split())


def test_a_port_in_use_stops_the_start(daemon):
    message = refused_start("-p", daemon.port)
    assert str(daemon.port) in message and "in use" in message
    assert re.search(r"-p\b|--port", message), "it should say what to do"


def test_an_unusable_binlog_folder_stops_the_start(tmp_path):
    # Permissions would not stop root.
    (tmp_path / "file").touch()
    folder = tmp_path / "file" / "binlog"
    message = refused_start("-b", folder)
    assert str(folder) in message and "Not a directory" in message


def test_a_binlog_folder_serves_one_daemon_at_a_time(start, binlog):
    first = start("-b", binlog)
    job = first.connect().put(b"mine")
    assert str(binlog) in refused_start("-b", binlog)
    assert first.crash_and_restart().reserve() == (job, b"mine")


def user_ids(daemon, kind="Uid"):
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return set(map(int, re.search(rf"{kind}:(.*)", status)[1].split()))


def test_naming_the_current_user_does_nothing(start):
    assert user_ids(start("-u", pwd.getpwuid(os.getuid()).pw_name)) == {os.getuid()}


def test_only_root_can_become_another_user(start, binlog):
    if os.getuid() == 0:
        # LeakSanitizer cannot inspect a process that has changed its user.
        daemon = start("--user", "nobody", program=RELEASE)
        nobody = pwd.getpwnam("nobody")
        assert user_ids(daemon) == {nobody.pw_uid}
        assert user_ids(daemon, "Gid") == user_ids(daemon, "Groups") == {nobody.pw_gid}
        assert daemon.connect().put() == 1
        assert "Permission denied" in refused_start("-u", "nobody", "-b", binlog, program=RELEASE)
    else:
        assert "root" in refused_start("--user", "root")
