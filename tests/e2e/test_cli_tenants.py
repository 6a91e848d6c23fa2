"""The command with patterns, lanes and access rules."""

import json
import re

import pytest

from harness.command import address_of
from harness.programs import ROOT
from harness.ruled_server import RuledServer
from harness.stand_ins import Rewritten, StandIn, relay

TENANTS = (ROOT / "tests/client/fixtures/dump-2-tenants.jsonl").read_bytes()
UNSET = "max-attempts=default backoff=default jitter=default max-jobs=default max-reserved=default"


def parse(dump):
    """Without the ids, which a load changes."""
    return [{key: value for key, value in json.loads(line).items() if key != "id"}
            for line in dump.splitlines()]


def dump_of(*lines, version=2):
    lines = [{"type": "dump", "version": version}, *lines, {"type": "end"}]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def job(tube, body="x", **keys):
    return {"type": "job", "tube": tube, "body": body, **keys}


# Patterns

def test_configure_shows_where_each_value_comes_from(haricot):
    assert haricot("configure", "*", "weight=1", "max-bytes=1K") == (
        f"*: {UNSET} weight=1 max-bytes=1024\n")
    haricot("configure", "tenant-*", "--rate", "100/60s", "weight=2", "burst=5")
    assert haricot("configure", "tenant-7", "burst=None", "ordered=true").splitlines() == [
        f"tenant-7: {UNSET} weight=2 rate=100/m burst=none ordered=true max-bytes=1024",
        "  from tenant-7: burst=none ordered=true",
        "  from tenant-*: weight=2 rate=100/m",
        "  from *: max-bytes=1024"]

    [shown] = haricot.json("configure", "tenant-7")
    assert (shown["weight"], shown["rate"], shown["burst"]) == (2, "100/m", None)
    assert shown["from"] == {"weight": "tenant-*", "rate": "tenant-*", "burst": "tenant-7",
                             "ordered": "tenant-7", "max_bytes": "*"}
    assert haricot.json("configure", "tenant-7", "burst=default")[0]["burst"] == 5
    assert haricot.json("configure", "tenant-not-yet")[0]["weight"] == 2


def test_a_tube_without_patterns_is_shown_as_ever(haricot):
    haricot("configure", "tenant-*", "weight=2")
    assert haricot("configure", "mail", "weight=3") == f"mail: {UNSET} weight=3\n"
    assert "from" not in haricot.json("configure", "mail")[0]


@pytest.mark.parametrize("words, cause", [
    (["configure", "a*b"], "'a*b' is no pattern"),
    (["configure", "a" * 200 + "*"], "is no pattern"),
    (["configure", "a", "weight=0"], "from 1 to 1000000"),
    (["configure", "a", "rate=10"], "as in 10/s"),
    (["configure", "a", "lane-by=id"], "a JSON Pointer"),
    (["configure", "a" * 200, "lane-by=/" + "%20" * 255, "max-bytes=1G", "max-jobs=1000000000"],
     "the limit is 1024"),
    (["pause", "a*", 5], "is no tube name"),
    (["put", "a", "x", "--lane", ""], "'' is not a lane"),
    (["put", "a", "x", "--lane", "x" * 201], "up to 200 bytes"),
    (["put", "a" * 200, "x", "--lane", " " * 200, "--key", "k" * 200], "the limit is 1024")])
def test_what_is_not_valid_is_not_sent(haricot, client, words, cause):
    assert cause in haricot.error(2, *words)
    assert client.stats()["current-tubes"] == 1


def test_a_pattern_goes_to_every_server(command, start):
    servers = [start(), start()]
    haricot = command(*servers)
    assert haricot("patterns") == "No patterns.\n"
    shown = haricot("configure", "tenant-*", "weight=2", "rate=none")
    assert all(f"tenant-* on {address_of(server)}: " in shown for server in servers)
    for server in servers:
        assert command(server).rows("patterns") == [["PATTERN", "SETTINGS"],
                                                    ["tenant-*", "weight=2 rate=none"]]
        assert {"server": address_of(server), "pattern": "tenant-*", "weight": 2,
                "rate": "none"} in haricot.json("patterns")
    assert haricot.run("patterns").stderr == haricot.run("dump").stderr == ""
    assert [line["type"] for line in haricot.json("dump")] == ["dump", "pattern", "end"]

    servers[0].stop()
    assert "cannot connect" in haricot.error(3, "configure", "tenant-*", "weight=3")
    assert command(servers[1]).json("patterns")[0]["weight"] == 3


