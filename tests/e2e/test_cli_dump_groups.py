"""`haricot dump` and `haricot load` with expiry, groups, kept keys and schedules."""

import json
import random
import re

import pytest

from harness.before_schedules import before_schedules
from harness.programs import ROOT
from harness.ruled_server import RuledServer
from harness.two_servers import TwoServers
from harness.waiting import wait_until

SAVED = (ROOT / "tests/client/fixtures/dump-2-groups.jsonl").read_bytes()
START, END = {"type": "dump", "version": 2}, {"type": "end"}
RUNNING_OUT = "expires_in_ms", "time_left_ms"


def parse(dump):
    return [json.loads(line) for line in dump.splitlines()]


def text_of(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def job(tube="t", body="x", **keys):
    return {"type": "job", "tube": tube, "body": body, **keys}


def test_version_2_loads_and_dumps_again(haricot, client):
    assert haricot("load", input=SAVED) == (
        "Loaded 4 jobs and the settings of 1 tube and 1 pattern, "
        "with 2 schedules and 1 kept key.\n")
    dumped = parse(haricot("dump"))
    for line in dumped:
        for key in set(RUNNING_OUT) & set(line):
            assert 3_500_000 < line[key] <= 3_600_000
            line[key] = 3_600_000
    assert dumped == parse(SAVED)

    client.expect("delete 2", "DELETED")
    assert client.stats_job(3)["waiting"]
    client.expect("delete 1", "DELETED")
    client.wait_for("stats-job 3", "state", "ready")


@pytest.mark.parametrize("words", [
    ["put", "t", "x", "--ttl", "1h"], ["put", "t", "x", "--group", "g"],
    ["configure", "t", "key-ttl=0"], ["schedule", "add", "s", "t", "x", "--every", "365d"], []],
    ids=["ttl", "group", "setting", "schedule", "kept key"])
def test_only_what_is_new_makes_version_2(haricot, client, words):
    haricot("put", "old", "x", "--ttl", 0, "--wait-for", "nothing", "--key", "k")
    plain = haricot("dump")
    assert parse(plain)[0]["version"] == 1
    assert set(parse(plain)[1]) == {"type", "id", "tube", "state", "pri", "ttr_ms", "key", "body"}
    haricot(*words) if words else client.ask("keep-key t key=k ttl=1h")
    for tubes in [], ["t"]:
        lines = parse(haricot("dump", *tubes))
        assert [line for line in lines if line["type"] == "dump"] == [START]
        assert [line.get("tube") for line in lines].count("t") == 1
    assert haricot("dump", "old") == plain
    assert parse(haricot("dump", "--patterns")) == [{"type": "dump", "version": 1}, END]


def waits_of(haricot, tubes):
    """For the body of each waiting job, the bodies of the jobs that it waits for."""
    jobs = [job for tube in tubes for job in haricot.json("jobs", tube)]
    return {job["label"]: {member["label"] for member in jobs
                           if member.get("group") == job["wait_for"] and member["id"] < job["id"]}
            for job in jobs if job.get("waiting")}


@pytest.mark.parametrize("seed", range(3))
def test_each_job_waits_for_the_same_jobs_after_a_load(haricot, client, command, start, seed):
    rng, tubes = random.Random(seed), ["a", "b", "ordered"]
    haricot("configure", "ordered", "ordered=true")
    for number in range(120):
        options = [f"tube={rng.choice(tubes)} lane={number}", rng.choice(["", "delay=1h"]),
                   *(f"{name}=g{rng.randrange(4)}" for name, share in
                     (("group", 0.7), ("wait-for", 0.3)) if rng.random() < share)]
        client.put_with(b"%d" % number, " ".join(options))
    for job_id in rng.sample(range(1, 121), 60):
        if rng.random() < 0.5:
            client.ask(f"kick-job {job_id}")
        else:
            client.expect(f"bury {client.job(f'reserve-job {job_id}').id} 0", "BURIED")
    target = command(start())
    target("load", input=haricot.run("dump").stdout)
    waits = waits_of(haricot, tubes)
    assert len(waits) > 5
    assert waits_of(target, tubes) == waits


def test_groups_change_no_more_of_the_order_than_they_must(haricot, client):
    for body, options in [(b"awaited", "group=g"), (b"waits", "wait-for=g"), (b"later", "group=g"),
                          (b"other", "group=h"), (b"plain", ""), (b"ready", "group=g")]:
        client.put_with(body, options)
    for job_id in 5, 4, 3, 1:
        client.expect(f"bury {client.job(f'reserve-job {job_id}').id} 0", "BURIED")
    assert [line["body"] for line in parse(haricot("dump"))[1:-1]] == [
        "awaited", "waits", "ready", "plain", "other", "later"]


def test_a_job_that_was_buried_in_its_wait_can_go_back_to_it(haricot, client, command, start):
    for options in "tube=gone group=g", "group=g", "wait-for=g":
        client.put_with(b"", options)
    haricot("flush", "gone", "--state", "all", "--yes")
    client.wait_for("stats-job 3", "state", "buried")
    target = command(start())
    target("load", input=haricot.run("dump").stdout)
    target("retry", "--all")
    assert target.json("show", 2)[0]["waiting"]


def test_a_dump_of_some_tubes_starts_no_job_early(haricot, client, command, start):
    for options in ("tube=b group=g", "tube=b wait-for=g", "tube=a group=g", "tube=b wait-for=g"):
        client.put_with(b"", options)
    part = haricot.run("dump", "b")
    assert "1 job of " in part.stderr and "the group g; dump all" in part.stderr
    assert [line.get("lacks_members") for line in parse(part.stdout)[1:-1]] == [None, None, True]
    assert haricot.run("dump", "a", "b").stderr == ""

    target = command(start())
    target("load", input=haricot.run("dump", "a").stdout)
    said = target.error(1, "load", input=part.stdout)
    assert "line 4: the dump lacks jobs of the group g" in said
    [failed] = target.json("failed")
    assert failed["id"] == 4 and "does not start too early" in failed["error"]
    target("retry", "--all")
    assert target.json("show", 4)[0]["waiting"]


def test_members_that_a_rule_hides_are_missed_too(command, start, tmp_path, cleanup):
    server = RuledServer(start, tmp_path, cleanup)
    for options in ("tube=bank group=mixed", "tube=shop-a group=ours", "tube=shop-a wait-for=mixed",
                    "tube=shop-a wait-for=ours"):
        server.admin.put_with(b"", options)
    jobs = parse(command(server.port("inspect"))("dump"))[1:-1]
    assert [line.get("lacks_members") for line in jobs] == [None, True, None]


@pytest.mark.parametrize("version", [1, 2])
def test_the_targets_settings_change_no_loaded_job(haricot, client, version):
    haricot("configure", "t", "key-by=body", "ttl=1h", "on-duplicate=replace")
    haricot("put", "t", "theirs", "--key", "k")
    dump = text_of({**START, "version": version}, job(), job(), job(body="ours", key="k"), END)
    assert haricot.json("load", input=dump) == [{"loaded": 2, "existed": 1, "configured": 0}]
    assert client.job("peek 1").body == b"theirs"
    for loaded in map(client.stats_job, (2, 3)):
        assert loaded["key"] == "" and "expires-in-ms" not in loaded


def test_the_dumps_keep_failed_starts_after_the_last_job(haricot, client):
    load = haricot.start("load")
    load.feed(text_of(START, {"type": "tube", "tube": "t", "keep_failed_ms": 1},
                      job(state="buried", group="g")))
    client.wait_for("stats", "total-jobs", 1)
    assert "keep-failed" not in client.stats_tube("t")
    load.feed(text_of(job("sums", wait_for="g"), END))
    assert load.wait_for_exit() == 0
    client.wait_for("stats-job 2", "failure", "discarded")


@pytest.mark.parametrize("member", [job(group="g", expires_in_ms=1),
                                    job(group="g", state="buried")], ids=["ttl", "keep-failed"])
def test_a_member_that_ends_in_mid_load_starts_no_job(haricot, client, member):
    haricot("configure", "t", "keep-failed=1ms")
    load = haricot.start("load")
    load.feed(text_of(START, member))
    wait_until(lambda: {"total-expired", "total-discarded"} & set(client.stats()), "its end")
    load.feed(text_of(job("sums", wait_for="g"), END))
    assert load.wait_for_exit() == 1
    assert "reached its ttl or keep-failed during the load" in load.log
    assert client.stats_job(2)["state"] == "buried"


def test_a_member_that_does_not_go_in_starts_no_job(haricot, client):
    haricot("configure", "full", "max-jobs=0")
    dump = text_of(START, job("full", group="g"), job(wait_for="g"), END)
    assert "stopped at line 2: " in haricot.error(1, "load", input=dump)
    assert client.stats()["total-jobs"] == 0

    haricot("put", "t", "x", "--key", "k")
    dump = text_of(START, job(key="k", group="g"), job(wait_for="g"), END)
    assert "was a duplicate" in haricot.error(1, "load", input=dump)
    assert client.stats_job(2)["state"] == "buried"


def test_loading_twice_doubles_nothing_that_has_a_key_or_a_name(haricot, client):
    dump = text_of(START, job(key="a", group="g"), job(key="b", wait_for="g"),
                   *parse(SAVED)[-4:])
    haricot("load", input=dump)
    haricot("schedule", "add", "poll", "feeds", "other", "--every", "365d")
    haricot("schedule", "resume", "poll")
    again = haricot.run("--json", "load", input=dump)
    assert json.loads(again.stdout) == {"loaded": 0, "existed": 2, "configured": 0, "schedules": 2}
    assert "line 6 has replaced another schedule poll" in again.stderr
    assert haricot.json("schedule", "show", "poll")[0]["paused"]


def test_a_schedule_of_the_config_file_is_left_alone(haricot, client):
    client.document("add-schedule poll 0 every=365d from=config\r\n")
    assert "as the config file" in haricot.run("load", input=SAVED).stderr
    assert haricot.json("schedule", "show", "poll")[0]["from"] == "config"


def test_many_kept_keys_in_a_dump_that_is_cut_short(haricot, client):
    keys = [{"type": "key", "tube": "t", "key": str(number), "time_left_ms": 3_600_000}
            for number in range(2100)]
    assert haricot.json("load", input=text_of(START, *keys), status=2)[0]["keys"] == 2100
    assert {line["key"] for line in parse(haricot("dump"))[1:-1]} == {key["key"] for key in keys}


def test_a_group_that_is_split_over_servers_starts_no_job(command, start):
    two = TwoServers(start)
    here, there = two.tubes
    dump = text_of(START, job(here, group="g"), job(here, wait_for="g"), job(there, wait_for="g"),
                   END)
    assert "line 4: the group g has jobs on another server" in command(*two.daemons).error(
        1, "load", input=dump)
    assert two.clients[0].stats_job(2)["waiting"]
    assert two.clients[1].stats_job(1)["state"] == "buried"


def test_beanstalkd_gets_a_waiting_job_as_failed(command, beanstalkd):
    client = beanstalkd.connect()
    said = command(beanstalkd).error(1, "load", input=SAVED)
    assert "groups, expiry, schedules" in said and "left out of 9 lines" in said
    assert [client.stats_job(job_id)["state"] for job_id in range(1, 5)] == [
        "buried", "ready", "buried", "ready"]


def test_an_older_haricot_stops_the_load_at_what_it_lacks(command, daemon, client, cleanup):
    older = command(before_schedules(daemon, cleanup))
    for line in ({"type": "tube", "tube": "t", "keep_failed_ms": 5}, job(group="g"),
                 job(expires_in_ms=5), *parse(SAVED)[-4:-1]):
        said = older.error(4, "load", input=text_of(START, line, job(), END))
        assert re.search("stopped at line 2: .* needs a newer Haricot", said)
    assert client.stats()["total-jobs"] == 0
    older("load", input=text_of(START, job(), job(key="k"), END))
    assert parse(older("dump"))[0]["version"] == 1


@pytest.mark.parametrize("version, line, cause", [
    (1, job(group="g"), 'lines with a group need a dump that starts with "version":2'),
    (1, job(expires_in_ms=1), "lines with an expiry need"),
    (1, {"type": "tube", "tube": "t", "ttl_ms": 1}, "lines with ttl_ms need"),
    (1, parse(SAVED)[-4], "lines with a kept key need"),
    (1, parse(SAVED)[-2], "lines with a schedule need"),
    (2, job(wait_for="a b"), "is no group's name"),
    (2, job(ttl_ms=1), "'ttl_ms' is unknown"),
    (2, {"type": "tube", "tube": "t", "on_expiry": "keep"}, "must be delete or bury"),
    (2, {"type": "key", "tube": "t", "key": "k"}, "needs a 'time_left_ms'"),
    (2, {**parse(SAVED)[-2], "missed": "all"}, "must be once or skip"),
    (2, {**parse(SAVED)[-3], "cron": "* 24 * * *"}, "the hour field"),
])
def test_a_bad_line_is_named(haricot, version, line, cause):
    said = haricot.error(2, "load", input=text_of({**START, "version": version}, line, END))
    assert "stopped at line 2: " in said and cause in said
