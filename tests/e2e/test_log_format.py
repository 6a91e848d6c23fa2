"""--log-format json: every line is one JSON object."""

import datetime
import json
import os
import subprocess

import pytest

from harness.daemon import run_to_exit
from harness.programs import SANITIZED
from harness.waiting import PATIENCE

JSON = ("--log-format", "json")


def objects(text):
    lines = [json.loads(line) for line in text.splitlines()]
    assert all(list(line) == ["time", "level", "message"] for line in lines)
    return lines


def test_each_line_has_its_time_in_utc_its_level_and_its_message(start):
    before = datetime.datetime.now(datetime.UTC) - datetime.timedelta(milliseconds=1)
    daemon = start(*JSON, "-V", "-z", "2G", wrapper=["env", "TZ=XXX-9"])
    assert daemon.connect().is_served()
    daemon.stop()
    lines = objects(daemon.log)
    assert [line["level"] for line in lines[:4]] == ["warning", "info", "debug", "info"]
    assert lines[3]["message"] == "stopping"
    time = datetime.datetime.fromisoformat(lines[0]["time"])
    assert before <= time <= datetime.datetime.now(datetime.UTC)


def test_any_bytes_in_a_name_stay_text():
    name = b'/no/"\\%j{}\n\t\x1b\x7f' + "é\u0085\u2028😀".encode() + b"\xff\xed\xa0\x80\xe2\x82"
    said = run_to_exit(*JSON, "--check-config", "-b", os.fsdecode(name)).stderr
    assert said[:-1].isprintable()
    [line] = objects(said)
    assert '/no/"\\%j{}\n\t\x1b\x7fé\u0085\u2028😀' + "\ufffd" * 6 + "." in line["message"]


@pytest.mark.parametrize("flags, variables, file", [
    ("--no-such-flag --log-format json", {}, ""),
    ("-z x --log-format=JSON", {"HARICOTD_LOG_FORMAT": "text"}, ""),
    ("", {"HARICOTD_LOG_FORMAT": "json", "HARICOTD_MAX_TUBES": "x"}, 'log-format = "text"'),
    ("--log-format json", {}, "[not closed"),
    ("", {}, 'max-tubes = "x"\nlog_format = "json"'),
    ("-z x", {}, 'log-format = "json"'),
])
def test_a_fault_in_the_options_is_json_too(tmp_path, flags, variables, file):
    (tmp_path / "haricot.toml").write_text(file)
    result = subprocess.run([SANITIZED, "--check-config", "--config", tmp_path / "haricot.toml",
                             *flags.split()], env=os.environ | variables, capture_output=True,
                            text=True, timeout=PATIENCE)
    assert result.returncode == 2
    assert [line["level"] for line in objects(result.stderr)] == ["critical"]


def test_text_is_the_other_format(start):
    daemon = start("--log-format", "text", wrapper=["env", "HARICOTD_LOG_FORMAT=json"])
    assert " info: haricotd " in daemon.log
    assert "'xml' is not text or json" in run_to_exit("--log-format", "xml").stderr


def test_the_journal_still_gets_the_priority(tmp_path):
    with open(tmp_path / "journal", "w") as journal:
        status = os.fstat(journal.fileno())
        subprocess.run([SANITIZED, *JSON, "--no-such-flag"], stderr=journal, timeout=PATIENCE,
                       env=os.environ | {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"})
    text = (tmp_path / "journal").read_text()
    assert text.startswith("<2>") and len(objects(text[3:])) == 1