def test_patterns_that_differ_between_servers_are_pointed_out(command, start):
    servers = [start("--tube", "a* weight=1"),
               start("--tube", "a* weight=2", "--tube", "b* burst=2")]
    said = command(*servers).run("patterns").stderr
    assert re.findall(r"pattern (\S+) is not the same", said) == ["a*", "b*"]
    assert "the pattern a* has other settings on" in command(*servers).run("dump").stderr


def test_more_patterns_than_a_page(haricot):
    patterns = [{"type": "pattern", "pattern": f"t{n:04}*", "weight": n} for n in range(1, 1003)]
    assert haricot.json("load", input=dump_of(*patterns))[0]["patterns"] == 1002
    assert parse(haricot("dump"))[1:-1] == patterns


def test_a_history_from_a_pattern_is_known_without_the_tube(haricot):
    haricot("configure", "tenant-*", "history=1h")
    assert haricot.run("history", "tenant-7").stderr == ""
    assert "history is off for mail" in haricot.run("history", "mail").stderr


# Lanes and status

def test_put_names_a_lane_and_show_has_it(haricot):
    for number, lane in enumerate(["7", "default", "a b%20\r\n\x1b[2J", " " * 200], 1):
        haricot("put", "mail", "x", "--lane", lane)
        assert haricot.json("show", number)[0]["lane"] == lane
    assert ["Lane", r"a b%20\r\n\x1b[2J"] in haricot.rows("show", 3)
    assert "Lane" not in haricot("show", haricot("put", "mail", "x").strip())
    haricot("put", "lines", "--lines", "--lane", "a", input=b"1\n2\n")
    assert [each["lane"] for each in haricot.json("jobs", "lines")] == ["a", "a"]


@pytest.mark.parametrize("setting, cause", [
    ("max-reserved=1", "max_reserved"), ("rate=1/h", "rate"),
    ("lane-max-reserved=1", "lane_max_reserved"), ("ordered=true", "ordered")])
def test_status_says_why_a_tube_is_held_back(haricot, client, setting, cause):
    haricot("configure", "default", setting)
    haricot("put", "default", "--lines", input=b"1\n2\n")
    haricot("put", "free", "x")
    assert "HELD BACK" not in haricot("status")
    client.reserve()
    assert [row[-1] for row in haricot.rows("status")] == [
        "HELD BACK", cause.replace("_", "-"), "-"]
    assert [row.get("held_back") for row in haricot.json("status")] == [cause, None]

    haricot("pause", "free", "1h")
    assert haricot.rows("status")[-1][-1] == "paused"
    haricot("pause", "--all")
    assert [row["held_back"] for row in haricot.json("status")] == ["paused_all"] * 2


def test_status_shows_the_largest_lanes(haricot, client):
    lanes = {"\x1b[2Jbig": 16, None: 8, "7": 4, "small": 2, "smallest": 1}
    haricot("load", input=dump_of(
        {"type": "tube", "tube": "default", "lane_max_reserved": 1},
        *(job("default", lane=lane) for lane, count in lanes.items() for _ in range(count))))
    client.reserve()
    assert haricot.rows("status")[2:] == [
        [""], ["TUBE", "LANE", "JOBS", "READY", "RESERVED", "HELD BACK"],
        ["default", r"\x1b[2Jbig", "16", "15", "1", "lane-max-reserved"],
        ["default", "(no lane)", "8", "8", "0", "-"],
        ["default", "7", "4", "4", "0", "-"],
        ["default", "(2 more)"]]
    [row] = haricot.json("status", "default")
    assert row["lanes"] == 4 and "held_back" not in row
    assert {lane["lane"]: lane["jobs"] for lane in row["largest_lanes"]} == lanes
    assert row["largest_lanes"][0] == {"lane": "\x1b[2Jbig", "jobs": 16, "ready": 15, "reserved": 1,
                                       "held_back": "lane_max_reserved"}


