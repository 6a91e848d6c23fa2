"""The config file, units, --check-config and the reload of tube settings."""

import signal
import subprocess

import pytest

from harness.daemon import run_to_exit
from harness.programs import SANITIZED

BAD_USAGE = 2

CLEAN = """\
# A queue for mail
listen = ["127.0.0.1:0"]
max-job-size = "2K"
max-memory = "64M"
max-tubes = 50
verbose = false
tube = [
  "mail max-attempts=5 backoff=steps:10,30",
  "sms max-jobs=7",
]
"""

AS_SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN.partition("\n")[2],
    "no-last-line-end": CLEAN.rstrip(),
    "empty-rows-and-indents": CLEAN.replace("\n", " \t\n\n\t "),
    "comments": CLEAN.replace("\n", ' # it\'s "so", [really]\n'),
    "no-spaces": CLEAN.replace(" = ", "="),
    "space-before-comma": CLEAN.replace('",', '" ,'),
    "single-quotes": CLEAN.replace('"', "'"),
    "letter-case": CLEAN.replace("max-memory", "Max_Memory").replace("false", "FALSE"),
    "units": CLEAN.replace('"2K"', "2048").replace("64M", "64 mib"),
}


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "haricot.toml").write_bytes(text.encode(encoding))
        return ["--config", tmp_path / "haricot.toml"]

    return write


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_the_file_as_people_save_it(start, config, text):
    daemon = start(*config(text), loopback=())
    client = daemon.connect()
    stats, mail = client.stats(), client.stats_tube("mail")
    assert (stats["max-job-size"], stats["max-memory"], stats["max-tubes"]) == (2048, 64 << 20, 50)
    assert (mail["max-attempts"], mail["backoff"]) == (5, "steps:10,30")
    assert client.stats_tube("sms")["max-jobs"] == 7
    assert "connected" not in daemon.log


def test_a_string_may_hold_a_hash_a_comma_and_a_space(start, config, tmp_path):
    folder = tmp_path / "queue #1, [new]"
    folder.mkdir()
    start(*config(f'binlog = "{folder}" # here')).connect().put()
    assert (folder / "haricot.mark").exists()


def test_the_command_line_wins(start, config, binlog, tmp_path):
    flags = config(f'listen = "unix:{tmp_path}/h.sock"\nbinlog = "{binlog}"\nno-sync = true\n'
                   'max-job-size = 10\nallow = ["127.0.0.9"]\ntube = "a max-jobs=1 jitter=5"')
    daemon = start("-z", 20, "-f", "2s", "--allow", "127.0.0.1", "--tube", "a max-jobs=2", *flags)
    client = daemon.connect()
    assert client.stats()["max-job-size"] == 20
    assert [client.stats_tube("a")[key] for key in ("max-jobs", "jitter")] == [2, 5]
    assert "within 2000 ms" in daemon.log and "h.sock" not in daemon.log
    assert not daemon.connect(source="127.0.0.9").is_served()


@pytest.mark.parametrize("text, named", [
    ("max-memroy = 5", "max-memroy: there is no such key"),
    ('max-memory = "lots"', "max-memory: 'lots'"),
    ("max-memory = 64", "unit"),
    ("max-memory = 1.5G", "'1.5G'"),
    ("max-memory = 2 G", "in quotes"),
    ('sync-interval = "5 fortnights"', "sync-interval"),
    ("port =", "port"),
    ("allow = # none yet", "expected key = value"),
    ('allow = ""', "empty"),
    ("listen = ['']", "empty"),
    ('binlog = """/tmp"""', "triple quotes"),
    ("port = 1\nuser = 'root'\nport = 2", "port: give it once"),
    ("port", "line 1: expected key = value"),
    ("\nport: 11300", "line 2"),
    ("no-sync = maybe", "true or false"),
    ("[server]\nport = 1", "sections"),
    ("allow = [10.0.0.0/16\n", "line 1: the list is not closed"),
    ('allow = ["10.0.0.0/33"]', "10.0.0.0/33"),
    ('binlog = "/var', "quote"),
    ("binlog = \u201c/var\u201d", "typographic"),
    ('binlog = "/no/such/folder"', "/no/such/folder"),
    ('user = "no-such-user"', "no-such-user"),
    ('listen = ["11300"]', "HOST:PORT"),
    ('socket-mode = "rw"', "octal"),
    ('tube = ["mail max-attempts=many"]', "max-attempts=many"),
    ('check = "."', "command line only"),
])
def test_a_fault_in_the_file_is_named(config, text, named):
    result = run_to_exit(*config(text), "--check-config")
    assert result.returncode == BAD_USAGE and named in result.stderr


def test_a_file_that_cannot_be_read_is_named(config, tmp_path):
    for flags, named in [(["--config", tmp_path / "none.toml"], "none.toml: No such file"),
                         (["--config", tmp_path], "Is a directory"),
                         (["--config", "/dev/zero"], "16 MiB"),
                         (config(CLEAN, "utf-16"), "UTF-8")]:
        result = run_to_exit(*flags)
        assert result.returncode == BAD_USAGE and named in result.stderr


def test_a_check_takes_no_port_and_touches_no_log(config, daemon, binlog):
    flags = config(f'address = "127.0.0.1"\nport = {daemon.port}\nbinlog = "{binlog}"')
    result = subprocess.run([SANITIZED, *flags, "--check-config"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "") and "valid" in result.stdout
    assert list(binlog.iterdir()) == []


def test_sighup_reloads_tube_settings_and_keeps_them_if_the_new_are_bad(start, config, binlog):
    daemon = start("-b", binlog, *config('tube = "mail max-attempts=2"'))
    client = daemon.connect()
    config('tube = ["mail max-attempts=3", "sms max-jobs=1"]')
    daemon.signal(signal.SIGHUP)
    client.wait_for("stats-tube mail", "max-attempts", 3)

    config('tube = ["mail max-attempts=4", "sms max-jobs=some"]')
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log("nothing was reloaded.*max-jobs=some")
    assert client.stats_tube("mail")["max-attempts"] == 3

    daemon.flags = ["-b", binlog]
    assert daemon.crash_and_restart().stats_tube("sms")["max-jobs"] == 1
