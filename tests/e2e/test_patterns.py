"""Settings for every tube whose name begins a certain way."""

import signal

import pytest

from harness.bulk import expect_all
from harness.daemon import refused_start
from harness.finished import finish_all, find_ids, take
from harness.turns import configure, fill, hold_all, patterns, settings, waiting, watching

# As it is typed, and as stats-tube shows it.
VALUES = {"max-attempts": ("3", 3), "jitter": ("5", 5), "max-jobs": ("7", 7),
          "max-reserved": ("2", 2), "history": ("1m", 60), "reset-on-kick": ("true", True),
          "weight": ("1000000", 1000000), "rate": ("100/300", "100/5m"), "burst": ("4", 4),
          "lane-by": ("/a%20b/100%25", "/a%20b/100%25"), "lane-max-reserved": ("0", 0),
          "ordered": ("true", True), "max-bytes": ("5G", 5 * 2**30)}


def test_a_pattern_applies_to_present_and_future_tubes(client):
    client.put_with(b"job", "tube=tenant-old")
    configure(client, "tenant-* max-attempts=3")
    for tube, expected in {"tenant-old": 3, "tenant-new": 3, "tenant-": 3, "tenant": "default",
                           "Tenant-1": "default", "a-tenant-1": "default"}.items():
        client.put_with(b"job", f"tube={tube}")
        assert client.stats_tube(tube)["max-attempts"] == expected, tube


def test_each_setting_can_be_inherited_lifted_and_inherited_again(client):
    unset = client.stats_tube("default")
    configure(client, "* " + " ".join(f"{key}={typed}" for key, (typed, _) in VALUES.items()))
    inherited = unset | {key: shown for key, (_, shown) in VALUES.items()}
    assert client.stats_tube("default") == inherited
    for name in "default", "def*":
        configure(client, f"{name} " + " ".join(f"{key}=none" for key in VALUES))
        assert client.stats_tube("default") == unset
        assert settings(client, "default") == dict.fromkeys(VALUES, ("none", name))
        configure(client, f"{name} " + " ".join(f"{key}=default" for key in VALUES))
        assert client.stats_tube("default") == inherited
    assert [*patterns(client)] == ["*"]


def test_each_key_comes_from_the_tube_or_else_the_longest_pattern_that_sets_it(client):
    configure(client, "t-big* max-jobs=3 jitter=none", "* max-attempts=1 max-jobs=1 weight=1",
              "t-big weight=4", "t-* max-jobs=2 jitter=2 weight=2", "t-bigger* max-attempts=9")
    expected = {"max-attempts": ("1", "*"), "jitter": ("none", "t-big*"),
                "max-jobs": ("3", "t-big*"), "weight": ("4", "t-big")}
    assert [*settings(client, "t-big").items()] == [*expected.items()]
    for name in "t-big2", "t-big*", "t-big2*":
        assert settings(client, name) == expected | {"weight": ("2", "t-*")}
    assert settings(client, "t*")["max-jobs"] == ("1", "*")
    configure(client, "t-big* max-jobs=default")
    assert client.stats_tube("t-big")["max-jobs"] == 2


def test_a_limit_applies_to_each_tube_by_itself(daemon, client):
    configure(client, "* max-jobs=2 max-reserved=1")
    fill(client, a=2, b=2)
    client.expect("put-with 1 tube=a", "OUT_OF_MEMORY", b"a")
    assert hold_all(watching(daemon, "a", "b")) == [1, 3]


def test_a_pattern_is_no_tube_and_keeps_none_alive(start):
    client = start("--max-tubes", 2).connect()
    configure(client, "t-* weight=2 rate=1/h lane-by=/t", "full-* max-jobs=0", "* max-attempts=2")
    finish_all(client, [client.put_with(b'{"t": 1}', "tube=t-1")])
    client.expect("put-with 1 tube=full-1", "OUT_OF_MEMORY", b"a")
    assert settings(client, "t-2")["weight"] == ("2", "t-*")
    assert (client.document("list-tubes"), client.stats()["current-tubes"]) == (["default"], 1)
    client.expect("stats-tube t-1", "NOT_FOUND")


def test_a_lifted_key_is_a_setting_and_keeps_its_tube(client):
    configure(client, "* max-jobs=0", "free max-jobs=none")
    finish_all(client, [client.put_with(b"job", "tube=free")])
    assert client.document("list-tubes") == ["default", "free"]
    configure(client, "free max-jobs=default")
    assert client.document("list-tubes") == ["default"]


def test_a_patterns_retry_rule_yields_to_the_jobs_own(client):
    configure(client, "* max-attempts=5 backoff=steps:60", "quick backoff=none")
    for options, reply in [("tube=a", "RETRYING 60"), ("tube=quick", "RETRYING 0"),
                           ("tube=a max-attempts=1", "BURIED")]:
        assert client.fail(take(client, client.put_with(b"job", options)), b"no") == reply