def test_a_move_stops_at_max_bytes(haricot):
    haricot("configure", "small", "max-bytes=3")
    haricot("put", "mail", "--lines", input=b"ab\ncd\n")
    said = haricot.error(1, "move", "mail", "--to", "small", "--state", "ready", "--yes")
    assert "after 1 job, because a tube is at its max-bytes" in said


# Dump and load

def test_a_dump_with_patterns_and_lanes_loads_and_dumps_again(haricot, client):
    """Its limits are below what it holds, and its first job has a field for a lane, but no lane."""
    assert haricot("load", input=TENANTS) == (
        "Loaded 3 jobs and the settings of 2 tubes and 2 patterns.\n")
    assert parse(haricot("dump")) == parse(TENANTS)
    assert client.stats_tube("tenant-7")["max-jobs"] == 1


def test_load_sends_patterns_to_every_server(command, start):
    servers = [start(), start()]
    command(*servers)("load", input=TENANTS)
    for server in servers:
        assert parse(command(server)("dump", "--patterns"))[1:-1] == parse(TENANTS)[1:3]


def test_a_dump_of_named_tubes_has_patterns_only_on_request(haricot):
    haricot("load", input=TENANTS)
    result = haricot.run("dump", "tenant-7")
    assert [line["type"] for line in parse(result.stdout)] == ["dump", "tube", "job", "job", "end"]
    assert "have from tenant-*; add --patterns" in result.stderr
    result = haricot.run("dump", "tenant-7", "--patterns")
    assert result.stderr == ""
    assert parse(result.stdout) == [line for line in parse(TENANTS) if line.get("tube") != "orders"]


@pytest.mark.parametrize("words", [["configure", "a*", "max-jobs=5"], ["configure", "a", "burst=2"],
                                   ["configure", "a", "max-jobs=none"],
                                   ["put", "a", "x", "--lane", "7"]])
def test_each_new_thing_makes_a_dump_version_2(haricot, words):
    assert parse(haricot("dump"))[0]["version"] == 1
    haricot(*words)
    assert parse(haricot("dump"))[0]["version"] == 2


def test_a_lane_that_comes_meanwhile_begins_a_new_dump(command, start, daemon, client, cleanup):
    pending = ["lane=late"]

    def meddle(reply):
        while pending and b"state: delayed" in reply:
            client.put_with(b"x", pending.pop())
        return False

    client.put(delay=600)
    client.put()
    meddled = StandIn(lambda peer: relay(peer, daemon, cuts=meddle), cleanup)
    dump = command(meddled).run("dump").stdout
    assert [line["version"] for line in parse(dump) if "version" in line] == [1, 2]
    assert command(start())("load", input=dump) == "Loaded 3 jobs.\n"


def test_an_ordered_tube_keeps_its_order(haricot, client, command, start):
    haricot("configure", "*", "ordered=true")
    kicked = client.put_with(b"kicked", "state=buried")
    retried, moved = client.put(b"retried", pri=9), client.put_with(b"moved", "tube=other")
    client.put(b"plain")
    haricot("retry", kicked)
    haricot("move", moved, "--to", "default")
    assert client.reserve().id == retried
    client.expect(f"release {retried} 9 600", "RELEASED")

    target = start()
    command(target)("load", input=haricot.run("dump").stdout)
    copy = target.connect()
    copy.expect("reserve-with-timeout 0", "TIMED_OUT")
    copy.expect("kick 1", "KICKED 1")
    bodies = []
    for _ in range(4):
        taken = copy.reserve()
        bodies.append(taken.body)
        copy.expect(f"delete {taken.id}", "DELETED")
    assert bodies == [b"retried", b"moved", b"plain", b"kicked"]


def test_a_tubes_own_limit_lets_it_past_the_servers_pattern(haricot, client):
    haricot("configure", "*", "max-jobs=1", "max-bytes=1")
    haricot("load", input=dump_of({"type": "tube", "tube": "a", "max_jobs": 5, "max_bytes": "none"},
                                  job("a"), job("a")))
    assert client.stats_tube("a")["max-jobs"] == 5
    assert "has no room" in haricot.error(1, "load", input=dump_of(job("b"), job("b")))


