"""--history, --max-history and a tube's history=: how long finished jobs stay, and how many."""

import signal

import pytest

from harness.bulk import delete_all, distinct_bodies, put_all
from harness.daemon import refused_start
from harness.finished import find_ids, finish_all, finished_bodies
from harness.handover import hand_over
from harness.usage import MIB
from harness.waiting import wait_until


def finish(client, tube):
    job = client.put_with(b"job", f"tube={tube}")
    finish_all(client, [job])
    return job


def test_it_is_off_by_default_and_with_0(start):
    for flags in ([], ["--history", 0], ["--history", "1h", "--history", "0s"]):
        client = start(*flags).connect()
        job = finish(client, "default")
        for verb in ("show-job", "peek-finished", "rerun-job"):
            client.expect(f"{verb} {job}", "NOT_FOUND")
        assert [key for key in client.stats() | client.stats_tube("default")
                if "history" in key] == []


@pytest.mark.parametrize("time, seconds, size, size_in_bytes", [
    ("90", 90, "1048576", MIB),
    ("1500ms", 2, "2048K", 2 * MIB),
    ("10m", 600, "3M", 3 * MIB),
    ("7d", 7 * 86400, "5G", 5120 * MIB),
])
def test_times_and_sizes_have_units(start, time, seconds, size, size_in_bytes):
    stats = start("--history", time, "--max-history", size).connect().stats()
    assert (stats["history"], stats["max-history"]) == (seconds, size_in_bytes)


@pytest.mark.parametrize("flag, value", [
    ("--history", "soon"), ("--history", "-1"), ("--history", "1w"), ("--history", "9" * 20),
    ("--max-history", "lots"), ("--max-history", "0"), ("--max-history", "64"),
    ("--tube", "a history=soon"), ("--tube", "a reset-on-kick=maybe"),
])
def test_a_bad_value_stops_the_start_and_is_named(flag, value):
    said = refused_start(flag, value)
    assert flag in said and value.split()[-1] in said


def test_a_tubes_setting_wins_either_way(start):
    client = start("--history", "1h", "--tube", "noisy history=0").connect()
    jobs = [finish(client, tube) for tube in ("noisy", "other")]
    assert find_ids(client, "* finished") == jobs[1:]
    assert client.stats()["max-history"] == 64 * MIB

    client = start("--tube", "mail history=10m").connect()
    jobs = [finish(client, tube) for tube in ("mail", "other")]
    assert find_ids(client, "* finished") == jobs[:1]
    assert client.stats_tube("mail")["history"] == 600


def test_a_reload_takes_a_tubes_setting_and_a_handover_the_rest(start, tmp_path):
    config = tmp_path / "haricot.toml"
    config.write_text('history = "1h"\nmax-history = "8M"\n')
    daemon = start("--config", config)
    client = daemon.connect()
    finish(client, "noisy")
    jobs = put_all(client, distinct_bodies(40, 50_000))
    delete_all(client, jobs)

    config.write_text('history = 7200\nmax-history = "1M"\ntube = "noisy history=0"\n')
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log("need a restart: history, max-history")
    client.wait_for("stats", "history-jobs", len(jobs))
    assert (client.stats()["history"], client.stats()["max-history"]) == (3600, 8 * MIB)

    hand_over(daemon)
    assert (client.stats()["history"], client.stats()["max-history"]) == (7200, MIB)
    kept = find_ids(client, "* finished")
    assert 15 < len(kept) < 21 and kept == [*reversed(jobs)][:len(kept)]


def test_a_job_goes_when_its_time_is_over_and_no_restart_brings_it_back(start, binlog):
    daemon = start("-b", binlog, "--history", 1, "--tube", "long history=1h")
    client = daemon.connect()
    short, long = finish(client, "short"), finish(client, "long")
    wait_until(lambda: client.ask(f"show-job {short}") == "NOT_FOUND", "the job to go")
    daemon.flags = ["-b", binlog, "--history", "1h"]
    assert find_ids(daemon.crash_and_restart(), "* finished") == [long]


def test_a_start_without_the_flag_keeps_only_the_tubes_that_have_a_setting(start, binlog):
    daemon = start("-b", binlog, "--history", "1h", "--tube", "mail history=1h")
    jobs = [finish(daemon.connect(), tube) for tube in ("mail", "other")]
    daemon.stop()
    daemon.flags = ["-b", binlog]
    daemon.start()
    client = daemon.connect()
    client.wait_for("stats", "history-jobs", 1)
    assert find_ids(client, "* finished") == jobs[:1]


def test_what_a_setting_of_0_has_dropped_does_not_come_back_with_a_restart(start, binlog):
    daemon = start("-b", binlog, "--history", "1h")
    client = daemon.connect()
    finish(client, "mail")
    client.expect("configure-tube mail history=0", "CONFIGURED")
    client.wait_for("stats", "history-jobs", 0)
    client.expect("configure-tube mail history=default", "CONFIGURED")
    later = finish(client, "mail")
    daemon.stop()
    daemon.start()
    assert find_ids(daemon.connect(), "* finished") == [later]


def test_the_oldest_go_past_the_size_also_after_a_restart(start, binlog):
    daemon = start("-b", binlog, "--history", "1h", "--max-history", "1M")
    client = daemon.connect()
    jobs = put_all(client, distinct_bodies(1000, 3000))
    finish_all(client, reversed(jobs))
    kept = finished_bodies(client, jobs)
    assert kept == {job: jobs[job] for job in range(1, len(kept) + 1)}
    assert 0.8 * MIB < len(kept) * 3000 < client.stats()["history-bytes"] <= MIB
    daemon.stop()
    daemon.start()
    assert finished_bodies(daemon.connect(), jobs) == kept
