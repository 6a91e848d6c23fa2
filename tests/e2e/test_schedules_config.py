"""`[[schedule]]` in the config file, alone and in a cluster."""

import re

import pytest

from harness.daemon import run_to_exit
from harness.handover import hand_over
from harness.programs import ROOT
from harness.rights import ADMIN, config, reload, rewrite, try_reload
from harness.schedules import add, cron, names, ready, show, table, wait_for
from harness.small_disk import SmallDisk
from harness.usage import MIB, assert_idle
from harness.waiting import wait_until
from harness.wall_clock import WallClock

BAD_USAGE = 2


def yearly(name, body="tick", **keys):
    return table(name, body, **{"cron": "@yearly", **keys})


def wait_for_names(client, *wanted):
    wait_until(lambda: names(client) == [*wanted], f"the schedules {wanted}")


def wait_for_body(client, name, body):
    wait_until(lambda: client.request(f"peek-schedule {name}").data == body, f"the body {body}")


def test_a_table_is_the_same_as_the_command(start, tmp_path):
    body = ' {"a": "é # b"}\r\n'
    client = start(*config(tmp_path, "verbose = false", table(
        "file", body, tube="t", cron=" 30 2 * * MON-fri", tz="europe/paris", missed="skip",
        overlap=False, paused=True, pri=7, delay=0.5, ttr="2m", ttl="1h", key="k", lane="a 100%",
        group="g", wait_for="h", on_duplicate="replace", max_attempts=3, backoff="steps:1s,1m",
        jitter=10), ADMIN, table("second", "", every="1000d"))).connect()
    add(client, "command", f"tube=t {cron('30 2 * * mon-fri')} tz=Europe/Paris missed=skip "
        "overlap=false paused=true pri=7 delay=0.5 ttr=120 ttl=3600 key=k lane=a%20100%25 group=g "
        "wait-for=h on-duplicate=replace max-attempts=3 backoff=steps:1,60 jitter=10",
        body.encode())
    assert show(client, "file") == show(client, "command") | {"name": "file", "from": "config"}
    assert client.request("peek-schedule file").data == body.encode()
    assert [show(client, "second")[key] for key in ("tube", "bytes")] == ["default", 0]


@pytest.mark.parametrize("text, line, said", [
    (yearly("s", cron="0 24 * * *"), 4, "schedule s: cron: the hour field has '24'"),
    (yearly("s", cron="0 0 30 2 *"), 4, "schedule s: cron: the day-of-month field"),
    (yearly("s", cron="@reboot"), 4, "schedule s: cron: .*names no time"),
    (yearly("s", tz="Paris"), 5, "schedule s: tz: there is no time zone 'Paris'"),
    (yearly("s", every=5), 1, "schedule s: give either 'cron' or 'every'"),
    (table("s"), 1, "schedule s: give either 'cron' or 'every'"),
    (table("s", every=5, tz="UTC"), 5, "schedule s: tz: a zone goes only with 'cron'"),
    (table("s", every="1ms"), 4, "schedule s: every: bad value '1ms'. Expected a time"),
    (yearly("s", missed="all"), 5, "schedule s: missed: .*once or skip"),
    (yearly("s", key="k pri=1"), 5, "schedule s: key: .*blanks"),
    (yearly("s", tube=""), 5, "schedule s: tube: bad value"),
    (yearly("s", max_memory="1G"), 5, "schedule s: max-memory: .*before the first"),
    (yearly("s", pri=1, PRI=2), 6, "schedule s: PRI: give it once"),
    (yearly("s", ["a"]), 3, "schedule s: body: give it once, with one value"),
    (yearly("s", None), 1, "schedule s: it has no 'body'"),
    (yearly("s", "x" * 65536), 3, "schedule s: body: it has 65536 bytes"),
    ("max-job-size = 3\n" + yearly("s"), 2, "schedule s: body: .*--max-job-size is 3"),
    (yearly("s", lane="%" * 200, key="k" * 200, group="g" * 200), 1, "schedule s: .*is 1024"),
    (yearly(None), 1, "the schedule has no 'name'"),
    (yearly("a b"), 2, "name: 'a b' is no schedule's name"),
    (yearly("s") * 2, 5, "two schedules are named 's'"),
    (yearly("s") + "ttr = 5m\n", 5, r"a file with \[\[schedule\]\] must be TOML"),
    ('[schedule]\nname = "s"\n', 1, r"schedule: .*\[\[schedule\]\]"),
], ids=lambda value: str(value)[-24:])
def test_a_mistake_is_named_with_its_place(tmp_path, text, line, said):
    for flags in ([], ["--check-config"]):
        result = run_to_exit(*config(tmp_path, text), *flags)
        assert result.returncode == BAD_USAGE
        assert re.search(f"haricot.toml, line {line}: {said}", result.stderr), result.stderr


def test_the_examples_are_valid(start, tmp_path):
    packaged = (ROOT / "packaging/haricot.toml").read_text()
    packaged = packaged[packaged.index("#  [[schedule]]"):packaged.index("## Rights")]
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("running.md", "schedules.md"))
    examples = re.findall(r"```toml\n(\[\[schedule\]\][^`]*)", manual)
    assert len(examples) == 2
    for example in (re.sub(r"(?m)^#", "", packaged), *examples):
        assert "nightly" in names(start(*config(tmp_path, example)).connect())


def by_reload(daemon, *parts):
    reload(daemon, *parts)


def by_handover(daemon, *parts):
    rewrite(daemon, *parts)
    hand_over(daemon)


def by_restart(daemon, *parts):
    rewrite(daemon, *parts)
    daemon.crash_and_restart()