def test_limits_are_set_after_a_load_that_stops_and_the_last_line_counts(haricot):
    tube = {"type": "tube", "tube": "a"}
    haricot.error(2, "load", input=dump_of({**tube, "max_jobs": 5, "max_bytes": 9},
                                           {**tube, "max_jobs": "none"}, {"type": "?"}))
    assert parse(haricot("dump"))[1] == {**tube, "max_jobs": "none", "max_bytes": 9}


@pytest.mark.parametrize("line, version, cause", [
    ({"type": "pattern", "pattern": "a*", "max_jobs": 1}, 1, "lines with a pattern need"),
    ({"type": "tube", "tube": "a", "weight": 1}, 1, "lines with weight need"),
    ({"type": "tube", "tube": "a", "max_jobs": "none"}, 1, 'with max_jobs of "none" need'),
    (job("a", lane="7"), 1, "lines with a lane need"),
    ({"type": "pattern", "pattern": "a"}, 2, "'a' is no pattern"),
    ({"type": "pattern", "pattern": "a*", "pause_ms": 5}, 2, "'pause_ms' is unknown"),
    ({"type": "tube", "tube": "a*"}, 2, "is no tube name"),
    ({"type": "tube", "tube": "a", "weight": "heavy"}, 2, "must be a whole number"),
    ({"type": "tube", "tube": "a", "rate": "1/s weight=2"}, 2, "as in 10/s"),
    (job("a", max_attempts="none"), 2, "must be a whole number"),
    (job("a", lane="x" * 201), 2, "is no lane")])
def test_a_bad_line(haricot, line, version, cause):
    said = haricot.error(2, "load", input=dump_of(line, version=version))
    assert "stopped at line 2: " in said and cause in said


# Servers that lack all this

def test_beanstalkd_gets_the_jobs_alone(command, beanstalkd):
    client = beanstalkd.connect()
    said = command(beanstalkd).run("load", input=TENANTS).stderr
    assert "no keys, lanes, " in said and "left out of 6 lines" in said
    for words in ["patterns"], ["configure", "*"], ["put", "a", "x", "--lane", "7"]:
        assert "needs Haricot" in command(beanstalkd).error(4, *words)
    assert client.stats()["total-jobs"] == 3


def test_an_older_haricot_is_told_apart(command, daemon, client, cleanup):
    def misspell(data):
        data = re.sub(rb"^(?=show-settings|list-patterns|list-lanes)", b"x", data, flags=re.M)
        return re.sub(rb" (?=(weight|rate|max-bytes|lane)=|max-jobs=none)", b" x", data)

    older = command(StandIn(lambda peer: relay(Rewritten(peer, misspell), daemon), cleanup))
    for words, feature in [(["patterns"], "listing patterns"),
                           (["configure", "*"], "configuring a pattern"),
                           (["configure", "a", "weight=1", "rate=1/s"], "setting weight and rate"),
                           (["configure", "a", "max-jobs=none"], "setting max-jobs=none"),
                           (["put", "a", "x", "--lane", "7"], "a job with a lane")]:
        assert f": {feature} needs a newer Haricot" in older.error(4, *words)
    for line in {"type": "tube", "tube": "a", "max_bytes": 5}, job("a", lane="7"):
        assert "stopped at line 2: " in older.error(4, "load", input=dump_of(line, job("a")))
    assert client.stats()["total-jobs"] == 0

    assert older("configure", "a", "history=60") == f"a: {UNSET} history=60\n"
    assert parse(older("dump"))[1] == {"type": "tube", "tube": "a", "history": 60}


# Access rules

@pytest.fixture
def ruled(start, tmp_path, cleanup):
    """Jobs 1 to 3 are ready, failed and finished in shop-a. Jobs 4 and 5 are not the shop's."""
    server = RuledServer(start, tmp_path, cleanup, "--history", "1h")
    for options in "", "state=buried", "":
        server.admin.put_with(b"ours", f"tube=shop-a {options}")
    server.admin.expect("delete 3", "DELETED")
    server.admin.put_with(b"theirs", "tube=bank state=buried")
    server.admin.put(b"theirs")
    return server


