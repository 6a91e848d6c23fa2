"""What `cmake --install` lays down: units, configuration, manual pages and completion.

packaging/trial/ tries the units under a real systemd.
"""

import os
import re
import shutil
import subprocess

import pytest

from harness.programs import RELEASE
from harness.waiting import PATIENCE

UNITS = ["haricot.service", "haricot.socket", "haricot-worker@emails.service"]
# Flags that do something else than serve, that listen says better, or that systemd replaces.
NOT_IN_CONFIG = {"help", "version", "config", "check-config", "check", "salvage", "address", "port",
                 "user"}


def run(*command, **variables):
    """Returns all that a command prints, which must succeed."""
    result = subprocess.run([*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, timeout=PATIENCE, env={**os.environ, **variables})
    assert result.returncode == 0, result.stdout
    return result.stdout


def install(prefix, **variables):
    run("cmake", "--install", RELEASE.parent, "--prefix", prefix, "--component", "Unspecified",
        **variables)


@pytest.fixture
def prefix(tmp_path):
    install(tmp_path / "prefix")
    return tmp_path / "prefix"


def long_flags(*command):
    options = run(*command, "--help").partition("\nExamples:")[0]
    flags = set(re.findall(r"^  (?:-\w,)*(--[\w-]+)", options, re.MULTILINE))
    assert "--help" in flags
    return flags


def subcommands(*command):
    listing = run(*command, "--help").partition("Subcommands:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert "show" in names
    return names


# Units

def add_drop_in(prefix, name):
    folder = prefix / "lib/systemd/system/haricot.service.d"
    folder.mkdir()
    shutil.copy(prefix / f"share/haricot/{name}.conf", folder)


def analyze(prefix, *arguments):
    # The last colon keeps the system's own units, which these depend on.
    return run("systemd-analyze", *arguments, SYSTEMD_UNIT_PATH=f"{prefix}/lib/systemd/system:",
               MANPATH=f"{prefix}/share/man")


@pytest.mark.parametrize("drop_in", [None, "beanstalkd-debian", "beanstalkd-rpm"])
def test_systemd_finds_no_fault_in_the_units(prefix, drop_in):
    if drop_in:
        add_drop_in(prefix, drop_in)
    # An unknown setting is only a warning, so the exit status does not tell.
    assert "haricot" not in analyze(prefix, "verify", *UNITS)


@pytest.mark.parametrize("drop_in", [None, "beanstalkd-debian", "beanstalkd-rpm"])
def test_the_service_has_an_exposure_of_two_at_most(prefix, drop_in):
    if drop_in:
        add_drop_in(prefix, drop_in)
    report = analyze(prefix, "security", "--offline=yes", prefix / "lib/systemd/system" / UNITS[0])
    assert float(re.search(r"exposure level for haricot.service: ([\d.]+)", report)[1]) <= 2.0


def test_a_stop_signals_the_worker_and_not_its_jobs(prefix):
    unit = (prefix / "lib/systemd/system/haricot-worker@.service").read_text()
    assert re.findall(r"^KillMode=(.*)", unit, re.MULTILINE) == ["mixed"]


@pytest.mark.parametrize("chosen, config", [("/usr", "/etc"), ("/usr/local/", "/usr/local/etc")])
def test_the_service_names_the_installed_files(tmp_path, chosen, config):
    install(chosen, DESTDIR=str(tmp_path))
    unit = (tmp_path / chosen[1:] / "lib/systemd/system/haricot.service").read_text()
    program, path = re.search(r"^ExecStart=(\S+) --config (\S+)$", unit, re.MULTILINE).groups()
    assert program == f"{chosen.rstrip('/')}/bin/haricotd"
    assert path == f"{config}/haricot/haricot.toml"
    assert (tmp_path / program[1:]).is_file() and (tmp_path / path[1:]).is_file()


# Configuration

def test_installing_again_keeps_an_edited_configuration(prefix):
    config = prefix / "etc/haricot/haricot.toml"
    config.write_text("port = 1\n")
    install(prefix)
    assert config.read_text() == "port = 1\n"


def test_the_configuration_shows_every_setting(prefix):
    text = (prefix / "etc/haricot/haricot.toml").read_text()
    keys = set(re.findall(r"^#?([\w-]+) = ", text, re.MULTILINE))
    assert keys == {flag[2:] for flag in long_flags(RELEASE)} - NOT_IN_CONFIG


@pytest.mark.parametrize("left_out", [r"(?s)^## Cluster\n.*?(?=^##)", r"^(binlog|max-disk) = .*"],
                         ids=["alone", "node"])
def test_the_configuration_is_valid_with_its_examples_turned_on(prefix, binlog, left_out):
    folder = prefix / "etc/haricot"
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost",
        "-keyout", folder / "server.key", "-out", folder / "server.crt")
    for name in ("clients.crt", "peers.crt", "etcd-ca.crt", "etcd-client.crt", "etcd-client.key"):
        shutil.copy(folder / f"server{name[-4:]}", folder / name)
    for name in ("token", "etcd-password"):
        (folder / name).write_text("0123456789abcdef\n")
    config = folder / "haricot.toml"
    text = re.sub(r"^#(?=[\w-]+ = )", "", config.read_text(), flags=re.MULTILINE)
    text = re.sub(left_out, "", text, flags=re.MULTILINE)
    text = text.replace("/etc/haricot", str(folder)).replace("/var/lib/haricot", str(binlog))
    config.write_text(text.replace('listen = [', 'listen = ["tls:127.0.0.1:11301", "unix:q", '))
    run(RELEASE, "--config", config, "--check-config")


def test_the_installed_programs_run_a_job_through_a_crash(prefix, start, binlog):
    haricot = prefix / "bin/haricot"
    daemon = start("--config", prefix / "etc/haricot/haricot.toml", "-b", binlog,
                   program=prefix / "bin/haricotd")
    run(haricot, "-s", f"127.0.0.1:{daemon.port}", "put", "emails", "hello")
    client = daemon.crash_and_restart()
    assert "HELLO" in run(haricot, "-s", f"127.0.0.1:{daemon.port}", "work", "emails",
                          "--stop-when-empty", "--", "tr", "a-z", "A-Z")
    client.expect("peek 1", "NOT_FOUND")


# Manual pages

def manual(path):
    text = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", path)
    assert not re.search(r"warning:|@\w+@|Excludes:|Needs:", text)
    return text


def listed_flags(text):
    return set(re.findall(r"^ {7}(?:-\w, )*(--[\w-]+)", text, re.MULTILINE))


def test_the_servers_manual_has_every_flag(prefix):
    assert listed_flags(manual(prefix / "share/man/man8/haricotd.8")) == long_flags(RELEASE)


def test_the_handover_command_is_installed_with_its_manual(prefix):
    result = subprocess.run([prefix / "sbin/haricot-handover", "--help"], capture_output=True,
                            text=True, timeout=PATIENCE)
    assert result.returncode == 2
    assert result.stderr.removeprefix("Usage: ") in manual(
        prefix / "share/man/man8/haricot-handover.8")


def test_the_commands_manual_has_every_subcommand_with_its_flags(prefix):
    haricot = prefix / "bin/haricot"
    shared, *sections = re.split(r"^   haricot (?=\w)", manual(prefix / "share/man/man1/haricot.1"),
                                 flags=re.MULTILINE)
    assert listed_flags(shared) == long_flags(haricot)
    names = subcommands(haricot) + [f"schedule {name}" for name in subcommands(haricot, "schedule")]
    assert {section.partition(" [")[0]: listed_flags(section) for section in sections} == {
        name: long_flags(haricot, *name.split()) - {"--help"} for name in names}


# Completion

_COMPLETE = """
source /usr/share/bash-completion/bash_completion
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
__load_completion "$1"
_haricot 2>/dev/null
printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(prefix, line, **variables):
    """What Tab offers at the end of `line`."""
    return set(run("bash", "-c", _COMPLETE, "bash", *line.split(" "), **variables,
                   PATH=f"{prefix}/bin:{os.environ['PATH']}",
                   XDG_DATA_DIRS=f"{prefix}/share").split())


def test_completion_offers_every_flag_and_subcommand(prefix):
    haricot = prefix / "bin/haricot"
    assert complete(prefix, "haricotd -") == long_flags(RELEASE)
    assert complete(prefix, "haricot --json ") == set(subcommands(haricot))
    assert complete(prefix, "haricot work -") == long_flags(haricot) | long_flags(haricot, "work")


def test_completion_offers_what_a_flag_takes(prefix):
    assert complete(prefix, f"haricotd --config {prefix}/etc/haricot/h") == {
        f"{prefix}/etc/haricot/haricot.toml"}
    assert complete(prefix, f"haricotd -b {prefix}/etc/haricot/") == {
        f"{prefix}/etc/haricot/workers"}
    assert complete(prefix, "haricot flush --state ") == {"ready", "delayed", "failed", "all"}
    assert complete(prefix, "haricot put --delay ") == set()
    assert complete(prefix, "haricot cluster ") == {"step-down"}


@pytest.mark.parametrize("words", ["backup", "restore --check"])
def test_completion_offers_files_for_a_backup(prefix, words):
    assert complete(prefix, f"haricot {words} {prefix}/etc/haricot/h") == {
        f"{prefix}/etc/haricot/haricot.toml"}


def test_completion_goes_into_a_schedules_actions(prefix, daemon, client):
    haricot, server = prefix / "bin/haricot", f"127.0.0.1:{daemon.port}"
    run(haricot, "-s", server, "schedule", "add", "nightly", "t", "x", "--cron", "0 0 29 2 *")
    client.put_with(b"", "tube=emails group=launch")
    assert complete(prefix, "haricot schedule ") == set(subcommands(haricot, "schedule"))
    assert complete(prefix, "haricot schedule add s t --missed ") == {"once", "skip"}
    for line, offer in [("schedule pause ", "nightly"), ("schedule add s e", "emails"),
                        ("group ", "launch")]:
        assert complete(prefix, f"haricot {line}", HARICOT_SERVER=server) == {offer}


def test_completion_offers_tubes_and_runs_none_of_their_names(prefix, daemon, client):
    for tube in ("emails", "e$(id)"):
        client.expect(f"use {tube}", f"USING {tube}")
        client.put()
    server = f"127.0.0.1:{daemon.port}"
    assert complete(prefix, f"haricot -s {server} put --pri 5 e") == {"emails", r"e\$\(id\)"}
    assert complete(prefix, "haricot put emails ", HARICOT_SERVER=server) == set()
