"""The config file, units, --check-config and the reload of tube settings."""

import re
import signal
import subprocess
import tomllib

import pytest

from harness.daemon import run_to_exit
from harness.programs import SANITIZED
from harness.waiting import wait_until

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
    "numbers": CLEAN.replace('"2K"', "0x800").replace('"64M"', "67_108_864").replace("50", "+50"),
    "escapes": CLEAN.replace("mail max", r"m\u0061il\tmax").replace("verbose", '"verbose"'),
    "triple-quotes": CLEAN.replace('"mail ', '"""\n  mail\n  ').replace(',30"', ',\\\n 30s"""'),
    "partly-toml": (CLEAN.replace('"2K"', "0b1000_0000_0000").replace('"64M"', "64Mi")
                    .replace('"sms ', "'''\nsms\n").replace('=7"', "=7'''")),
}
NOT_TOML = {"cr", "letter-case", "partly-toml"}


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "haricot.toml").write_bytes(text.encode(encoding))
        return ["--config", tmp_path / "haricot.toml"]

    return write


@pytest.mark.parametrize("form", AS_SAVED)
def test_the_file_as_people_save_it(start, config, form):
    daemon = start(*config(AS_SAVED[form]), loopback=())
    client = daemon.connect()
    stats, mail = client.stats(), client.stats_tube("mail")
    assert (stats["max-job-size"], stats["max-memory"], stats["max-tubes"]) == (2048, 64 << 20, 50)
    assert (mail["max-attempts"], mail["backoff"]) == (5, "steps:10,30")
    assert client.stats_tube("sms")["max-jobs"] == 7
    assert "connected" not in daemon.log
    assert ("warning" in daemon.log) == (form in NOT_TOML)


def test_what_the_first_release_read_is_still_read_and_its_toml_is_shown(start, config):
    def settings(daemon):
        client = daemon.connect(source="127.0.0.3")
        stats = client.stats()
        return ([stats[key] for key in ("max-memory", "max-tubes", "max-job-size")],
                [client.stats_tube(tube)["max-jobs"] for tube in ("a", "2fa", "60", "c", "d")],
                client.stats_tube("a")["backoff"], daemon.connect(source="127.0.0.4").is_served())

    old = start(*config("""\
        max-memory = 2G  # caf\xe9
        MAX_TUBES = 50
        max-job-size = 010
        ; max-job-size = 5
        no-sync = FALSE
        allow = 127.0.0.2 ::1
        tube = [a max-jobs=1 backoff=steps:10, 2fa max-jobs=2, 60 max-jobs=3]
        allow = ["127.0.0.3"]
        tube = ["c max-jobs=4"
                "'d max-jobs=5'"]
        """, "latin-1"))
    shown = re.findall(r"warning: .*, line (\d+): .* as TOML: (.*)", old.log)
    assert [int(line) for line, _ in shown] == [1, 2, 3, 5, 6, 7]
    rewritten = "\n".join(toml for _, toml in shown)
    assert tomllib.loads(rewritten)["allow"] == ["127.0.0.2", "::1", "127.0.0.3"]
    new = start(*config(rewritten))
    assert "TOML" not in new.log
    assert settings(old) == settings(new) == ([2 << 30, 50, 10], [1, 2, 3, 4, 5], "steps:10", False)


@pytest.mark.parametrize("mode", ["660", "0660", "0o660", '"660"', '"0o660"', "0b110_110_000"])
def test_a_socket_mode_is_octal_however_it_is_written(start, config, tmp_path, mode):
    start(*config(f'listen = "unix:{tmp_path}/s"\nsocket-mode = {mode}'), loopback=())
    assert (tmp_path / "s").stat().st_mode & 0o777 == 0o660


def test_a_name_that_looks_like_another_type_keeps_its_spelling(config):
    for name in ("1.10", "0x10", "1_000", "2024-01-31", "true"):
        result = run_to_exit(*config(f'# é\n"binlog" = {name} # x'), "--check-config")
        assert f"there is no folder {name}." in result.stderr


@pytest.mark.parametrize("text, promise", [
    ("no-sync = true\nsync-interval = 70", True), ("sync-interval = 70\nno-sync = true", False),
])
def test_the_later_of_sync_interval_and_no_sync_wins(start, config, binlog, text, promise):
    assert ("70 ms" in start("-b", binlog, *config(text)).log) == promise


@pytest.mark.parametrize("value, quoted", [
    ("[emails backoff=steps:10,30,60 max-attempts=5]",
     '["emails backoff=steps:10,30,60 max-attempts=5"]'),
    ("a backoff=steps:10s, 1m, b max-jobs=2", '["a backoff=steps:10s,1m", "b max-jobs=2"]'),
    ("[a backoff=linear:0,5]", '["a backoff=linear:0,5"]'),
    ("a max-jobs=1 jitter=5", '["a max-jobs=1 jitter=5"]'),
])
def test_a_tube_that_lack_of_quotes_would_split_is_refused(config, value, quoted):
    result = run_to_exit(*config(f"tube = {value}"), "--check-config")
    assert result.returncode == BAD_USAGE and f"Write: tube = {quoted}\n" in result.stderr