@pytest.mark.parametrize("apply", [by_reload, by_handover, by_restart])
def test_a_lone_server_follows_its_file(start, tmp_path, binlog, apply):
    daemon = start("-b", binlog, *config(tmp_path, *map(yearly, [
        "changed", "deleted", "dropped", "same", "taken"])))
    client = daemon.connect()
    add(client, "own", cron("@yearly"))
    add(client, "taken", f"{cron('@yearly')} tube=default")
    client.expect("run-schedule same", "INSERTED 1")
    client.expect("pause-schedule same", "PAUSED")
    client.expect("remove-schedule deleted", "DELETED")
    same = show(client, "same")

    apply(daemon, yearly("same"), yearly("changed", "other"), yearly("deleted"), yearly("new"))
    client = daemon.connect()
    wait_for_names(client, "changed", "deleted", "new", "own", "same", "taken")
    assert client.request("peek-schedule changed").data == b"other"
    assert show(client, "same") == same
    apply(daemon, "")
    wait_for_names(daemon.connect(), "own", "taken")


def test_applying_the_same_file_writes_nothing(start, tmp_path, binlog):
    daemon = start("-b", binlog, *config(tmp_path, yearly("s")))
    client = daemon.connect()
    wait_for_names(client, "s")
    written = client.stats()["binlog-records-written"]
    reload(daemon, yearly("s"))
    assert client.stats()["binlog-records-written"] == written


def test_a_bad_file_changes_no_schedule(start, tmp_path):
    daemon = start(*config(tmp_path, yearly("old")))
    assert not try_reload(daemon, yearly("new"), yearly("bad", cron="61 * * * *"))
    assert "schedule bad: cron: the minute field" in daemon.log
    assert names(daemon.connect()) == ["old"]


def test_a_start_without_a_file_removes_none(start, tmp_path, binlog):
    daemon = start("-b", binlog, *config(tmp_path, yearly("s")))
    wait_for_names(daemon.connect(), "s")
    daemon.stop()
    assert names(start("-b", binlog).connect()) == ["s"]


def test_a_missed_time_runs_by_the_new_file(start, tmp_path, binlog):
    clock = WallClock(tmp_path, "2030-06-01 12:00")
    daemon = start("-b", binlog, *config(tmp_path, yearly("dropped"), yearly("kept", tube="kept")),
                   **clock.keywords)
    wait_for_names(daemon.connect(), "dropped", "kept")
    daemon.stop()
    rewrite(daemon, yearly("kept", tube="kept"))
    clock.set("2031-06-01 12:00")
    daemon.start()
    client = daemon.connect()
    wait_for(client, "kept", "runs", 1)
    assert (ready(client, "kept"), ready(client, "default")) == (1, 0)


def test_a_full_disk_stops_no_start_and_the_schedule_is_added_later(start, tmp_path, cleanup):
    disk = SmallDisk(tmp_path / "disk", 4 * MIB)
    cleanup.callback(disk.close)
    daemon = start("-b", disk.folder, "-s", 64 * 1024, *config(tmp_path, ""))
    client = daemon.connect()
    job = client.put()
    disk.take_space()
    wait_until(lambda: client.ask("put 0 0 1 4000", bytes(4000)) == "OUT_OF_MEMORY", "a full disk")
    daemon.stop()
    disk.take_space()
    rewrite(daemon, yearly("s", "x" * 20_000))
    daemon.start()
    daemon.wait_for_log("haricot.toml, line 1: schedule s: it cannot be stored now")
    client = daemon.connect()
    client.job(f"peek {job}")
    assert names(client) == []
    assert_idle(daemon)
    disk.give_space_back()
    wait_for_names(client, "s")
    assert daemon.log.count("cannot be stored now") == 1


@pytest.mark.parametrize("apply", [by_reload, by_handover])
def test_a_node_removes_only_what_its_own_file_has_lost(start_cluster, tmp_path, apply):
    cluster = start_cluster(size=0)
    one, two = (cluster.add(*config(tmp_path, *map(yearly, [*own, "shared"]), name=own[0]))
                for own in (["one", "taken"], ["two"]))
    client = cluster.leader().connect()
    wait_for_names(client, "one", "shared", "taken", "two")
    assert show(client, "one")["from"] == "config"
    add(client, "taken", cron("@yearly"))

    apply(one, yearly("one", "changed"))
    wait_for_body(client, "one", b"changed")
    assert names(client) == ["one", "taken", "two"]
    apply(two, yearly("two", "changed"))
    wait_for_body(client, "two", b"changed")
    assert "the leader answered" not in one.log + two.log


def test_a_node_that_starts_removes_none_and_may_have_many(start_cluster, tmp_path):
    cluster = start_cluster(size=0)
    node = cluster.add(*config(tmp_path, *(yearly(f"s{n}", "x" * 2000) for n in range(600))))
    wait_for_body(cluster.leader().connect(), "s599", b"x" * 2000)
    assert "the leader answered" not in node.log
    node.stop()
    rewrite(node, yearly("new"))
    node.start()
    client = cluster.leader().connect()
    wait_for_body(client, "new", b"tick")
    assert client.stats()["current-schedules"] == 601


def test_a_node_logs_what_its_leader_refuses(start_cluster, tmp_path):
    cluster = start_cluster("--cluster-max-bytes", "1M", size=0)
    node = cluster.add(*config(tmp_path, *(yearly(f"s{n}", "x" * 60_000) for n in range(30))))
    node.wait_for_log("the leader answered OUT_OF_MEMORY to 'add-schedule s29 ")
