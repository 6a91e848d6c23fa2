"""Settings from the environment: HARICOTD_MAX_MEMORY and the like."""

import os
import re
import signal
import subprocess

import pytest

from harness.daemon import run_to_exit
from harness.handover import hand_over
from harness.programs import RELEASE, SANITIZED
from harness.waiting import PATIENCE

BAD_USAGE = 2
ANY_PORT = {"address": "127.0.0.1", "port": "0"}


def named(settings):
    return {f"HARICOTD_{key.upper()}": str(value) for key, value in settings.items()}


def check(variables, *flags, program=SANITIZED):
    return subprocess.run([program, "--check-config", *flags], env=os.environ | variables,
                          capture_output=True, text=True, timeout=PATIENCE)


@pytest.fixture
def start_with(start):
    def start_daemon(variables, *flags):
        wrapper = ["env", *(f"{name}={value}" for name, value in variables.items())]
        return start(*flags, wrapper=wrapper, loopback=())

    return start_daemon


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "haricot.toml").write_text(text)
        return tmp_path / "haricot.toml"

    return write


def test_every_key_has_a_variable():
    flags = set(re.findall(r"^  (?:-\w,)?--([\w-]+)", run_to_exit("--help").stdout, re.M))
    keys = flags - {"help", "version", "config", "check-config", "check", "salvage"}
    assert {"verbose", "tube", "etcd-password-file"} <= keys
    for key in keys:
        name = "HARICOTD_" + key.upper().replace("-", "_")
        result = check({name: "?\n?"}, program=RELEASE)
        assert result.returncode == BAD_USAGE and f"critical: {name}: " in result.stderr


def test_variables_alone_run_a_server(start_with, binlog):
    daemon = start_with(named(ANY_PORT | {"binlog": binlog, "sync_interval": "70ms",
                                          "max_memory": "64M", "verbose": "1"}))
    assert daemon.connect().stats()["max-memory"] == 64 << 20
    assert f"binlog in {binlog}" in daemon.log and "70 ms" in daemon.log
    daemon.wait_for_log("connected")


@pytest.mark.parametrize("form", [
    "{}\n{}", "{}\r\n{}\r\n", "{}\r{}", "\n  {} \t\n\n \n\t{}\n\n", "\ufeff{}\n{}", "\"{}\"\n'{}'",
], ids=["clean", "crlf", "cr", "blanks", "bom", "quotes"])
def test_a_list_has_an_entry_a_line(start_with, form):
    daemon = start_with(named(ANY_PORT | {
        "allow": form.format("127.0.0.1", "127.0.0.3"),
        "tube": form.format("mail backoff=steps:10,30 jitter=5", "sms max-jobs=7"),
        "max_job_size": form.format("2K", "")}))
    client = daemon.connect(source="127.0.0.3")
    assert client.stats()["max-job-size"] == 2048
    assert client.stats_tube("mail")["backoff"] == "steps:10,30"
    assert client.stats_tube("sms")["max-jobs"] == 7
    assert not daemon.connect(source="127.0.0.4").is_served()


def test_the_command_line_beats_a_variable_and_that_beats_the_file(start_with, config):
    path = config('max-job-size = 1\nmax-tubes = 10\nmax-memory = "64M"\nallow = ["127.0.0.9"]\n'
                  'tube = ["a max-jobs=1 jitter=1 max-attempts=1"]')
    variables = named(ANY_PORT | {"config": path, "max_job_size": 2, "max_tubes": 20,
                                  "allow": "127.0.0.1\n127.0.0.8", "tube": "a max-jobs=2 jitter=2"})
    daemon = start_with(variables, "-z", 3, "--tube", "a max-jobs=3")
    client = daemon.connect()
    stats, tube = client.stats(), client.stats_tube("a")
    assert (stats["max-job-size"], stats["max-tubes"], stats["max-memory"]) == (3, 20, 64 << 20)
    assert (tube["max-jobs"], tube["jitter"], tube["max-attempts"]) == (3, 2, 1)
    assert not daemon.connect(source="127.0.0.9").is_served()

    narrower = start_with(variables, "--allow", "127.0.0.1")
    assert not narrower.connect(source="127.0.0.8").is_served()


def test_a_stronger_address_or_port_replaces_listen(start_with, config, tmp_path):
    path = config(f'listen = ["unix:{tmp_path}/file.sock"]')
    assert ".sock" not in start_with(named(ANY_PORT | {"config": path})).log
    variables = named({"config": path, "listen": f"unix:{tmp_path}/variable.sock"})
    assert ".sock" not in start_with(variables, "-l", "127.0.0.1", "-p", 0).log
    assert re.findall(r"\w+\.sock", start_with(variables).log) == ["variable.sock"]


