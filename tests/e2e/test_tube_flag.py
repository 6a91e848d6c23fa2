"""--tube: a configure-tube at each start."""

import pytest

from harness.daemon import refused_start


def test_settings_hold_from_the_start(start):
    client = start("--tube", "emails max-attempts=5 backoff=steps:10,30,60").connect()
    assert client.stats_tube("emails")["max-attempts"] == 5
    job = client.put_with(b"job", "tube=emails")
    client.job(f"reserve-job {job}")
    assert client.fail(job, b"no") == "RETRYING 10"


@pytest.mark.parametrize("backoff", ["steps:10s,1m", "steps:10, 1m"])
def test_waits_may_have_units(start, backoff):
    client = start("--tube", f"emails backoff={backoff} jitter=5").connect()
    assert client.stats_tube("emails")["backoff"] == "steps:10,60"


def test_it_may_be_repeated(start):
    client = start("--tube", "a max-jobs=1 jitter=5", "--tube", "b max-jobs=2",
                   "--tube", "a max-jobs=3").connect()
    first, second = client.stats_tube("a"), client.stats_tube("b")
    assert (first["max-jobs"], first["jitter"]) == (3, 5)
    assert (second["max-jobs"], second["jitter"]) == (2, "default")


def test_it_overwrites_only_the_keys_that_it_names_and_is_stored(start, binlog):
    daemon = start("-b", binlog)
    daemon.connect().expect("configure-tube a max-attempts=9 max-jobs=7 jitter=5", "CONFIGURED")
    for flags in (["--tube", "a max-attempts=2 jitter=default"], []):
        daemon.flags = ["-b", binlog, *flags]
        stats = daemon.crash_and_restart().stats_tube("a")
        assert (stats["max-attempts"], stats["max-jobs"], stats["jitter"]) == (2, 7, "default")


@pytest.mark.parametrize("value, culprit", [
    ("a jitter=5 max-atempts=3", "max-atempts"),
    ("a max-attempts=many", "max-attempts"),
    ("a backoff=steps:", "backoff"),
    ("a jitter=101", "jitter"),
    ("a pri=1", "pri"),
    ("b@d max-jobs=1", "b@d"),
    ("", "--tube"),
])
def test_a_bad_one_stops_the_start_and_is_named(value, culprit):
    assert culprit in refused_start("--tube", value)


def test_a_bad_one_keeps_the_good_ones_from_being_stored(start, binlog):
    refused_start("-b", binlog, "--tube", "a max-jobs=1", "--tube", "b max-jobs=x")
    assert start("-b", binlog).connect().document("list-tubes") == ["default"]