def test_a_patterns_history_holds_for_a_tube_that_has_vanished(start, binlog):
    daemon = start("-b", binlog, "--tube", "kept-* history=1h")
    client = daemon.connect()
    finish_all(client, [client.put_with(b"job", f"tube={tube}") for tube in ("kept-1", "other")])
    assert find_ids(client, "* finished") == [1]
    daemon.flags = ["-b", binlog]
    assert find_ids(daemon.crash_and_restart(), "* finished") == [1]


def test_a_lifted_history_is_the_servers(start):
    client = start("--history", "1h", "--tube", "* history=0", "--tube", "a history=none").connect()
    finish_all(client, [client.put_with(b"job", f"tube={tube}") for tube in "ab"])
    assert find_ids(client, "* finished") == [1]


@pytest.mark.parametrize("hold", ["max-reserved", "lane-max-reserved"])
def test_a_change_to_a_pattern_wakes_waiting_workers(daemon, client, hold):
    for change in f"t-* {hold}=default", f"t-* {hold}=2", f"t-a* {hold}=none":
        configure(client, f"t-* {hold}=0")
        jobs = [client.put_with(b"job", f"tube={tube}") for tube in ("t-a1", "t-a2")]
        workers = [waiting(daemon, tube) for tube in ("t-a1", "t-a2")]
        configure(client, change)
        for worker, job in zip(workers, jobs):
            assert worker.read_job().id == job
            worker.expect(f"delete {job}", "DELETED")


def test_what_is_refused_changes_nothing(client):
    expect_all(client, [
        *(f"configure-tube {name} weight=1" for name in ("**", "*a", "a*b", "-*", "a" * 200 + "*")),
        *(f"configure-tube * jitter=1 {option}" for option in (
            "weight=0", "weight=1000001", "rate=5", "rate=0/s", "rate=1/0", "rate=1/366d",
            "rate=/s", "rate=1.5/s", "rate=1000000001/s", "burst=0", "burst=4294967296",
            "lane-by=tenant", "lane-by=", "lane-by=/a~2", "lane-by=/100%", "lane-by=/" + "a" * 256,
            "ordered=", "lane-max-reserved=-1", "max-bytes=1X", "lane=a", "weight=1 weight=2")),
        *(f"{verb} t-*" for verb in ("use", "watch", "stats-tube", "list-lanes")),
        "pause-tube t-* 1", "pause-tube * 1", "flush-tube t-* all", "list-patterns limit=0",
        *((f"put-with 1 {option}", b"a")
          for option in ("tube=t-*", "max-attempts=none", "weight=1")),
    ], "BAD_FORMAT")
    assert (patterns(client), client.document("list-tubes")) == ({}, ["default"])
    configure(client, "a" * 199 + "* weight=1")


def test_ten_thousand_patterns_are_listed_and_one_more_is_refused(client):
    expected = {f"t{number}*": f"weight={number + 1}" for number in range(10_000)}
    configure(client, *(f"{name} {words}" for name, words in expected.items()))
    client.expect("configure-tube more* weight=1", "OUT_OF_MEMORY")
    assert patterns(client) == expected
    assert len(client.document("list-patterns")["patterns"]) == 100
    configure(client, "t5* weight=9", "t77* weight=default", "more* weight=1", "a-tube weight=1")
    assert settings(client, "t77x") == {"weight": ("8", "t7*")}


def test_the_flag_takes_a_pattern_and_is_stored(start, binlog):
    daemon = start("-b", binlog, "--tube", "t-* rate=10/s weight=2", "--tube", "t-1 rate=none")
    assert patterns(daemon.connect()) == {"t-*": "weight=2 rate=10/s"}
    daemon.flags = ["-b", binlog, "--tube", "t-* weight=default burst=3"]
    client = daemon.crash_and_restart()
    assert settings(client, "t-1") == {"rate": ("none", "t-1"), "burst": ("3", "t-*")}
    assert "t*-1" in refused_start("--tube", "t*-1 weight=1")
    assert "rate" in refused_start("--tube", "* rate=fast")


def test_a_reload_applies_a_pattern_to_waiting_workers(start, tmp_path):
    config = tmp_path / "haricot.toml"
    config.write_text('tube = ["t* lane-max-reserved=0 weight=5"]')
    daemon = start("--config", config)
    client = daemon.connect()
    fill(client, t=1)
    worker = waiting(daemon, "t")
    config.write_text('tube = ["t* lane-max-reserved=1"]')
    daemon.signal(signal.SIGHUP)
    assert worker.read_job().id == 1
    assert patterns(client) == {"t*": "weight=5 lane-max-reserved=1"}