SHOP_DUMP = dump_of({"type": "pattern", "pattern": "shop-*", "max_jobs": 9},
                    {"type": "tube", "tube": "shop-b", "weight": 2, "pause_ms": 5000},
                    job("shop-b", lane="7"))

# What is typed, the right that it needs, and a part of its output.
SHOP_COMMANDS = [
    ("put shop-a x", "put", "6"),
    ("put shop-a --lines --lane 7", "put", "7"),
    ("jobs shop-a", "inspect", "failed"),
    ("jobs shop-a --contains ours", "inspect", "failed"),
    ("failed", "inspect", "shop-a"),
    ("failed --history --group-by tube", "inspect", "shop-a"),
    ("history", "inspect", "deleted"),
    ("show 2", "inspect", "ours"),
    ("dump", "inspect", '"end"'),
    ("delete 1", "work", "is deleted"),
    ("work shop-a --stop-when-empty -- cat", "work", "job 7, attempt 1: done"),
    ("configure shop-a weight=2", "operate", "weight=2"),
    ("configure shop-* weight=2", "operate", "weight=2"),
    ("pause shop-a 5", "operate", "Paused"),
    ("resume shop-a", "operate", "Resumed"),
    ("set 2 --pri 5", "operate", "priority 5"),
    ("set shop-a --pri 6 --yes", "operate", "Set 1 failed job"),
    ("edit 2 new", "operate", "new body"),
    ("retry 3 --again", "operate", "put again"),
    ("retry 2", "operate", "is ready"),
    ("retry --all", "operate", "Made 0 failed jobs"),
    ("retry --all --history", "operate", "Made 0 failed jobs"),
    ("move 2 --to shop-b", "operate", "is in shop-b"),
    ("move shop-b --to shop-a --state ready --yes", "operate", "Moved 1 ready job"),
    ("delete 2 --force", "operate", "is deleted"),
    ("flush --state all --yes", "operate", "Deleted 1 job"),
    ("load", "operate", "Loaded 1 job")]


def test_each_command_works_with_its_right_alone(command, ruled):
    for typed, right, part in SHOP_COMMANDS:
        result = command(ruled.port(right)).run(
            *typed.split(), input=SHOP_DUMP if typed == "load" else b"x")
        shown = result.stdout.decode()
        assert part in shown and "bank" not in shown and "theirs" not in shown, typed
        assert result.stderr == "", typed
    assert "refused" not in ruled.daemon.log
    assert [ruled.admin.stats_job(other)["state"] for other in (4, 5)] == ["buried", "ready"]


def test_each_command_names_the_right_that_it_lacks(command, ruled):
    weaker = {"put": "inspect", "work": "inspect", "inspect": "put", "operate": "inspect"}
    before = command(ruled.port("admin"))("dump")
    for typed, right, _ in SHOP_COMMANDS:
        if "shop-b --to" not in typed:
            said = command(ruled.port(weaker[right])).error(
                1, *typed.split(), input=SHOP_DUMP if typed == "load" else b"x")
            assert re.search(f"rule for this client lacks the right.* `{right}`", said), typed
    assert command(ruled.port("admin"))("dump") == before


def test_any_right_shows_the_figures(command, ruled):
    haricot = command(ruled.port("put"))
    haricot("put", "shop-a", "x", "--lane", "acme")
    assert [row["tube"] for row in haricot.json("status")] == ["shop-a"]
    assert b"acme" in haricot.on_terminal("status").finish()
    assert haricot.json("stats")[0]["current_jobs_buried"] == 1
    assert haricot.json("stats", "shop-a")[0]["current_jobs_ready"] == 2
    assert haricot("configure", "shop-a") == f"shop-a: {UNSET}\n"
    assert haricot("patterns") == "No patterns.\n"


def test_a_held_job_is_reported_and_taken_away(command, ruled):
    ruled.admin.job("reserve-job 1")
    said = command(ruled.port("inspect")).error(1, "report", 1, "x")
    assert "`work` on the tube of job 1" in said
    command(ruled.port("work"))("report", 1, "x")
    assert "`operate`" in command(ruled.port("work")).error(1, "release", 1, "--force")
    command(ruled.port("operate"))("release", 1, "--force")