@pytest.mark.parametrize("value", ["''", '" "', '[""]', '"""\n"""', ",", "[,]", "[``]", "[\"''\"]",
                                   "[[]]", "{}", "false"])
def test_a_blank_allow_does_not_let_in_everyone(config, value):
    result = run_to_exit(*config(f"allow = {value}"), "--check-config")
    assert result.returncode == BAD_USAGE and "allow" in result.stderr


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
    ('tls-client-ca = " "', "empty"),
    (r'binlog = "C:\queue"', "escape"),
    (r'binlog = "/tmp\u0000/x"', "U+0000"),
    (r'port = "\u001b[2J"', r"'\x1b[2J'"),
    ("max-connections = 100.000", "'100.000'"),
    ("max-connections = 100,000", "one value"),
    ("port = 0x10000", "'65536'"),
    ('tube = ["""a\n"""]\nmax-memory = 2G\nport = x1', "line 4: port"),
    ("tls.cert = 'a'", "sections"),
    ("port = 1\nuser = 'root'\nport = 2", "port: give it once"),
    ("port", "line 1: expected key = value"),
    ("\nport: 11300", "line 2"),
    ("no-sync = maybe", "true or false"),
    ("[server]\nport = 1", "sections"),
    ("allow = [10.0.0.0/16\n", "line 1: the list is not closed"),
    ('allow = ["10.0.0.0/33"]', "10.0.0.0/33"),
    ('binlog = "/var', "quote"),
    ("binlog = \u201c/var\u201d", "typographic"),
    ('binlog =\u00a0"/var"', "no-break space"),
    ('binlog\u00a0= "/var"', "no-break space"),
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


def test_very_many_dots_are_no_key_but_may_be_a_list(config):
    key = run_to_exit(*config("a." * 200_000 + "a = 1"), "--check-config")
    assert key.returncode == BAD_USAGE and "line 1" in key.stderr
    addresses = " ".join(f"10.0.0.{host}" for host in range(200))
    assert run_to_exit(*config(f"allow = {addresses}"), "--check-config").returncode == 0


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


def reload(daemon):
    """Returns what the reload logged."""
    before = len(daemon.log)
    daemon.signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in daemon.log[before:], "the reload")
    # Once the server answers, it has finished with the signal.
    assert daemon.connect().is_served()
    return daemon.log[before:]


def assert_a_reload_names(daemon, keys):
    """The keys that need a restart. The log's own thread may write their line after a reply."""
    def named():
        found = re.search("warning: these changed keys need a restart: (.*)", daemon.log[before:])
        return found[1].split(", ") if found else []

    before = len(daemon.log)
    assert "nothing was reloaded" not in reload(daemon)
    if keys:
        wait_until(named, "the keys that need a restart")
    assert named() == keys


def test_a_reload_names_any_key_that_needs_a_restart(start, config):
    samples = {"": "true", "N": "7", "PORT": "7", "SIZE": '"2M"', "TIME": '"7s"', "OCTAL": "600",
               "CIDR": '"::1"', "WHERE": '"127.0.0.1:7"', "[tls:]HOST:PORT": '"127.0.0.1:7"',
               "FORMAT": '"json"'}
    flags = dict(re.findall(r"^ +(?:-\w, ?)?--([\w-]+) ?(\S*)", run_to_exit("--help").stdout, re.M))
    keys = flags.keys() - {"help", "version", "config", "check-config", "check", "salvage", "tube"}
    assert {"verbose", "port", "tls-key", "http-read-only"} <= keys
    base = {"address": '"127.0.0.1"', "port": "0"}

    def write(settings):
        return config("\n".join(f"{key} = {value}" for key, value in settings.items()))

    daemon = start(*write(base), loopback=())
    for key in sorted(keys):
        write(base | {key: samples.get(flags[key], '"other"')})
        expected = ["address", "listen", "port"] if key == "listen" else [key]
        assert_a_reload_names(daemon, expected)


def test_a_reload_names_only_keys_whose_meaning_has_changed(start, config):
    daemon = start("-z", 9, "-F", *config('max-memory = "2G"\nmax-tubes = 50\nmax-job-size = 1'))
    config('max-memory = "2048M"\nmax-tubes = 0x32\nmax-job-size = 2\nsync-interval = 5\n'
           'listen = ["127.0.0.1:7"]\nmax-connections = 100_000\ntube = ["a max-jobs=1"]')
    assert_a_reload_names(daemon, [])

    config('max-memory = "1G"')
    for _ in range(2):
        assert_a_reload_names(daemon, ["max-memory", "max-tubes"])
    assert daemon.connect().stats()["max-memory"] == 2 << 30


def test_the_files_of_tls_need_no_restart_once_it_is_in_use(start, config, certificates):
    def write(identity):
        return config(f'tls-cert = "{identity.cert}"\ntls-key = "{identity.key}"')

    daemon = start(*write(certificates.server))
    write(certificates.foreign)
    assert_a_reload_names(daemon, [])


def test_a_reload_shows_the_toml_too(start, config):
    daemon = start(*config(""))
    config("tube = [a max-jobs=1]")
    assert 'as TOML: tube = ["a max-jobs=1"]' in reload(daemon)