def test_a_variable_turns_off_what_the_file_turns_on(start_with, config, binlog):
    path = config("sync-interval = 70\nno-sync = true\nverbose = true")
    daemon = start_with(named(ANY_PORT | {"config": path, "no_sync": "False", "verbose": "0"}),
                        "-b", binlog)
    assert daemon.connect().is_served()
    daemon.stop()
    assert "70 ms" in daemon.log and "connected" not in daemon.log


def test_the_flag_config_beats_its_variable(config):
    variables = named({"config": "/no/such/file"})
    assert "/no/such/file" in check(variables).stderr
    assert check(variables, "--config", config("")).returncode == 0


def test_a_replaced_value_must_still_be_good(config):
    in_file = check(named({"config": config('max-tubes = "x"'), "max_tubes": 5}))
    assert "line 1: max-tubes" in in_file.stderr
    assert "HARICOTD_MAX_TUBES" in check(named({"max_tubes": "x"}), "--max-tubes", "5").stderr


def test_an_empty_variable_counts_as_not_set(start_with, config):
    daemon = start_with(named(ANY_PORT | {"binlog": "", "etcd": "\n", "max_tubes": " ",
                                          "config": ""}), "--config", config("max-tubes = 9"))
    assert "no binlog" in daemon.log and daemon.connect().stats()["max-tubes"] == 9


@pytest.mark.parametrize("settings, said", [
    ({"max_memory": "lots"}, "HARICOTD_MAX_MEMORY: 'lots' is not a size"),
    ({"port": "\x1b[2J"}, r"HARICOTD_PORT: '\x1b[2J'"),
    ({"verbose": "maybe"}, "HARICOTD_VERBOSE: 'maybe' is not true or false"),
    ({"binlog": "/a\n/b"}, "HARICOTD_BINLOG: it has several lines"),
    ({"allow": "10.0.0.0/8,::1"}, "A list has one entry on each line"),
    ({"allow": " \r\n"}, "HARICOTD_ALLOW: it is empty"),
    ({"tls_client_ca": ""}, "HARICOTD_TLS_CLIENT_CA: it is empty"),
    ({"http_token_file": '""'}, "HARICOTD_HTTP_TOKEN_FILE: it is empty"),
    ({"no_sync": "true", "sync_interval": 0}, "cannot go with HARICOTD_SYNC_INTERVAL"),
    ({"node": "q1"}, "--node is for a node of a cluster"),
    ({"binlog": ".", "etcd": "127.0.0.1"}, "make HARICOTD_BINLOG empty"),
])
def test_a_fault_is_named(settings, said):
    result = check(named(settings))
    assert result.returncode == BAD_USAGE and said in result.stderr


def service_variables(service, protocol, host):
    """What Kubernetes sets for a service with the named port `http`, and Docker for a link."""
    prefix, url = service.upper().replace("-", "_"), f"{protocol}://{host}:11300"
    port = f"PORT_11300_{protocol.upper()}"
    variables = {"SERVICE_HOST": host, "SERVICE_PORT": "11300", "SERVICE_PORT_HTTP": "11300",
                 "PORT": url, port: url, f"{port}_PROTO": protocol, f"{port}_PORT": "11300",
                 f"{port}_ADDR": host, "NAME": f"/app/{service}", "ENV_HARICOTD_BINLOG": "/x"}
    return {f"{prefix}_{name}": value for name, value in variables.items()}


@pytest.mark.parametrize("protocol, host", [("tcp", "192.0.2.7"), ("udp", "192.0.2.7"),
                                            ("sctp", "[2001:db8::7]")])
def test_what_a_platform_sets_changes_nothing(start_with, config, tmp_path, protocol, host):
    variables = named({"version": "1", "help": "1", "check": ".", "check_config": "true",
                       "max_memroy": "?"})
    for suffix in ("", "-http", "-peer", "-etcd", "-cluster", "-node", "-tls"):
        variables |= service_variables(f"haricotd{suffix}", protocol, host)
    daemon = start_with(variables, "--config", config(f'listen = ["unix:{tmp_path}/h.sock"]'))
    assert daemon.address == f"{tmp_path}/h.sock" and len(daemon.log.splitlines()) == 1


def test_a_reload_reads_the_file_below_the_variables(start_with, config):
    daemon = start_with(named(ANY_PORT | {"config": config("max-tubes = 1"), "max_tubes": 20,
                                          "tube": "a max-jobs=2"}))
    config('max-tubes = 30\nmax-job-size = 5\ntube = ["a max-jobs=1 jitter=1"]')
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log("need a restart: max-job-size\n")
    tube = daemon.connect().stats_tube("a")
    assert (tube["max-jobs"], tube["jitter"]) == (2, 1)


def test_a_handover_keeps_the_variables_above_the_file_that_it_reads_afresh(start_with, config):
    daemon = start_with(named(ANY_PORT | {"config": config(""), "max_tubes": 20}))
    client = daemon.connect()
    config("max-tubes = 30\nmax-job-size = 5")
    hand_over(daemon)
    stats = client.stats()
    assert (stats["max-tubes"], stats["max-job-size"]) == (20, 5)