def test_what_concerns_the_server_needs_all_tubes(command, ruled):
    backup = command(ruled.port("admin")).run("backup", "-").stdout
    command(ruled.port("admin"))("flush", "--state", "all", "--yes")
    for typed in ("drain on", "pause --all", "resume --all", "backup file", "restore -",
                  "restore --abandon", "workers", "workers --close 1"):
        said = command(ruled.port("operate")).error(1, *typed.split(), input=backup)
        assert re.fullmatch(r"haricot: .* lacks the right `\w+` on all tubes \(\*\)\n", said), typed


def test_cluster_shows_the_nodes_without_the_right_to_see_etcd(command, start_cluster, tmp_path):
    config = tmp_path / "shop.toml"
    config.write_text('[[access]]\nname = "shop"\ntubes = "shop-*"\nmay = "put"\n')
    cluster = start_cluster("--config", config, size=1)
    haricot = command(cluster.leader())
    assert [line["type"] for line in haricot.json("cluster", status=1)] == ["cluster", "node"]
    assert "`inspect` on all tubes" in haricot.error(1, "cluster")
    assert "`operate` on all tubes" in haricot.error(1, "cluster", "step-down")


def test_other_tubes_do_not_exist(command, ruled):
    haricot = command(ruled.port("operate"))
    for typed in ("jobs bank", "failed bank --group-by error", "dump bank", "retry --all bank",
                  "move bank --to shop-a --yes", "set bank --pri 1 --yes", "flush bank --yes"):
        assert "there is no tube bank" in haricot.run(*typed.split()).stderr, typed
    assert haricot("history", "bank") == "No finished jobs in bank.\n"
    assert haricot.json("retry", "--all", "bank", "--history")[0]["rerun"] == 0
    assert "there is no job 4" in haricot.error(1, "show", 4)
    for typed, lack in [("put default x", "`put` on default"),
                        ("work default -- cat", "no right on default"),
                        ("configure bank", "no right on bank"),
                        ("configure * weight=1", "`operate` on *"),
                        ("move 1 --to bank", "`operate` on the tube of job 1 or on bank")]:
        assert lack in haricot.error(1, *typed.split()), typed
    assert ruled.admin.stats_job(4)["state"] == "buried"


def test_the_history_is_found_when_no_tube_is_left(command, ruled):
    haricot = command(ruled.port("operate"))
    haricot("flush", "--state", "all", "--yes")
    assert haricot("status") == "No jobs and no workers.\n"
    assert sorted(each["id"] for each in haricot.json("history")) == [1, 2, 3]


def test_load_accounts_for_the_lines_around_a_forbidden_one(command, ruled):
    lines = dump_of(job("shop-a"), job("bank"), job("shop-a"))
    said = command(ruled.port("put")).error(1, "load", input=lines)
    assert "line 3: " in said and "`put` on bank. Before it, 1 job went in. So did line 4," in said


def test_a_dump_says_that_a_pattern_is_hidden(command, ruled):
    ruled.admin.expect("configure-tube * weight=1", "CONFIGURED")
    result = command(ruled.port("inspect")).run("dump")
    assert "have from *; this client's access rule hides" in result.stderr
    command(ruled.port("operate"))("load", input=result.stdout)


def test_a_client_without_a_rule(command, ruled):
    for words in ["status"], ["cluster"]:
        assert "no access rule for this client" in command(ruled.port("stranger")).error(3, *words)


def test_a_worker_waits_for_a_right_that_was_taken_away(command, ruled):
    worker = command(ruled.port("work")).start("work", "shop-a", "--", "cat")
    worker.wait_for_log("job 1, attempt 1: done")
    ruled.give_tubes("bank")
    ruled.admin.wait_for("stats-tube shop-a", "current-waiting", 0)
    [connection] = command(ruled.port("admin")).json("workers")
    command(ruled.port("admin"))("workers", "--close", connection["id"])
    worker.wait_for_log("gives no right on shop-a; trying again")
    ruled.admin.put_with(b"", "tube=shop-a")
    ruled.give_tubes("shop-*")
    worker.wait_for_log("job 6, attempt 1: done")
